package runner

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var (
	goResult  = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(-?\d+\.\d+s\)$`)
	goSummary = regexp.MustCompile(`^(ok|FAIL|\?)\s+(\S+)\s+(\d+\.\d+s|\(cached\)|\[(?:no test files|build failed|setup failed)\])`)
	// With -cover, a package without test files is printed without the "?".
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

// goParser reads both of the formats that go test prints.
type goParser struct {
	*goText
	json *goJSON
}

func (g goParser) read(line string) {
	g.goText.read(line)
	g.json.read(line)
}

// goText reads the ordinary output of go test. In a verbose run, whatever is printed between a
// top-level test's RUN line and its result is the test's own output, and is dropped.
type goText struct {
	log runLog
	// running holds the tests that have started, by name. last is the test that ended most recently.
	running map[string][]*entry
	last    *entry
	// verdict and noTests are what the current test binary has printed about itself.
	verdict Outcome
	noTests bool
}

// goCase is a top-level test.
type goCase struct {
	Test
	subtests []Test
	// early are the subtests whose results came before the test's own, as they do when a tool such
	// as gotestsum replays go test -json. They count only if none come after it.
	early []Test
	// started means that the test's RUN line was seen.
	started bool
	// outputFrom is the index in the log at which the test's own output begins. It is -1 while the
	// test is paused.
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
	case strings.HasSuffix(line, "PASS"): // PASS may follow output that has no newline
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
			e.goCase.started = true
			g.running[name] = append(g.running[name], e)
		}
	case verb == "PAUSE" && e != nil && e.goCase.outputFrom >= 0:
		g.log.dropFrom(e.goCase.outputFrom)
		e.goCase.outputFrom = -1
	case verb == "CONT" && e != nil && e.goCase.outputFrom < 0:
		// By now every test of the package has had its RUN line.
		e.goCase.outputFrom = len(g.log.entries)
	}
}

func (g *goText) add(t Test) *entry {
	e := &entry{goCase: &goCase{Test: t, outputFrom: len(g.log.entries) + 1}}
	if !g.log.hasRoomFor(t.Name) || !g.log.add(e) {
		return nil
	}
	return e
}

// find returns the latest running test of that name, or nil.
func (g *goText) find(name string) *entry {
	for stack := g.running[name]; len(stack) > 0; stack = stack[:len(stack)-1] {
		if e := stack[len(stack)-1]; g.log.has(e) && e.goCase.Outcome == "" {
			g.running[name] = stack
			return e
		}
	}
	delete(g.running, name)
	return nil
}

// result records a test's result. alone means that the result had its line to itself.
func (g *goText) result(t Test, alone bool) {
	if parent, _, isSubtest := strings.Cut(t.Name, "/"); isSubtest {
		if e := g.find(parent); e != nil && g.log.hasRoomFor(t.Name) {
			e.goCase.early = append(e.goCase.early, t)
		} else if g.last != nil && g.last.goCase.Name == parent && g.log.hasRoomFor(t.Name) {
			g.last.goCase.subtests = append(g.last.goCase.subtests, t)
		}
		return
	}
	e := g.find(t.Name)
	if e == nil && g.last != nil && g.last.goCase.started && g.last.goCase.Name == t.Name && g.log.has(g.last) {
		e = g.last // the test printed a result line with its own name
	}
	switch {
	case e != nil:
		e.goCase.Outcome, e.goCase.subtests = t.Outcome, nil
		if e.goCase.outputFrom >= 0 {
			g.log.dropFrom(e.goCase.outputFrom)
		}
		g.last = e
		g.verdict, g.noTests = "", false
	case alone:
		g.last = g.add(t)
	}
}

func (g *goText) summary(s Suite) {
	s.Runner, s.Name = g.log.runner, strings.Clone(s.Name)
	s.rejected = s.Red
	s.Uncounted = !g.noTests && !s.NoFiles
	g.log.add(&entry{suite: s, goLine: true, goVerdict: g.verdict})
	g.verdict, g.noTests = "", false
}

// end gives each package the tests that were printed before its summary.
func (g *goText) end() {
	var tests []*goCase
	for _, e := range g.log.entries {
		switch {
		case e.goCase != nil:
			tests = append(tests, e.goCase)
		case e.goLine:
			// A TestMain can exit 0 after its binary has printed FAIL.
			e.suite.Red = e.suite.Red || e.goVerdict == Failed ||
				slices.ContainsFunc(tests, func(t *goCase) bool { return t.started && t.Outcome == Failed })
			e.suite.Hidden = e.suite.Red && !e.suite.rejected
			e.suite.takeGoTests(tests)
			tests = nil
		}
	}
	if len(tests) > 0 { // a pipe, such as grep, has removed the package's summary
		s := Suite{Runner: g.log.runner, Unfinished: true, Uncounted: true}
		s.takeGoTests(tests)
		g.log.add(&entry{suite: s})
	}
}

// takeGoTests adds a package's tests to its suite. On entry, Uncounted says whether the
// package ran any test.
func (s *Suite) takeGoTests(tests []*goCase) {
	ranAny := s.Uncounted
	for _, t := range tests {
		if t.Outcome == "" && s.Red { // the test was running when the binary died
			t.Outcome = Failed
		}
		if t.Outcome == "" || (t.Outcome == Failed && !s.Red) {
			continue
		}
		if len(t.subtests) == 0 {
			// A failure under a test that did not fail is that test's own output.
			t.subtests = slices.DeleteFunc(t.early, func(sub Test) bool { return sub.Outcome == Failed && t.Outcome != Failed })
		}
		s.Tests = append(append(s.Tests, t.Test), t.subtests...)
		if ranAny {
			s.count(t.Outcome)
		}
	}
	s.Uncounted = ranAny && s.Passed+s.Skipped == 0 && !slices.ContainsFunc(tests, func(t *goCase) bool { return t.started })
}

// goJSON reads go test -json, where a test's own output cannot be mistaken for a result.
type goJSON struct {
	log      runLog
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
		pkg = &goPackage{Suite: Suite{Runner: g.log.runner, Name: event.Package}}
		g.packages[event.Package] = pkg
	}
	switch outcome, isResult := goOutcomes[event.Action]; {
	case isResult && event.Test != "":
		pkg.Red = pkg.Red || outcome == Failed
		if !strings.Contains(event.Test, "/") {
			pkg.count(outcome)
		}
		if g.log.hasRoomFor(event.Test) {
			pkg.Tests = append(pkg.Tests, Test{Name: event.Test, Outcome: outcome})
		}
	case isResult:
		pkg.Red = pkg.Red || outcome == Failed
		pkg.NoFiles = pkg.NoFiles || outcome == Skipped
		pkg.rejected = outcome == Failed
		pkg.Hidden = pkg.Red && !pkg.rejected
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
