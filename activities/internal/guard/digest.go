package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// digest returns a text that is equal for two function bodies if they differ only in layout.
func digest(f *code.Function) string { return withoutLayout(f.Body()) }

// withoutLayout joins tokens, leaving out those that a formatter may add or remove.
func withoutLayout(tokens []string) string {
	var text strings.Builder
	for _, token := range tokens {
		switch {
		case slices.Contains([]string{"(", ")", ",", ";"}, token):
		case '0' <= token[0] && token[0] <= '9':
			text.WriteString(strings.ReplaceAll(token, "_", "")) // as in 1_000
		default:
			text.WriteString(doubleQuoted(token))
		}
	}
	return text.String()
}

var (
	quoted   = regexp.MustCompile(`(?s)^(\w{0,2})(?:"""(.*)"""|'''(.*)'''|"(.*)"|'(.*)')$`)
	unquoter = strings.NewReplacer(`\"`, `"`, `\'`, `'`)
)

// doubleQuoted rewrites a string literal in double quotes, so that a change of quotes is no change. Other
// tokens stay as they are.
func doubleQuoted(word string) string {
	if last := word[len(word)-1]; last != '"' && last != '\'' {
		return word
	}
	m := quoted.FindStringSubmatch(word)
	if m == nil {
		return word
	}
	return strings.ToLower(m[1]) + `"` + unquoter.Replace(m[2]+m[3]+m[4]+m[5]) + `"`
}

// sameBody returns the function that an old one was moved or renamed to, or nil. It may be the
// function itself, unchanged.
func (p *project) sameBody(old *code.Function) *code.Function {
	want := digest(old)
	for _, c := range p.changed {
		for _, f := range c.now.Functions {
			if (!old.IsTest || (f.IsTest && c.isNew(f))) && digest(f) == want {
				return f
			}
		}
	}
	return nil
}
