package code

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/secret"
)

// Source is a file of code, read just well enough to find its functions and tests.
type Source struct {
	Path     string
	Text     string
	Language *Language
	Role     Role
	// Tokens leave out comments and layout. The lexers are rough: they do not recognise
	// regular expression literals, for example.
	Tokens    []Token
	Functions []*Function
}

// Token is a word, a literal or one punctuation mark.
type Token struct {
	Text string
	// Line, from 1, and Offset, in bytes, are where the token starts.
	Line, Offset int
}

// Patterns that many lexers share.
const (
	SlashComment = `//[^\n]*|/\*(?s:.*?)\*/`
	DoubleQuoted = `"(?:[^"\\\n]|\\(?s:.))*"`
	SingleQuoted = `'(?:[^'\\\n]|\\(?s:.))*'`
)

// NewLexer returns a lexer from the patterns of comments and of string literals. The lexer
// is compiled at first use, to keep start-up quick.
func NewLexer(comment string, literals ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(` + comment + `)|` + strings.Join(literals, "|") + `|[\pL\pN_$]+|\S`)
	})
}

// Lex reads the tokens of a file, but does not look for its functions.
func (l *Language) Lex(name string, content []byte) *Source {
	s := &Source{Path: name, Text: string(content), Language: l, Role: l.RoleOf(name)}
	if l.Lexer == nil {
		return s
	}
	line, offset := 1, 0
	for _, m := range l.Lexer().FindAllStringSubmatchIndex(s.Text, -1) {
		line += strings.Count(s.Text[offset:m[0]], "\n")
		offset = m[0]
		if isComment := m[2] >= 0; !isComment {
			s.Tokens = append(s.Tokens, Token{s.Text[m[0]:m[1]], line, offset})
		}
	}
	return s
}

// Parse reads the tokens and the functions of a file.
func (l *Language) Parse(name string, content []byte) *Source {
	s := l.Lex(name, content)
	if l.Guards.FindFunctions != nil {
		l.Guards.FindFunctions(s)
	}
	return s
}

// Lines returns the lines of a text without their endings, so that line n is at index n-1.
func Lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// InlineTestLines returns the lines that only a test build compiles, or nil if the language has none.
func (s *Source) InlineTestLines() map[int]bool {
	if s.Language.InlineTests == nil {
		return nil
	}
	return s.Language.InlineTests(s)
}

// Closing returns the bracket that closes the one at open, or the last token if none does.
func (s *Source) Closing(open int) int {
	depth := 0
	for i := open; i < len(s.Tokens); i++ {
		if Opens(s.At(i)) {
			depth++
		} else if Closes(s.At(i)) {
			if depth--; depth <= 0 {
				return i
			}
		}
	}
	return len(s.Tokens) - 1
}

// QuoteLine returns the start of line n in backticks, for a message.
func (s *Source) QuoteLine(n int) string {
	lines := Lines(s.Text)
	line := strings.TrimSpace(lines[min(n, len(lines))-1])
	// Mask before cutting, since half of a secret is not recognised.
	return fmt.Sprintf("`%.80s`", strings.ToValidUTF8(secret.Mask(line), "?"))
}

// At returns the text of token i, or "" if there is no such token.
func (s *Source) At(i int) string {
	if i < 0 || i >= len(s.Tokens) {
		return ""
	}
	return s.Tokens[i].Text
}

// After returns the offset just past a token.
func (s *Source) After(i int) int {
	if i < 0 {
		return 0
	}
	return s.Tokens[i].Offset + len(s.Tokens[i].Text)
}

// Seek returns the first token, from the given one on, that is among marks. It passes over
// bracketed text, and stops at a bracket that closes an enclosing one.
func (s *Source) Seek(from int, marks ...string) int {
	for i := from; i < len(s.Tokens); i++ {
		switch text := s.At(i); {
		case slices.Contains(marks, text), Closes(text):
			return i
		case Opens(text):
			i = s.Closing(i)
		}
	}
	return len(s.Tokens)
}

// Words returns the texts of the tokens in a half-open range.
func (s *Source) Words(from, to int) []string {
	var words []string
	for i := max(from, 0); i < min(to, len(s.Tokens)); i++ {
		words = append(words, s.At(i))
	}
	return words
}

// StartsLine reports whether a token is the first on its line.
func (s *Source) StartsLine(i int) bool {
	return i == 0 || s.Tokens[i].Line > s.Tokens[i-1].Line+strings.Count(s.At(i-1), "\n")
}

// BreaksBefore reports whether a line break ends a statement just before a token.
func (s *Source) BreaksBefore(i int) bool {
	const operators = "+-*/%&|^<>=.?:"
	operator := func(text string) bool { return len(text) == 1 && strings.Contains(operators, text) }
	last := s.At(i-2) + s.At(i-1)
	return s.StartsLine(i) && !operator(s.At(i)) && (!operator(s.At(i-1)) || last == "++" || last == "--")
}

// Indent returns the space that a token's line starts with.
func (s *Source) Indent(i int) string {
	line := s.Text[strings.LastIndexByte(s.Text[:s.Tokens[i].Offset], '\n')+1:]
	return line[:IndentWidth(line)]
}

// Opens reports whether a token is an opening bracket.
func Opens(text string) bool { return text == "(" || text == "[" || text == "{" }

// Closes reports whether a token is a closing bracket.
func Closes(text string) bool { return text == ")" || text == "]" || text == "}" }

var identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// IsIdentifier reports whether a token could be a name.
func IsIdentifier(text string) bool { return identifier.MatchString(text) }

// Row is the tokens that start on one line.
type Row struct {
	Line, Indent int
	Tokens       []string
}

// Text returns the row's tokens joined by spaces.
func (r Row) Text() string { return strings.Join(r.Tokens, " ") }

// Rows returns the lines that have code on them.
func (s *Source) Rows() (rows []Row) {
	for i, t := range s.Tokens {
		if len(rows) == 0 || rows[len(rows)-1].Line != t.Line {
			rows = append(rows, Row{Line: t.Line, Indent: len(s.Indent(i))})
		}
		rows[len(rows)-1].Tokens = append(rows[len(rows)-1].Tokens, t.Text)
	}
	return rows
}

// ClosingRow returns the index of the row that closes the brackets which row i leaves open.
func ClosingRow(rows []Row, i int) int {
	for depth := 0; ; i++ {
		for _, token := range rows[i].Tokens {
			if Opens(token) {
				depth++
			} else if Closes(token) {
				depth--
			}
		}
		if depth <= 0 || i+1 == len(rows) {
			return i
		}
	}
}

// IndentWidth returns the number of spaces and tabs that a line starts with.
func IndentWidth(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
