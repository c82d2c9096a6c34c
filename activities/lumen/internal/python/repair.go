package python

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/text"
)

// repairer makes a file with syntax errors parseable. It finds statements by indentation, and
// replaces each one that does not parse with "0", keeping all other positions. Tree-sitter's own
// recovery would lose definitions or move them between scopes.
type repairer struct {
	source []byte
	// bare is the source with its strings and comments overwritten by spaces.
	bare []byte
	// holes maps the offset of each replaced statement to the names that it may have bound.
	holes map[int][]string
}

// line is a logical line of Python, which may span several physical lines. It runs from its first token up
// to the indentation of the next logical line.
type line struct{ indent, start, end int }

var (
	statementWord = regexp.MustCompile(`^(async +def|def|class|import|return|raise|pass|try|except|finally|elif|while|with|del|assert)\b`)
	clauseWord    = regexp.MustCompile(`^(elif|else|except|finally)\b`)
	caseClause    = regexp.MustCompile(`^case\b[^=]*:`)
	definition    = regexp.MustCompile(`^(?:async\s+)?(?:def|class)\s+([\pL\pN_]+)`)
	binders       = regexp.MustCompile(`(?s)^(?:case|type)\b.*|\b(?:import|del|global|nonlocal|as)\b.*|\bfor\b.*?(?:\bin\b|$)|[\pL\pN_]+\s*:=|(?:^|[;:])[^=(]*(?:=[^=(]*)*=|^\([^=]*\)\s*=`)
	word          = regexp.MustCompile(`[\pL\pN_]+`)
	starImport    = regexp.MustCompile(`\bimport\s*\*`)
)

func repair(source []byte) ([]byte, map[int][]string) {
	r := repairer{source: slices.Clone(source), bare: slices.Clone(source), holes: map[int][]string{}}
	r.block(r.lines(), 0)
	return r.source, r.holes
}

// lines splits the source into logical lines. It joins lines inside
// brackets only if the brackets are later closed.
func (r *repairer) lines() []line {
	var lines []line
	var open []int // for each open bracket, len(lines) when it was opened
	s, fresh := r.source, true
	margin := len(s) - len(text.TrimBOM(s))
	for i := margin; i < len(s); i++ {
		c := s[i]
		if fresh && !bytes.ContainsRune([]byte(" \t\f\r\n#"), rune(c)) {
			if len(open) > 0 && statementWord.Match(s[i:min(i+16, len(s))]) {
				open = nil
			}
			lines, fresh = append(lines, line{indent: i - margin, start: i}), false
		}
		switch c {
		case '\n':
			margin, fresh = i+1, fresh || !bytes.HasSuffix(bytes.TrimSuffix(r.bare[:i], []byte("\r")), []byte(`\`))
		case '#', '"', '\'':
			end := textEnd(s, i)
			code.Blank(r.bare[i:end])
			i = end - 1
		case '(', '[', '{':
			open = append(open, len(lines))
		case ')', ']', '}':
			if last := len(open) - 1; last >= 0 {
				lines, open = lines[:open[last]], open[:last]
			}
		}
	}
	end := len(s)
	for i := len(lines) - 1; i >= 0; i-- {
		lines[i].end, end = end, lines[i].start-lines[i].indent
	}
	return lines
}

// textEnd returns the end of the comment or string that starts at i.
func textEnd(s []byte, i int) int {
	comment, quote := s[i] == '#', s[i:i+1]
	if triple := bytes.Repeat(quote, 3); !comment && bytes.HasPrefix(s[i:], triple) {
		quote = triple
	}
	for i += len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\n' && len(quote) == 1:
			return i
		case comment:
		case bytes.HasPrefix(s[i:], []byte("\\\r\n")):
			i += 2
		case s[i] == '\\':
			i++
		case bytes.HasPrefix(s[i:], quote):
			return i + len(quote)
		}
	}
	return len(s)
}

func (r *repairer) text(l line) []byte { return r.bare[l.start:l.end] }

// under returns the index after the lines that are indented under line i.
func under(lines []line, i int) int {
	end := i + 1
	for end < len(lines) && lines[end].indent > lines[i].indent {
		end++
	}
	return end
}

func (r *repairer) block(lines []line, depth int) {
	const deepest = 12
	for len(lines) > 0 {
		head, end := 0, under(lines, 0)
		for end < len(lines) && lines[end].indent == lines[0].indent {
			next := r.text(lines[end])
			decorated := r.text(lines[head])[0] == '@' && (next[0] == '@' || definition.Match(next))
			if !decorated && !clauseWord.Match(next) {
				break
			}
			head, end = end, under(lines, end)
		}
		statement := lines[:end]
		lines = lines[end:]
		if (depth > 0 || statement[0].indent == 0) && r.parses(statement) {
			continue
		}
		names := r.mayBind(statement)
		for i := 0; i < end && depth < deepest; i = under(statement, i) {
			body := statement[i+1 : under(statement, i)]
			if len(body) > 0 && bytes.HasSuffix(bytes.TrimSpace(r.text(statement[i])), []byte(":")) && !caseClause.Match(r.text(body[0])) {
				r.block(body, depth+1)
			}
		}
		if depth == 0 && statement[0].indent > 0 || !r.parses(statement) {
			start := statement[0].start
			code.Blank(r.source[start:statement[end-1].end])
			r.source[start], r.holes[start] = '0', names
		}
	}
}

func (r *repairer) parses(statement []line) bool {
	first := statement[0]
	text := r.source[first.start-first.indent : statement[len(statement)-1].end]
	if first.indent > 0 {
		text = append([]byte("if 1:\n"), text...)
	}
	return syntax.Valid(syntax.Python, text)
}

// mayBind returns the names that a statement may bind, erring towards too many. A star import gives "*".
func (r *repairer) mayBind(statement []line) []string {
	names := []string{}
	for i := 0; i < len(statement); i++ {
		text := r.text(statement[i])
		if found := definition.FindSubmatch(text); found != nil {
			names, i = append(names, string(found[1])), under(statement, i)-1
			continue
		}
		if starImport.Match(text) {
			names = append(names, "*")
		}
		for _, name := range word.FindAll(bytes.Join(binders.FindAll(text, -1), []byte(" ")), -1) {
			names = append(names, string(name))
		}
	}
	return names
}
