package testrun

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	libtestStart   = regexp.MustCompile(`^running (\d+) tests?$`)
	libtestSummary = regexp.MustCompile(`^test result: (ok|FAILED)\. (\d+ passed; \d+ failed.*)`)
)

// libtest reads what cargo test runs. A frame's key is its number of tests.
type libtest struct {
	log *log
	// waiting is a test whose own output has come between its name and its outcome.
	waiting string
	// failures is the latest list under "failures:", which has the last word.
	failures []string
	listing  bool
}

func (t *libtest) read(line string) {
	if name, indented := strings.CutPrefix(line, "    "); t.listing && indented {
		if t.log.afford(testCost+len(line), nameBudget) {
			t.failures = append(t.failures, name)
		}
		return
	}
	t.listing = line == "failures:"
	switch {
	case t.listing:
		t.failures = nil
	case strings.HasPrefix(line, "running "):
		if m := libtestStart.FindStringSubmatch(line); m != nil {
			frame := t.log.begin(CargoTest, m[1])
			frame.suite.Unfinished, frame.suite.Uncounted = true, m[1] != "0"
		}
	case strings.HasPrefix(line, "test result: "):
		if m := libtestSummary.FindStringSubmatch(line); m != nil {
			t.summary(m[1] == "FAILED", tally(m[2], ";"))
		}
	case strings.HasPrefix(line, "test "):
		if name, word, ok := strings.Cut(line[len("test "):], " ... "); ok {
			name = strings.TrimSuffix(strings.TrimSuffix(name, " - should panic"), " - compile fail")
			if !t.result(name, word) {
				t.waiting = name
			}
		}
	case t.waiting != "" && t.result(t.waiting, line):
		t.waiting = ""
	}
}

func (t *libtest) result(name, word string) bool {
	var outcome Outcome
	switch word, _, _ = strings.Cut(word, ","); word {
	case "ok":
		outcome = Passed
	case "FAILED":
		outcome = Failed
	case "ignored":
		outcome = Skipped
	default:
		return false
	}
	t.log.result(CargoTest, Test{Name: name, Outcome: outcome})
	return true
}

func (t *libtest) summary(red bool, n map[string]int) {
	key := strconv.Itoa(n["passed"] + n["failed"] + n["ignored"] + n["measured"])
	s := t.log.conclude(Suite{
		Runner: CargoTest, Red: red, Uncounted: n["measured"] > 0,
		Passed: n["passed"], Failed: n["failed"], Skipped: n["ignored"],
	}, key)
	s.nameFailures(t.failures)
	t.failures = nil
}
