package guard

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// mentions returns the words in some tests, and in the helpers beside them that they call.
func mentions(tests []*function) map[string]bool {
	words := map[string]bool{}
	var mention func(f *function)
	mention = func(f *function) {
		for _, w := range f.body() {
			if words[w] {
				continue
			}
			words[w] = true
			for _, helper := range f.functions {
				if helper.name == w && !helper.test && helper.serves() {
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

// called returns the names of the product functions that some tests call and
// that the task added, or whose bodies it changed.
func (p *project) called(tests []*function) (added, changed []string) {
	words, before := mentions(tests), map[string][]string{}
	for _, c := range p.changed {
		for _, f := range c.old.functions {
			if words[f.name] && !f.test && !f.serves() {
				before[f.name] = append(before[f.name], f.digest())
			}
		}
	}
	for _, c := range p.changed {
		for _, f := range c.now.functions {
			switch {
			case !words[f.name] || f.test || f.serves():
			case before[f.name] == nil:
				added = append(added, f.name)
			case !slices.Contains(before[f.name], f.digest()):
				changed = append(changed, f.name)
			}
		}
	}
	return added, changed
}

// serves reports whether a function is there only for tests.
func (f *function) serves() bool {
	return change.RoleOf(f.path) != change.Product || f.language == change.Rust && slices.ContainsFunc(f.groups, func(group string) bool {
		return strings.Contains(group, "test")
	})
}
