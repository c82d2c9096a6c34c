package change

import (
	"regexp"
	"strings"
	"sync"
)

// Token is a word, a literal or one mark of punctuation.
type Token struct {
	Text string
	// Line is where it starts, from 1.
	Line int
}

const (
	word         = `[\pL\pN_$]+`
	slashComment = `//[^\n]*|/\*(?s:.*?)\*/`
	doubleQuoted = `"(?:[^"\\\n]|\\(?s:.))*"`
	singleQuoted = `'(?:[^'\\\n]|\\(?s:.))*'`
)

// lexers are compiled at first use, to spare every start. In each, the first group is a comment.
var lexers = sync.OnceValue(func() map[Language]*regexp.Regexp {
	return map[Language]*regexp.Regexp{
		Go: lexer(slashComment, "`[^`]*`", doubleQuoted, singleQuoted),
		Python: lexer(`#[^\n]*|\\\r?\n`,
			`(?i:[rbfu]{0,2})(?:"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|`+doubleQuoted+`|`+singleQuoted+`)`),
		Rust: lexer(slashComment, `[bc]?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")`, `"(?:[^"\\]|\\(?s:.))*"`,
			`'(?:[^'\\]|\\.[^']*)'`),
		JavaScript: lexer(slashComment+`|\A#![^\n]*`, "`(?:[^`\\\\]|\\\\(?s:.))*`", doubleQuoted, singleQuoted, `\\.`),
		OtherCode:  lexer(slashComment+`|(?m:#(?:[ !][^\n]*|$))`, doubleQuoted, singleQuoted),
	}
})

func lexer(comment string, literals ...string) *regexp.Regexp {
	return regexp.MustCompile(`(` + comment + `)|` + strings.Join(literals, "|") + `|` + word + `|\S`)
}

// Tokens returns a file's code without its comments and layout. It is a rough
// reading, which takes a regular expression literal for the marks in it.
func Tokens(language Language, content []byte) []Token {
	lexer, ok := lexers()[language]
	if !ok {
		return nil
	}
	var tokens []Token
	text, line, at := string(content), 1, 0
	for _, m := range lexer.FindAllStringSubmatchIndex(text, -1) {
		line, at = line+strings.Count(text[at:m[0]], "\n"), m[0]
		if m[2] < 0 {
			tokens = append(tokens, Token{text[m[0]:m[1]], line})
		}
	}
	return tokens
}

// Closing returns the index of the bracket that closes the one at open, or that
// of the last token if none does.
func Closing(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		switch tokens[i].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth <= 0 {
				return i
			}
		}
	}
	return len(tokens) - 1
}

var testAttribute = regexp.MustCompile(`^(cfg\((test|all\((.*,)?test(,.*)?\))\)|(\w+::)*(test|bench|rstest)(\(.*\))?)$`)

// RustTestLines returns the lines of a Rust file that only a test build has:
// items under #[cfg(test)], and test functions.
func RustTestLines(content []byte) map[int]bool {
	tokens, lines := Tokens(Rust, content), map[int]bool{}
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Text != "#" || tokens[i+1].Text != "[" {
			continue
		}
		end := Closing(tokens, i+1)
		var attribute strings.Builder
		for _, t := range tokens[i+2 : max(end, i+2)] {
			attribute.WriteString(t.Text)
		}
		if !testAttribute.MatchString(attribute.String()) {
			continue
		}
		for end+1 < len(tokens) && tokens[end+1].Text != "}" {
			end++
			mark := tokens[end].Text
			if mark == "(" || mark == "[" || mark == "{" {
				end = Closing(tokens, end)
			}
			if mark == ";" || mark == "{" {
				break
			}
		}
		for line := tokens[i].Line; line <= tokens[end].Line; line++ {
			lines[line] = true
		}
		i = end
	}
	return lines
}
