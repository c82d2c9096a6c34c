package guard

import (
	"path"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// scope restricts a run to the tests that a guard is concerned with. The zero scope is the whole criterion.
type scope struct {
	// command, if set, is the criterion's command with its runner pointed at those tests' files.
	command string
	// names, if set, are patterns for their names. The runner may leave the other tests out.
	names []string
}

func (s scope) isWhole() bool { return s.command == "" && s.names == nil }

// scopeOf returns the narrowest scope in which a criterion still runs the tests.
func (g *guards) scopeOf(c *criterion, tests []*code.Function) scope {
	const most = 100
	s := scope{command: c.parsed.Narrow(tests, g.content, false)}
	for _, f := range tests {
		if f.Pattern != nil || f.WholeFile || (len(c.runners) != 1 && c.compound) || len(tests) > most {
			return scope{command: s.command}
		}
		s.names = append(s.names, regexp.QuoteMeta(f.Name))
	}
	return s
}

// canaryScope returns the scope for a run with failures planted in the hosts. It is for a criterion with no
// test that is required to pass because it failed before the task.
func (g *guards) canaryScope(c *criterion, hosts []*code.Function) scope {
	files, confined := g.alteredTestFiles()
	if c.compound || len(c.starts) != 1 || !confined {
		return scope{}
	}
	tests := slices.Concat(hosts, g.addedTests())
	for _, file := range files {
		tests = append(tests, g.read(file).Tests()...)
	}
	s := g.scopeOf(c, tests)
	if len(files) > 0 {
		s.names = nil // the run also shows test_weakened which of those files' tests still run
	}
	if !c.starts[0].Runner.Isolates {
		s.command = "" // any file that is loaded may have tampered with the assertions
	}
	return s
}

// closestFirst sorts tests by how close they are to the task's change.
func (p *project) closestFirst(tests []*code.Function) {
	written, folders := map[string]bool{}, map[string]bool{}
	for _, c := range p.changed {
		folders[path.Dir(c.Path)] = folders[path.Dir(c.Path)] || len(c.now.Tokens) > 0
		for _, f := range c.now.Functions {
			written[f.Name] = written[f.Name] || (!f.IsTest && p.wrote(f))
		}
	}
	distance := map[*code.Function]int{}
	for _, t := range tests {
		if !p.touched(t.Path) && !slices.ContainsFunc(t.Body(), func(word string) bool { return written[word] }) {
			distance[t] += 2
		}
		if !folders[path.Dir(t.Path)] {
			distance[t]++
		}
	}
	slices.SortStableFunc(tests, func(a, b *code.Function) int { return distance[a] - distance[b] })
}
