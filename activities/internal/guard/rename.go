package guard

import (
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var word = regexp.MustCompile(`[\pL\pN_$]+`)

// renames are the names that the task changed in both the source and its checks.
type renames struct {
	// gone are the names that the changed source had and no longer has, and introduced the reverse.
	// The words of a moved file's path count as names. Literals do not.
	gone, introduced map[string]bool
	to               map[string]string
}

func (p *project) newRenames() renames {
	r := renames{gone: map[string]bool{}, introduced: map[string]bool{}, to: map[string]string{}}
	for _, c := range p.changed {
		if c.Role == code.Product {
			addNames(r.gone, c.old)
			addNames(r.introduced, c.now)
		}
	}
	for name := range r.gone {
		if r.introduced[name] {
			delete(r.gone, name)
			delete(r.introduced, name)
		}
	}
	for _, c := range p.changed {
		if c.Role == code.Product && c.OldPath != "" && c.OldPath != c.Path {
			for _, name := range word.FindAllString(c.OldPath, -1) {
				r.gone[name] = true
			}
			for _, name := range word.FindAllString(c.Path, -1) {
				r.introduced[name] = true
			}
		}
	}
	return r
}

func addNames(names map[string]bool, s *code.Source) {
	inTests := s.InlineTestLines()
	for _, t := range s.Tokens {
		if code.IsIdentifier(t.Text) && !inTests[t.Line] && !slices.Contains(literalWords, t.Text) {
			names[t.Text] = true
		}
	}
}

// literalWords look like names, but a test that swaps one for another expects something else.
var literalWords = []string{"true", "false", "True", "False", "nil", "null", "None", "undefined", "Ok", "Err", "Some"}

// learn records each place where a hunk of a check file puts an introduced name in place of a gone one.
func (r renames) learn(h change.Hunk) {
	for i := range min(len(h.Old), len(h.New)) {
		old, now := word.FindAllString(h.Old[i], -1), word.FindAllString(h.New[i], -1)
		for j := range min(len(old), len(now)) {
			if r.gone[old[j]] && r.introduced[now[j]] && old[j] != now[j] && r.to[old[j]] == "" {
				r.to[old[j]] = now[j]
			}
		}
	}
}

func (r renames) apply(lines []string) (renamed []string) {
	for _, line := range lines {
		renamed = append(renamed, word.ReplaceAllStringFunc(line, func(name string) string {
			if to := r.to[name]; to != "" {
				return to
			}
			return name
		}))
	}
	return renamed
}
