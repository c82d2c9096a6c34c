package rust

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"
)

// token is a word, a literal or one punctuation character.
type token struct {
	text       string
	start, end int
	// indent is the indentation of the token's line, and first says that the token begins that line.
	indent int
	first  bool
}

func wordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (t token) word() bool { return wordByte(t.text[0]) && wordByte(t.text[len(t.text)-1]) }

var (
	rawString = regexp.MustCompile(`^[bc]?r(#*)"`)
	quoted    = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.[^'\n]{0,9})')`)
)

func lex(source []byte) (tokens []token) {
	indent, first := 0, true
	for i := 0; i < len(source); {
		rest, n := source[i:], 1
		switch c := rest[0]; {
		case c == '\n':
			indent, first = 0, true
		case c <= ' ':
			if first {
				indent++
			}
		case bytes.HasPrefix(rest, []byte("//")):
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			n = len(line)
		case bytes.HasPrefix(rest, []byte("/*")):
			n = commentLength(rest)
		default:
			n = tokenLength(rest)
			tokens, first = append(tokens, token{string(rest[:n]), i, i + n, indent, first}), false
		}
		i += n
	}
	return tokens
}

func commentLength(text []byte) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch string(text[i : i+2]) {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func tokenLength(text []byte) int {
	if text[0] == '"' || text[0] == '\'' {
		return max(1, len(quoted.Find(text)))
	}
	n := 0
	for n < len(text) && wordByte(text[n]) {
		n++
	}
	if n > 0 && n <= 2 && text[n-1] == 'r' {
		if open := rawString.FindSubmatch(text[:min(len(text), 260)]); open != nil {
			_, after, _ := bytes.Cut(text[len(open[0]):], append([]byte{'"'}, open[1]...))
			return len(text) - len(after)
		}
	}
	return max(1, n)
}

// closers maps the index of each opening bracket to the index of its closing bracket, if it has one.
func closers(tokens []token) map[int]int {
	pairs := map[int]int{}
	open := map[string][]int{}
	opener := map[string]string{")": "(", "]": "[", "}": "{"}
	for i, t := range tokens {
		switch t.text {
		case "(", "[", "{":
			open[t.text] = append(open[t.text], i)
		case ")", "]", "}":
			stack := open[opener[t.text]]
			if len(stack) == 0 {
				continue
			}
			at := stack[len(stack)-1]
			pairs[at] = i
			for kind, stack := range open {
				n, _ := slices.BinarySearch(stack, at)
				open[kind] = stack[:n]
			}
		}
	}
	return pairs
}
