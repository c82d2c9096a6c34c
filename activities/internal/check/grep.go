package check

import (
	"bytes"
	"context"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const grepLimit = 256 << 20

func (r *round) grep(ctx context.Context, h plan.Hint) step.Check {
	p, err := compile(h.Pattern)
	if err != nil {
		return red(plan.InvalidRegex, "the pattern is not valid RE2: %v", err)
	}
	t, err := r.locate(h.Path)
	switch {
	case err != nil:
		return unusable(h.Path, err)
	case t.info == nil:
		return red(plan.FileUnreadable, "%s does not exist", h.Path)
	case !t.info.Mode().IsRegular():
		return red(plan.FileUnreadable, "%s is %s, and a %s hint reads one regular file", h.Path, describe(t.info), h.Kind)
	}
	var content bytes.Buffer
	evidence, err := r.read(ctx, t, &content, grepLimit)
	if err != nil && ctx.Err() == nil {
		return unusable(h.Path, err)
	}

	// A search cannot be interrupted, only left to finish unheard.
	verdict := make(chan step.Check, 1)
	if err == nil {
		go func() { verdict <- p.judge(h, content.Bytes(), evidence) }()
	}
	select {
	case check := <-verdict:
		return check
	case <-ctx.Done():
		return r.late("searching " + h.Path)
	}
}

// pattern is a hint's regular expression, in multi-line mode.
type pattern struct {
	*regexp.Regexp
	// raw means that it asks about carriage returns, and so must see them. For
	// any other pattern a CRLF is read as a plain newline.
	raw bool
}

var namesReturn = regexp.MustCompile(`\\(r|x0[dD]|x\{0*[dD]\}|015)`)

func compile(source string) (pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return pattern{}, err
	}
	p := pattern{raw: namesReturn.MatchString(strings.ReplaceAll(source, `\\`, ""))}
	if source = "(?m)" + source; p.raw {
		allowReturn(tree)
		source = tree.String()
	}
	p.Regexp, err = regexp.Compile(source)
	return p, err
}

// allowReturn turns each $ into \r?$.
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

func (p pattern) judge(h plan.Hint, text []byte, evidence step.Evidence) step.Check {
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
		line, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:at], '\n')+1:], newline)
		return red(plan.PatternFound, "%s:%d matches `%s`: %.200q", h.Path, bytes.Count(text[:at], newline)+1, h.Pattern, line)
	}
	return green(evidence)
}

// first finds the first match. As for grep, no line follows the last newline.
func (p pattern) first(text []byte) (at int, found bool) {
	match := p.FindIndex(text)
	if match == nil || match[0] == len(text) && (len(text) == 0 || bytes.HasSuffix(text, newline)) {
		return 0, false
	}
	return match[0], true
}

func (p pattern) countLines(text []byte) int {
	n := 0
	for line := range bytes.Lines(text) {
		if p.Match(bytes.TrimSuffix(line, newline)) {
			n++
		}
	}
	return n
}
