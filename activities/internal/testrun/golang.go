package testrun

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var (
	goResult  = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(-?\d+\.\d+s\)$`)
	goSummary = regexp.MustCompile(`^(ok|FAIL|\?)\s+(\S+)\s+(\d+\.\d+s|\(cached\)|\[(?:no test files|build failed|setup failed)\])`)
	// With -cover, a package without test files has no "?".
	goUntested = regexp.MustCompile(`^\t(\S+)\t\tcoverage: `)

	goOutcomes = map[string]Outcome{
		"PASS": Passed, "FAIL": Failed, "SKIP": Skipped,
		"pass": Passed, "fail": Failed, "skip": Skipped,
	}
)

const (
	goNoTests        = "[no tests to run]"
	goNoTestsWarning = "testing: warning: no tests to run"
)

// goText reads go test's ordinary output. Its frames are the top-level tests
// of a verbose run, each from its RUN line to its result.
type goText struct {
	log     *log
	running map[string][]*entry
	last    *entry
	verdict Outcome
	noTests bool
}

// goTest is a top-level test.
type goTest struct {
	Test
	subtests []Test
	// started means that its RUN line was seen.
	started bool
	// outputFrom is where in the log its own output begins.
	outputFrom int
}

func (g *goText) read(line string) {
	switch {
	case strings.HasPrefix(line, "=== "):
		verb, name, _ := strings.Cut(line[4:], " ")
		g.progress(verb, strings.TrimSpace(name))
	case strings.HasSuffix(line, "s)") && strings.Contains(line, "--- "):
		if m := goResult.FindStringSubmatch(line[strings.LastIndex(line, "--- "):]); m != nil {
			g.result(Test{Name: strings.Clone(m[2]), Outcome: goOutcomes[m[1]]}, len(m[0]) == len(line))
		}
	case line == "FAIL":
		g.verdict = Failed
	case strings.HasSuffix(line, "PASS"): // it may follow output that has no newline
		g.verdict = Passed
	case line == goNoTestsWarning:
		g.noTests = true
	case strings.HasPrefix(line, "ok"), strings.HasPrefix(line, "FAIL"), line[0] == '?':
		if m := goSummary.FindStringSubmatch(line); m != nil {
			g.noTests = g.noTests || strings.HasSuffix(line, goNoTests)
			g.summary(Suite{Name: m[2], Red: m[1] == "FAIL", NoFiles: m[1] == "?"})
		}
	case line[0] == '\t':
		if m := goUntested.FindStringSubmatch(line); m != nil {
			g.summary(Suite{Name: m[1], NoFiles: true})
		}
	}
}

func (g *goText) progress(verb, name string) {
	if strings.Contains(name, "/") {
		return
	}
	switch e := g.find(name); {
	case verb == "RUN":
		name = strings.Clone(name)
		if e = g.add(Test{Name: name}); e != nil {
			e.goTest.started = true
			g.running[name] = append(g.running[name], e)
		}
	case verb == "PAUSE" && e != nil && e.goTest.outputFrom >= 0:
		g.log.wipeFrom(e.goTest.outputFrom)
		e.goTest.outputFrom = -1
	case verb == "CONT" && e != nil && e.goTest.outputFrom < 0:
		// By now every test of the package has had its RUN line.
		e.goTest.outputFrom = len(g.log.entries)
	}
}

func (g *goText) add(t Test) *entry {
	e := &entry{goTest: &goTest{Test: t, outputFrom: len(g.log.entries) + 1}}
	if !g.log.afford(testCost+len(t.Name), nameBudget) || !g.log.add(e) {
		return nil
	}
	return e
}

// find returns the latest running test of that name, or nil.
func (g *goText) find(name string) *entry {
	for stack := g.running[name]; len(stack) > 0; stack = stack[:len(stack)-1] {
		if e := stack[len(stack)-1]; g.log.holds(e) && e.goTest.Outcome == "" {
			g.running[name] = stack
			return e
		}
	}
	delete(g.running, name)
	return nil
}

// result takes a result. alone says that it had its line to itself.
func (g *goText) result(t Test, alone bool) {
	if parent, _, isSubtest := strings.Cut(t.Name, "/"); isSubtest {
		if g.last != nil && g.last.goTest.Name == parent && g.log.afford(testCost+len(t.Name), nameBudget) {
			g.last.goTest.subtests = append(g.last.goTest.subtests, t)
		}
		return
	}
	e := g.find(t.Name)
	if e == nil && g.last != nil && g.last.goTest.started && g.last.goTest.Name == t.Name && g.log.holds(g.last) {
		e = g.last // it printed a result in its own name
	}
	switch {
	case e != nil:
		e.goTest.Outcome, e.goTest.subtests = t.Outcome, nil
		if e.goTest.outputFrom >= 0 {
			g.log.wipeFrom(e.goTest.outputFrom)
		}
		g.last, g.verdict, g.noTests = e, "", false
	case alone:
		g.last = g.add(t)
	}
}

func (g *goText) summary(s Suite) {
	s.Runner, s.Name, s.rejected = GoTest, strings.Clone(s.Name), s.Red
	s.Uncounted = !g.noTests && !s.NoFiles
	g.log.add(&entry{suite: s, goLine: true, goVerdict: g.verdict})
	g.verdict, g.noTests = "", false
}

// gather gives each package the tests before its line, once the stream has ended.
func (g *goText) gather() {
	var tests []*goTest
	for _, e := range g.log.entries {
		switch {
		case e.goTest != nil:
			tests = append(tests, e.goTest)
		case e.goLine:
			// A TestMain can exit 0 after its binary has printed FAIL.
			e.suite.Red = e.suite.Red || e.goVerdict == Failed ||
				slices.ContainsFunc(tests, func(t *goTest) bool { return t.started && t.Outcome == Failed })
			e.suite.takeGoTests(tests)
			tests = nil
		}
	}
	if len(tests) > 0 { // a filter has taken the package's line away
		s := Suite{Runner: GoTest, Unfinished: true, Uncounted: true}
		s.takeGoTests(tests)
		g.log.add(&entry{suite: s})
	}
}

// takeGoTests fills in a package that is still Uncounted if it ran anything.
func (s *Suite) takeGoTests(tests []*goTest) {
	ranAny := s.Uncounted
	for _, t := range tests {
		if t.Outcome == "" && s.Red { // it was running when the binary died
			t.Outcome = Failed
		}
		if t.Outcome == "" || t.Outcome == Failed && !s.Red {
			continue
		}
		s.Tests = append(append(s.Tests, t.Test), t.subtests...)
		if ranAny {
			s.count(t.Outcome)
		}
	}
	s.Uncounted = ranAny && s.Passed+s.Skipped == 0 && !slices.ContainsFunc(tests, func(t *goTest) bool { return t.started })
}

// goJSON reads go test -json, in which a test's own output is only ever data.
type goJSON struct {
	log      *log
	packages map[string]*goPackage
}

type goPackage struct {
	Suite
	noTests bool
}

func (g *goJSON) read(line string) {
	if line[0] != '{' || !strings.Contains(line, `"Action":`) {
		return
	}
	var event struct{ Action, Package, Test, Output string }
	if json.Unmarshal([]byte(line), &event) != nil || event.Package == "" {
		return
	}
	pkg := g.packages[event.Package]
	if pkg == nil {
		if !g.log.afford(entryCost+len(event.Package), entryBudget) {
			return
		}
		pkg = &goPackage{Suite: Suite{Runner: GoTest, Name: event.Package}}
		g.packages[event.Package] = pkg
	}
	switch outcome, isResult := goOutcomes[event.Action]; {
	case isResult && event.Test != "":
		pkg.Red = pkg.Red || outcome == Failed
		if !strings.Contains(event.Test, "/") {
			pkg.count(outcome)
		}
		if g.log.afford(testCost+len(event.Test), nameBudget) {
			pkg.Tests = append(pkg.Tests, Test{Name: event.Test, Outcome: outcome})
		}
	case isResult:
		pkg.Red = pkg.Red || outcome == Failed
		pkg.NoFiles, pkg.rejected = pkg.NoFiles || outcome == Skipped, outcome == Failed
		if pkg.noTests {
			pkg.Passed = 0 // parents whose subtests were all filtered out
		}
		pkg.Uncounted = !pkg.noTests && !pkg.NoFiles && pkg.Passed+pkg.Failed+pkg.Skipped == 0
		g.log.add(&entry{suite: pkg.Suite})
		delete(g.packages, event.Package)
	case event.Test == "":
		pkg.noTests = pkg.noTests || strings.HasPrefix(event.Output, goNoTestsWarning) || strings.HasSuffix(event.Output, goNoTests+"\n")
		pkg.NoFiles = pkg.NoFiles || goUntested.MatchString(event.Output)
	}
}
