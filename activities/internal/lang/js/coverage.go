package js

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

const shim = `case $NODE_OPTIONS in
*"$TENAZ_COVER_NODE"*) ;;
*) export NODE_OPTIONS="$TENAZ_COVER_NODE $NODE_OPTIONS" ;;
esac`

func coverageEnv(h code.Hooks) []string {
	option := "--require " + strconv.Quote(filepath.Join(h.Dir, "node.cjs"))
	return []string{"TENAZ_COVER_NODE=" + option, h.Prepend("NODE_OPTIONS", option, " ")}
}

var (
	// declaration matches the start of a statement of which no line is executable.
	declaration = regexp.MustCompile(`^(import [^(.]|export (type )?[{*]|(export )?(default )?(type|interface|declare|(const )?enum) \w|` +
		`(const|let|var) [^=]*= require \( \S+ \)[ ;]*$|module \. exports = (\{[\w ,]*\}|\w+)[ ;]*$|.use strict.[ ;]*$)`)
	// heading matches the first line of a function or class whose body is on the lines below.
	heading = regexp.MustCompile(`^(export )?(default )?(async |abstract )?(function|class) .*[{(]$|` +
		`^(export )?(const|let|var) \w+ .*= >( \{| \()?$`)
	mainGuard = regexp.MustCompile(`^if \(.*(require \. main|import \. meta \. main|process \. argv \[ 1 \])`)
	entry     = regexp.MustCompile(`process\.argv|\.listen\(`)
)

func outline(s *code.Source) code.Outline {
	o := code.NewOutline(s)
	rows := s.Rows()
	o.IsEntry = o.IsEntry || entry.MatchString(s.Text)
	mainEnd := -1
	for i := 0; i < len(rows); i++ {
		switch text := rows[i].Text(); {
		case declaration.MatchString(text):
			// A type goes on past the end of a line that an operator joins to the next.
			for i = code.ClosingRow(rows, i); i+1 < len(rows); i = code.ClosingRow(rows, i+1) {
				last, next := rows[i].Tokens[len(rows[i].Tokens)-1], rows[i+1].Tokens[0]
				endsInOperator := strings.ContainsAny(last[len(last)-1:], "=|&<,?:") || strings.HasSuffix(rows[i].Text(), "= >")
				if !endsInOperator && !strings.ContainsAny(next[:1], "|&?:>{") {
					break
				}
			}
		case heading.MatchString(text):
		default:
			if mainGuard.MatchString(text) {
				mainEnd = code.ClosingRow(rows, i)
			}
			o.Add(rows[i].Line, rows[i].Line, i <= mainEnd)
		}
	}
	return o
}
