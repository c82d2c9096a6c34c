package python

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

const shim = `case $PYTHONPATH: in
"$hooks/python":*) ;;
*) export PYTHONPATH="$hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac`

func coverageEnv(h code.Hooks) []string {
	dir := filepath.Join(h.Dir, "python")
	return []string{
		"TENAZ_COVER_PYTHON=" + dir,
		"PYTHONDONTWRITEBYTECODE=1",
		h.Prepend("PYTHONPATH", dir, ":"),
		PytestCacheIn(h.Dir),
	}
}

// PytestCacheIn returns an environment entry that moves pytest's default cache folder into dir.
// pytest reads that from tox's variable. The option `-o cache_dir` cannot be used, because it is
// an error under strict settings when the cache plugin is off.
func PytestCacheIn(dir string) string { return "TOX_ENV_DIR=" + filepath.Join(dir, "pytest") }

var setsPath = regexp.MustCompile(`(^|[\s(;&])PYTHONPATH=`)

// keepHookOnPath adds the folder of Tenaz's Python code that starts coverage wherever a command sets
// PYTHONPATH. Tenaz's wrapper script on PATH cannot do that for an interpreter named by its path.
func keepHookOnPath(command string) string {
	return setsPath.ReplaceAllString(command, `$0"$$TENAZ_COVER_PYTHON":`)
}

var (
	declaration = regexp.MustCompile(`(?s)^(@|(import|from|global|nonlocal|class) |(async )?def .*:( \. \. \.| pass)?$|pass$|` +
		`__all__ =|\w+ : [^=]*$|[rRbBuU]*["'].*["']$)`)
	// typesOnly begins a block that only type checkers read.
	typesOnly = regexp.MustCompile(`^if (\w+ \. )?TYPE_CHECKING :$`)
	mainGuard = regexp.MustCompile(`^if (__name__ = = .__main__.|.__main__. = = __name__) :`)
)

// outline maps each line of a statement to the statement's first line, which is the one that coverage.py reports.
func outline(s *code.Source) code.Outline {
	o := code.NewOutline(s)
	rows, source := s.Rows(), code.Lines(s.Text)
	mainIndent, typesIndent := -1, -1
	for i := 0; i < len(rows); {
		first, end := rows[i].Line, code.ClosingRow(rows, i)
		for end+1 < len(rows) && strings.HasSuffix(source[rows[end].Line-1], `\`) {
			end = code.ClosingRow(rows, end+1)
		}
		var parts []string
		for _, r := range rows[i : end+1] {
			parts = append(parts, r.Text())
		}
		text := strings.Join(parts, " ")
		indent := code.IndentWidth(source[first-1])
		if indent <= mainIndent {
			mainIndent = -1
		}
		if indent <= typesIndent {
			typesIndent = -1
		}
		if mainGuard.MatchString(text) {
			mainIndent = indent
		}
		if typesIndent < 0 && typesOnly.MatchString(text) {
			typesIndent = indent
		}
		for ; i <= end; i++ {
			if typesIndent < 0 && !declaration.MatchString(text) {
				o.Add(rows[i].Line, first, mainIndent >= 0)
			}
		}
	}
	return o
}
