package testrun

import (
	"regexp"
	"slices"
	"strings"
)

var (
	pytestSummary = regexp.MustCompile(`^(=+ )?((?:no tests ran|no tests collected|\d+(?:/\d+)? (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|subtests? \w+|tests? collected))` +
		`(?: \(\d+ deselected\))?(?:, \d+ [a-z ]+)*) in \d+(?:\.\d+)?(?:s| seconds)(?: \([^)]*\))?(?: =+)?$`)
	// "id PASSED [ 20%]" under -v, and "PASSED id - why" in the short summary.
	pytestAfter  = regexp.MustCompile(`^(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b`)
	pytestBefore = regexp.MustCompile(`^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) ([^\s\[]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: |$)`)

	pytestOutcomes = map[string]Outcome{
		"PASSED": Passed, "FAILED": Failed, "ERROR": Failed, "SKIPPED": Skipped, "XFAIL": Excused, "XPASS": Passed,
	}
)

// pytest frames a run with its banner, which comes only where the summary has
// its rule of equals signs.
type pytest struct {
	log *log
	// waiting is a test whose own output has come between its name and its outcome.
	waiting string
	// failures are those of the short summary, while listing is true.
	failures []string
	listing  bool
}

func (p *pytest) read(line string) {
	const ruled, bare = "ruled", "bare"
	if line[0] == '=' && strings.Contains(line, "= test session starts =") {
		p.log.begin(Pytest, ruled)
		return
	}
	if line[0] == '=' && strings.Contains(line, "= short test summary info =") {
		p.failures, p.listing = nil, true
		return
	}
	if last := line[len(line)-1]; (last == 's' || last == '=' || last == ')') && strings.Contains(line, " in ") {
		if m := pytestSummary.FindStringSubmatch(line); m != nil {
			key := bare
			if m[1] != "" {
				key = ruled
			}
			p.summary(tally(m[2], ","), key)
			return
		}
	}
	word, _, _ := strings.Cut(line, " ")
	switch outcome, isOutcome := pytestOutcomes[word]; {
	case isOutcome || strings.HasPrefix(word, "[gw"):
		if m := pytestBefore.FindStringSubmatch(line); m != nil && p.listing && outcome == Failed {
			if p.log.afford(testCost+len(line), nameBudget) {
				p.failures = append(p.failures, m[2])
			}
		} else if m != nil {
			p.log.result(Pytest, Test{Name: m[2], Outcome: pytestOutcomes[m[1]]})
		} else if isOutcome && p.waiting != "" {
			p.log.result(Pytest, Test{Name: p.waiting, Outcome: outcome})
			p.waiting = ""
		}
	case strings.Contains(word, ".py::"):
		p.waiting = word
		if m := pytestAfter.FindStringSubmatch(line); m != nil {
			p.log.result(Pytest, Test{Name: m[1], Outcome: pytestOutcomes[m[2]]})
			p.waiting = ""
		}
	}
}

func (p *pytest) summary(n map[string]int, key string) {
	s := p.log.conclude(Suite{
		Runner: Pytest, Red: n["failed"]+n["error"]+n["errors"]+n["subtests failed"] > 0,
		Passed: n["passed"] + n["xpassed"], Failed: n["failed"], Skipped: n["skipped"], Excused: n["xfailed"],
	}, key)
	s.nameFailures(p.failures)
	p.failures, p.listing = nil, false
	// The short summary repeats what -v has said.
	seen := map[Test]bool{}
	s.Tests = slices.DeleteFunc(s.Tests, func(t Test) bool {
		again := seen[t]
		seen[t] = true
		return again
	})
}

var (
	unittestRan     = regexp.MustCompile(`^Ran (\d+) tests? in \d+\.\d+s$`)
	unittestVerdict = regexp.MustCompile(`^(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`)
	unittestName    = regexp.MustCompile(`^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?(\w+) \(([\w.<>]+)\)`)
)

// unittest reads Python's own runner, which prints no start.
type unittest struct {
	log *log
	// waiting is the test whose outcome comes next, perhaps after its docstring.
	waiting string
	// passes are counted as they come, because the summary's skips include
	// classes and subtests, which its total does not.
	passes int
	ran    []string
}

func (u *unittest) read(line string) {
	ran := u.ran
	u.ran = nil
	if ran != nil {
		if m := unittestVerdict.FindStringSubmatch(line); m != nil {
			u.summary(number(ran[1]), m[1] == "FAILED", m[2])
			return
		}
	}
	if strings.HasPrefix(line, "Ran ") {
		u.ran = unittestRan.FindStringSubmatch(line)
		return
	}
	if strings.Trim(line, ".sxuFE") == "" {
		u.passes = strings.Count(line, ".")
		return
	}
	if line[0] != ' ' && strings.Contains(line, " (") {
		if m := unittestName.FindStringSubmatch(line); m != nil {
			// Before Python 3.11 the brackets hold only the class.
			u.waiting = strings.TrimSuffix(m[3], "."+m[2]) + "." + m[2]
			if m[1] != "" {
				u.result(Failed)
			}
		}
	}
	if u.waiting == "" {
		return
	}
	if _, after, found := strings.Cut(line, " ... "); found {
		line = after
	}
	switch {
	case line == "ok":
		u.passes++
		u.result(Passed)
	case line == "expected failure":
		u.result(Excused)
	case strings.HasPrefix(line, "skipped "):
		u.result(Skipped)
	}
}

func (u *unittest) result(outcome Outcome) {
	u.log.result(Unittest, Test{Name: u.waiting, Outcome: outcome})
	u.waiting = ""
}

func (u *unittest) summary(total int, red bool, details string) {
	n := map[string]int{}
	for item := range strings.SplitSeq(details, ", ") {
		word, digits, _ := strings.Cut(item, "=")
		n[word] = number(digits)
	}
	s := u.log.conclude(Suite{Runner: Unittest, Red: red, Skipped: n["skipped"], Excused: n["expected failures"]}, "")
	// The summary counts each failed subtest, and the names tell how many tests those are.
	s.Failed = min(total, n["failures"]+n["errors"]+n["unexpected successes"])
	if named := len(Report{Suites: []Suite{*s}}.Failing()); named > 0 {
		s.Failed = min(s.Failed, named)
	}
	s.Passed = min(total-s.Failed, max(u.passes, total-s.Failed-s.Skipped-s.Excused))
	u.passes, u.waiting = 0, ""
}
