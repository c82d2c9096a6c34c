package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// fault is a way to break the code. It is telling if a test that passes it has missed something.
type fault struct {
	edits   []edit
	telling bool
	// undoes means that it is the code as it was, so that a crash on it is the bug that was fixed.
	undoes bool
}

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

// productFunctions returns a language's functions, and those of them that the task wrote or changed.
func (p *project) productFunctions(language change.Language) (all, own []*function) {
	for _, path := range p.paths {
		if change.RoleOf(path) != change.Product || change.LanguageOf(path) != language || isConfig(path) {
			continue
		}
		touched, before := p.touched(path), p.before(path).functions
		for _, f := range p.read(path).functions {
			if f.test || f.serves() {
				continue
			}
			all = append(all, f)
			if touched && !slices.ContainsFunc(before, func(old *function) bool { return old.name == f.name && old.digest() == f.digest() }) {
				own = append(own, f)
			}
		}
	}
	return all, own
}

// faults returns ways to break the code under some tests, the likeliest to be noticed first.
func (t *trial) faults(tests []*function) []fault {
	words := mentions(tests)
	all, own := t.productFunctions(tests[0].language)
	called := slices.DeleteFunc(slices.Clone(all), func(f *function) bool { return !words[f.name] })
	// In Go, a function of the tests' own package is likelier meant than its namesakes elsewhere.
	local := slices.DeleteFunc(slices.Clone(called), func(f *function) bool {
		return !slices.ContainsFunc(tests, func(test *function) bool { return filepath.Dir(test.path) == filepath.Dir(f.path) })
	})
	if len(local) > 0 && tests[0].language == change.Go {
		called = local
	}
	// What the task changed is broken alone first, so that the tests' set-up still works.
	both := slices.DeleteFunc(slices.Clone(own), func(f *function) bool { return !words[f.name] })
	near := slices.Concat(called, slices.DeleteFunc(slices.Clone(own), func(f *function) bool { return slices.Contains(called, f) }))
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
			tried[key], faults = true, append(faults, fault{edits: edits(splices), telling: telling})
		}
	}
	add(both, returnZero)
	// A test that calls what did not exist goes red without it, whatever it asserts.
	callsNew := slices.ContainsFunc(own, func(f *function) bool {
		return words[f.name] && !slices.ContainsFunc(t.before(f.path).functions, func(old *function) bool { return old.name == f.name })
	})
	if undone := t.undone(); len(undone) > 0 && !callsNew {
		faults = append(faults, fault{edits: undone, undoes: true})
	}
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
