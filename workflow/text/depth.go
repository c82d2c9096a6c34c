package text

import (
	"fmt"
	"regexp"

	"github.com/BurntSushi/toml"
)

// MaxDepth is how many levels deep a command, pattern, glob, or TOML or YAML value may be nested. Their
// parsers recurse, and a Go program cannot recover from running out of stack.
const MaxDepth = 100

// ErrTooDeep is the error for text that is nested past MaxDepth. Its message has no subject, so wrap it as in
// fmt.Errorf("the pattern %w", ErrTooDeep).
var ErrTooDeep = fmt.Errorf("is nested more than %d levels deep; write it with fewer", MaxDepth)

// PatternTooDeep reports whether the groups of a regular expression are nested past MaxDepth.
func PatternTooDeep(pattern string) bool {
	depth := 0
	for i := 0; i < len(pattern) && depth <= MaxDepth; i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			depth = max(depth-1, 0)
		}
	}
	return depth > MaxDepth
}

// tomlText matches a TOML string of any of the four kinds, or a comment.
var tomlText = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,}|` + `\x27{3}.*?\x27{3,}|` + `"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// DecodeTOML is toml.Decode, but first refuses a file that is nested past MaxDepth. Each bracket, and each
// dot in a key, is a level. The error is then ErrTooDeep.
func DecodeTOML(source string, target any) (toml.MetaData, error) {
	depth, inside := 0, []int{0} // inside holds the depth just inside each open bracket
	for _, c := range []byte(tomlText.ReplaceAllLiteralString(source, "")) {
		switch c {
		case '[', '{':
			depth++
			inside = append(inside, depth)
		case '.':
			depth++
		case ']', '}':
			inside = inside[:max(len(inside)-1, 1)]
			fallthrough
		case ',', '\n':
			depth = inside[len(inside)-1]
		}
		if depth > MaxDepth {
			return toml.MetaData{}, ErrTooDeep
		}
	}
	return toml.Decode(source, target)
}
