package guard

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// mentions returns the tokens in the bodies of some tests, and of the helpers in the same files that
// they call.
func mentions(tests []*code.Function) map[string]bool {
	words := map[string]bool{}
	var mention func(f *code.Function)
	mention = func(f *code.Function) {
		for _, w := range f.Body() {
			if words[w] {
				continue
			}
			words[w] = true
			for _, helper := range f.Functions {
				if helper.Name == w && !helper.IsTest && helper.ServesTests() {
					mention(helper)
				}
			}
		}
	}
	for _, f := range tests {
		mention(f)
	}
	return words
}

// called returns the names of the product functions that the tests call: those that the task added,
// and those whose bodies it changed.
func (p *project) called(tests []*code.Function) (added, changed []string) {
	words, before := mentions(tests), map[string][]string{}
	for _, c := range p.changed {
		for _, f := range c.old.Functions {
			if words[f.Name] && !f.IsTest && !f.ServesTests() {
				before[f.Name] = append(before[f.Name], digest(f))
			}
		}
	}
	for _, c := range p.changed {
		for _, f := range c.now.Functions {
			switch {
			case !words[f.Name] || f.IsTest || f.ServesTests():
			case before[f.Name] == nil:
				added = append(added, f.Name)
			case !slices.Contains(before[f.Name], digest(f)):
				changed = append(changed, f.Name)
			}
		}
	}
	return added, changed
}
