package guard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// mutant is the code with some functions broken.
type mutant struct {
	// texts holds the new text of each changed file, by path.
	texts map[string]string
	// relevant means that the tests should depend on one of the broken functions.
	relevant bool
}

func (m mutant) edits() (edits []edit) {
	for path, text := range m.texts {
		edits = append(edits, edit{Path: path, After: []byte(text)})
	}
	return edits
}

// tryMutants runs the tests on mutants until one fails. Broken code might delete any file or call any
// server, so it runs only with its writes thrown away and without a network.
func (t *trial) tryMutants(ctx context.Context, c *criterion, tests []*code.Function) error {
	// A test that checks nothing can still crash on a wrong value, which shows nothing.
	tests = slices.DeleteFunc(slices.Clone(tests), func(f *code.Function) bool { return !t.checks(f) })
	if len(tests) == 0 {
		return nil
	}
	if !t.discards(c) {
		t.noMutants = cmp.Or(t.noMutants, fmt.Sprintf("`%s` cannot run with its writes thrown away, as it must on broken code", c.Command))
		return nil
	}
	mutants := t.mutants(tests)
	if len(mutants) == 0 {
		t.noMutants = "Tenaz cannot break the code that they call"
		return nil
	}
	tests, within, err := t.passingOffline(ctx, c, tests)
	if err != nil || len(tests) == 0 {
		t.noMutants = "they do not pass without a network or services, which broken code is not given"
		return err
	}

	var missed []*code.Function
	for _, m := range mutants {
		out, err := t.run(ctx, c, experiment{
			purpose: "trying the new tests on broken code", edits: m.edits(), limit: c.hangLimit(), scope: within, offline: true,
		})
		if err != nil {
			return err
		}
		r := t.results(c, out)
		if t.caught = t.noteFailures(tests, r) || r.exit.TimedOut; t.caught {
			return nil
		}
		// A mutant that does not build has neither failed nor passed.
		if i := slices.IndexFunc(tests, r.passed); i >= 0 && m.relevant {
			missed = append(missed, tests[i])
		}
	}
	t.missed = append(t.missed, missed...)
	return nil
}

// passingOffline returns the tests that pass on the unbroken code in the sandbox that mutants get. The
// failure of any other test would prove nothing. within is the scope in which they passed.
func (t *trial) passingOffline(ctx context.Context, c *criterion, tests []*code.Function) (passing []*code.Function, within scope, err error) {
	within = t.scopeOf(c, tests)
	if !slices.ContainsFunc(tests, func(f *code.Function) bool { return !c.passedOffline[f] }) {
		return tests, within, nil
	}
	for {
		out, err := t.run(ctx, c, experiment{purpose: "trying the new tests without a network", limit: c.hangLimit(), scope: within, offline: true})
		if err != nil || out.exit.TimedOut {
			return nil, within, err
		}
		r := t.results(c, out)
		passing = slices.DeleteFunc(slices.Clone(tests), func(f *code.Function) bool { return !r.passed(f) || r.failed(f) })
		if len(passing) > 0 || within.isWhole() || slices.ContainsFunc(tests, r.failed) {
			return passing, within, nil
		}
		within = scope{} // the filter may have kept them from running
	}
}

// mutants returns ways to break the code under some tests, starting with the likeliest to be noticed.
func (p *project) mutants(tests []*code.Function) (mutants []mutant) {
	all := p.productFunctions(tests)
	written := slices.DeleteFunc(slices.Clone(all), func(f *code.Function) bool { return !p.wrote(f) })
	words := mentions(tests)
	called := slices.DeleteFunc(slices.Clone(all), func(f *code.Function) bool {
		return !words[f.Name] || !slices.ContainsFunc(tests, func(test *code.Function) bool { return test.Language == f.Language })
	})
	// Tests that name no function reach the code from outside, as a program or a server.
	fromOutside := len(called) == 0
	changedUnbreakable := slices.ContainsFunc(p.changed, func(c changed) bool {
		return c.Role == code.Product && c.Language != lang.NotCode && c.Language.Guards.Mutate == nil
	})

	add := func(targets []*code.Function, how code.Mutation) {
		m, broken := mutate(targets, how)
		m.relevant = slices.ContainsFunc(broken, func(f *code.Function) bool { return slices.Contains(called, f) })
		if fromOutside {
			m.relevant = !changedUnbreakable
		}
		if len(broken) > 0 && !slices.ContainsFunc(mutants, func(other mutant) bool { return maps.Equal(other.texts, m.texts) }) {
			mutants = append(mutants, m)
		}
	}
	// What the task wrote is broken alone first, so that the tests' set-up still works.
	add(slices.DeleteFunc(slices.Clone(written), func(f *code.Function) bool { return !fromOutside && !words[f.Name] }), code.ReturnZero)
	targets := slices.Concat(written, likeliestNamesakes(called, tests))
	if fromOutside {
		const most = 500
		targets = append(targets, all[:min(len(all), most)]...)
	}
	for _, how := range []code.Mutation{code.ReturnZero, code.ReturnNonZero, code.NegateCondition} {
		add(targets, how)
	}
	return mutants
}

// likeliestNamesakes picks, among called functions that share a name, those that the tests most likely
// mean. If any of them is in a folder with one of the tests, it leaves out those in other folders.
func likeliestNamesakes(called, tests []*code.Function) []*code.Function {
	besideTests := func(f *code.Function) bool {
		return slices.ContainsFunc(tests, func(test *code.Function) bool { return path.Dir(test.Path) == path.Dir(f.Path) })
	}
	local := map[string]bool{}
	for _, f := range called {
		local[f.Name] = local[f.Name] || besideTests(f)
	}
	return slices.DeleteFunc(slices.Clone(called), func(f *code.Function) bool { return local[f.Name] && !besideTests(f) })
}

// mutate applies a mutation to the functions. broken are those that it fits.
func mutate(targets []*code.Function, how code.Mutation) (m mutant, broken []*code.Function) {
	splices := map[*code.Source][]code.Splice{}
	for _, f := range targets {
		list := f.Language.Guards.Mutate(f, how)
		// A function may be listed twice, or share its first condition with a function inside it.
		if len(list) > 0 && !slices.Contains(splices[f.Source], list[0]) {
			splices[f.Source] = append(splices[f.Source], list...)
			broken = append(broken, f)
		}
	}
	m.texts = map[string]string{}
	for s, list := range splices {
		m.texts[s.Path] = string(insert(s, list).After)
	}
	return m, broken
}

// productFunctions returns the functions that can be broken, in the languages of the tests and of the change.
func (p *project) productFunctions(tests []*code.Function) (functions []*code.Function) {
	languages := map[*code.Language]bool{}
	for _, test := range tests {
		languages[test.Language] = true
	}
	for _, c := range p.changed {
		languages[c.Language] = true
	}
	for _, path := range p.paths {
		language := lang.Of(path)
		if !languages[language] || language.Guards.Mutate == nil || lang.RoleOf(path) != code.Product || isSettingsFile(path) {
			continue
		}
		for _, f := range p.read(path).Functions {
			if !f.IsTest && !f.ServesTests() {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// wrote reports whether the task added or changed a function.
func (p *project) wrote(f *code.Function) bool {
	return p.touched(f.Path) && !slices.ContainsFunc(p.before(f.Path).Functions, func(old *code.Function) bool {
		return old.Name == f.Name && digest(old) == digest(f)
	})
}
