package guard

import (
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var word = regexp.MustCompile(`[\pL\pN_$]+`)

// renames are the names that the task changed in both the source and its checks.
type renames struct {
	// gone are the names that the changed source had and no longer has. introduced are those that it has
	// gained. The words of a moved file's path count as names. Literals do not.
	gone, introduced map[string]bool
	to               map[string]string
	// coexist reports whether two names are both in one file that the task did not change.
	coexist func(a, b string) bool
}

func (p *project) newRenames() renames {
	r := renames{gone: map[string]bool{}, introduced: map[string]bool{}, to: map[string]string{}, coexist: p.coexist}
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

func (p *project) coexist(a, b string) bool {
	return slices.ContainsFunc(p.paths, func(path string) bool {
		if !lang.IsCode(path) || lang.RoleOf(path) != code.Product || p.touched(path) || !p.mentions(path, b) {
			return false
		}
		names := map[string]bool{}
		addNames(names, p.read(path))
		return names[a] && names[b]
	})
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

// learn records each place where a hunk of a check file replaces a name that the task removed with one
// that it introduced. If other code has both names, the task has only swapped one existing thing
// for another.
func (r renames) learn(h change.Hunk) {
	for i := range min(len(h.Old), len(h.New)) {
		old, now := word.FindAllString(h.Old[i], -1), word.FindAllString(h.New[i], -1)
		for j := range min(len(old), len(now)) {
			if r.gone[old[j]] && r.introduced[now[j]] && old[j] != now[j] && r.to[old[j]] == "" && !r.coexist(old[j], now[j]) {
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
