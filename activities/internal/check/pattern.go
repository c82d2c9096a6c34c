package check

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Pattern is a hint's regular expression, in multi-line mode.
type Pattern struct {
	*regexp.Regexp
	// raw means that the pattern mentions a carriage return. For any other pattern, CRLF is read as a
	// plain newline.
	raw bool
}

var namesReturn = regexp.MustCompile(`\\(r|x0[dD]|x\{0*[dD]\}|015)`)

// Compile reads the pattern of a grep or no-grep hint.
func Compile(source string) (Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return Pattern{}, err
	}
	p := Pattern{raw: namesReturn.MatchString(strings.ReplaceAll(source, `\\`, ""))}
	if source = "(?m)" + source; p.raw {
		allowReturn(tree)
		source = tree.String()
	}
	p.Regexp, err = regexp.Compile(source)
	return p, err
}

// allowReturn turns each $ into \r?$, so that the pattern also matches lines that end in CRLF.
func allowReturn(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		allowReturn(sub)
	}
	if re.Op == syntax.OpEndLine {
		optional := &syntax.Regexp{Op: syntax.OpQuest, Sub: []*syntax.Regexp{{Op: syntax.OpLiteral, Rune: []rune{'\r'}}}}
		*re = syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{optional, {Op: syntax.OpEndLine}}}
	}
}

var newline = []byte("\n")

// Holds reports whether a grep or no-grep hint with this pattern is true of a file's content.
func (p Pattern) Holds(h plan.Hint, text []byte) bool {
	return p.judge(h, text, step.Evidence{}).Passed
}

func (p Pattern) judge(h plan.Hint, text []byte, evidence step.Evidence) step.Check {
	if crlf := []byte("\r\n"); !p.raw && bytes.Contains(text, crlf) {
		text = bytes.ReplaceAll(text, crlf, newline)
	}
	if h.Count > 0 || h.Min > 0 {
		switch n := p.countLines(text); {
		case h.Count > 0 && n != h.Count:
			return red(plan.GrepCountMismatch, "%s: matched %d line(s), expected exactly %d", h.Path, n, h.Count)
		case n < h.Min:
			return red(plan.GrepCountMismatch, "%s: matched %d line(s), expected at least %d", h.Path, n, h.Min)
		}
		return green(evidence)
	}
	switch at, found := p.first(text); {
	case h.Kind == plan.Grep && !found:
		return red(plan.PatternNotFound, "nothing in %s matches `%s`", h.Path, h.Pattern)
	case h.Kind == plan.NoGrep && found:
		return red(plan.PatternFound, "%s:%d matches `%s`: %.200q", h.Path, bytes.Count(text[:at], newline)+1, h.Pattern, lineAt(text, at))
	}
	return green(evidence)
}

// lineAt returns the start of the line that holds an offset, with its secrets masked.
func lineAt(text []byte, at int) string {
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := bytes.Cut(text[start:], newline)
	from, end := max(0, start-secret.Reach), start+min(len(line), 1<<10)
	return secret.MaskRange(string(text[from:min(len(text), end+secret.Reach)]), start-from, end-from)
}

// first returns the offset of the first match. As in grep, there is no empty line after the last
// newline.
func (p Pattern) first(text []byte) (at int, found bool) {
	match := p.FindIndex(text)
	if match == nil || (match[0] == len(text) && (len(text) == 0 || bytes.HasSuffix(text, newline))) {
		return 0, false
	}
	return match[0], true
}

func (p Pattern) countLines(text []byte) int {
	n := 0
	for line := range bytes.Lines(text) {
		if p.Match(bytes.TrimSuffix(line, newline)) {
			n++
		}
	}
	return n
}
