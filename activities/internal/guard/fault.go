package guard

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// fault is a way to break the code. It is telling if a test that passes it has missed something.
type fault struct {
	edits   []edit
	telling bool
}

// faults returns ways to break the code under some tests, the likeliest to be noticed first.
func (t *trial) faults(tests []*function) []fault {
	words, defined := map[string]bool{}, map[string]bool{}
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

	// What the task changed is broken alone first, so that the tests' set-up still works.
	var own, called, all []*function
	for _, path := range t.paths {
		if change.RoleOf(path) != change.Product || change.LanguageOf(path) != tests[0].language || isConfig(path) {
			continue
		}
		digests := map[string]bool{}
		for _, f := range t.before(path).functions {
			defined[f.name] = true
			digests[f.name] = t.touched(path) && (digests[f.name] || slices.ContainsFunc(t.read(path).functions, func(now *function) bool {
				return now.name == f.name && now.digest() == f.digest()
			}))
		}
		for _, f := range t.read(path).functions {
			if f.test || f.serves() {
				continue
			}
			all = append(all, f)
			if t.touched(path) && !digests[f.name] {
				own = append(own, f)
			}
			if words[f.name] {
				called = append(called, f)
			}
		}
	}
	both := slices.DeleteFunc(slices.Clone(own), func(f *function) bool { return !words[f.name] })
	near := slices.Concat(called, slices.DeleteFunc(slices.Clone(own), func(f *function) bool { return words[f.name] }))
	if len(called) == 0 {
		// The tests reach the code from outside, as a program or a server.
		const most = 500
		near = append(near, slices.DeleteFunc(all[:min(len(all), most)], func(f *function) bool { return slices.Contains(own, f) })...)
		both = own
	}

	var faults []fault
	tried := map[string]bool{}
	add := func(targets []*function, how mutation) {
		splices, key, telling := map[*source][]splice{}, "", len(called) == 0
		for _, f := range targets {
			list := how(f, newStamp())
			splices[f.source] = append(splices[f.source], list...)
			for _, s := range list {
				key, telling = key+f.path+f.name+stamps.ReplaceAllString(s.New, ""), telling || words[f.name]
			}
		}
		if key != "" && !tried[key] {
			tried[key], faults = true, append(faults, fault{edits(splices), telling})
		}
	}
	// A test that calls what did not exist goes red without it, whatever it asserts.
	if undone := t.undone(); len(undone) > 0 && !slices.ContainsFunc(own, func(f *function) bool { return !defined[f.name] && words[f.name] }) {
		add(both, returnZero)
		faults = append(faults, fault{edits: undone})
	}
	add(both, returnZero)
	add(near, returnZero)
	add(near, returnOther)
	add(near, negate)
	return faults
}

// serves reports whether a function is there only for tests.
func (f *function) serves() bool {
	return change.RoleOf(f.path) != change.Product || f.language == change.Rust && slices.ContainsFunc(f.groups, func(group string) bool {
		return strings.Contains(group, "test")
	})
}

// undone returns the edits that take back the task's changes to product code
// that was there before, except in files that hold tests too.
func (p *project) undone() (list []edit) {
	for _, c := range p.changed {
		if c.Role == change.Product && c.OldPath == c.Path && slices.Contains(p.paths, c.Path) && slices.Contains(allLanguages, c.Language) &&
			len(c.now.tests()) == 0 && c.old.text != c.now.text && !isConfig(c.Path) {
			list = append(list, edit{Path: c.Path, Before: []byte(c.now.text), After: []byte(c.old.text)})
		}
	}
	return list
}
