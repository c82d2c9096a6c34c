package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/secret"
)

// source is a file of code, read just well enough to find its functions and tests.
type source struct {
	path     string
	text     string
	language change.Language
	tokens   []change.Token
	// offsets are where the tokens start in text.
	offsets   []int
	functions []*function
	// replaces holds what replacements found.
	replaces []replacement
}

// function is a function or a test. Its places are indexes of tokens.
type function struct {
	*source
	name string
	// groups are the classes, modules or describe blocks around it.
	groups []string
	// head is where it starts, with its attributes. The body is from first up to end.
	head, first, end int
	line             int
	test             bool
	// pattern matches the names of a test whose title is computed.
	pattern *regexp.Regexp
	// marks are the words, on it or on its groups, that mute or invert a test.
	marks []string
	// expression is a body without braces, and whole is a script that is one test.
	expression, whole bool
	// handle is the name of a Go test's *testing.T.
	handle string
}

func parse(path string, content []byte) *source {
	s := &source{path: path, text: string(content), language: change.LanguageOf(path)}
	s.tokens = change.Tokens(s.language, content)
	at := 0
	for _, t := range s.tokens {
		at = s.pastComments(at)
		at += max(strings.Index(s.text[at:], t.Text), 0)
		s.offsets = append(s.offsets, at)
		at = min(at+len(t.Text), len(s.text))
	}
	switch s.language {
	case change.Go:
		s.findGo()
	case change.Python:
		s.findPython()
	case change.Rust:
		s.findRust(0, len(s.tokens), nil, nil)
	case change.JavaScript:
		s.findJavaScript()
	case change.OtherCode, change.NotCode:
	}
	return s
}

// pastComments returns the first offset from at that is in no comment and is no space.
func (s *source) pastComments(at int) int {
	for {
		rest := strings.TrimLeft(s.text[at:], " \t\r\n\f")
		at = len(s.text) - len(rest)
		python, length := s.language == change.Python, -1
		switch {
		case python && strings.HasPrefix(rest, "#"), !python && strings.HasPrefix(rest, "//"),
			at == 0 && s.language == change.JavaScript && strings.HasPrefix(rest, "#!"):
			length = strings.IndexByte(rest, '\n')
		case !python && strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			length = strings.Index(rest[2:], "*/") + 4
		}
		if length < 0 {
			return at
		}
		at += length
	}
}

// quoteLine returns the start of a line, for a message.
func (s *source) quoteLine(n int) string {
	lines := change.Split([]byte(s.text))
	line := strings.TrimSpace(lines[min(n, len(lines))-1])
	// Mask before cutting, since half of a secret is not recognised.
	return fmt.Sprintf("`%.80s`", strings.ToValidUTF8(secret.Mask(line), "?"))
}

// at returns the text of a token, or nothing beyond either end.
func (s *source) at(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].Text
}

// after returns the offset just past a token.
func (s *source) after(i int) int {
	if i < 0 {
		return 0
	}
	return min(s.offsets[i]+len(s.tokens[i].Text), len(s.text))
}

func (s *source) closing(open int) int { return change.Closing(s.tokens, open) }

// seek returns the first of the marks from a token on, passing over what is in
// brackets. It stops at a bracket that closes an enclosing one.
func (s *source) seek(from int, marks ...string) int {
	for i := from; i < len(s.tokens); i++ {
		switch text := s.at(i); {
		case slices.Contains(marks, text), closes(text):
			return i
		case opens(text):
			i = s.closing(i)
		}
	}
	return len(s.tokens)
}

func (s *source) words(from, to int) []string {
	var words []string
	for i := max(from, 0); i < min(to, len(s.tokens)); i++ {
		words = append(words, s.at(i))
	}
	return words
}

// startsLine reports whether a token is the first on its line.
func (s *source) startsLine(i int) bool {
	return i == 0 || s.tokens[i].Line > s.tokens[i-1].Line+strings.Count(s.at(i-1), "\n")
}

// indent returns the space that a token's line starts with.
func (s *source) indent(i int) string {
	line := s.text[strings.LastIndexByte(s.text[:s.offsets[i]], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (s *source) tests() []*function {
	return slices.DeleteFunc(slices.Clone(s.functions), func(f *function) bool { return !f.test })
}

func opens(text string) bool  { return text == "(" || text == "[" || text == "{" }
func closes(text string) bool { return text == ")" || text == "]" || text == "}" }

var identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

func (f *function) body() []string { return f.words(f.first, f.end) }

// title tells a test from the others in its file.
func (f *function) title() string {
	return strings.Join(append(slices.Clone(f.groups), f.name), " > ")
}

var (
	// inverting marks make a failure count as a pass.
	inverting = []string{"should_panic", "xfail", "expectedFailure", "failing", "fails"}
	muting    = append([]string{"skip", "skipif", "skipIf", "skipUnless", "runIf", "todo", "ignore", "cfg", "cfg_attr", "xit", "xtest", "xdescribe"}, inverting...)
)

func marksIn(words []string) []string {
	return slices.DeleteFunc(words, func(w string) bool { return !slices.Contains(muting, w) })
}

func (f *function) inverted() bool {
	return slices.ContainsFunc(f.marks, func(m string) bool { return slices.Contains(inverting, m) })
}

// gained returns a mark that a test has and its older self had not.
func (f *function) gained(old *function) string {
	for _, mark := range f.marks {
		if !slices.Contains(old.marks, mark) {
			return mark
		}
	}
	return ""
}
