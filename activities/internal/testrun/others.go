package testrun

import (
	"regexp"
	"slices"
	"strings"
)

// otherSummary is the summary of cargo nextest or mocha, if a test ran.
var otherSummary = regexp.MustCompile(`^ +(?:Summary \[.*\] [1-9][\d/]* tests? run|[1-9]\d* passing \()`)

// others reads the lines that come from no runner of ours.
type others struct{ log *log }

func (o others) read(line string) {
	has := func(text string) bool { return strings.Contains(line, text) }
	switch {
	case line[0] == ' ':
		// Beside such a runner, an empty suite of doc-tests is no empty run.
		if (has(" passing (") || has("Summary [")) && otherSummary.MatchString(line) {
			o.log.add(&entry{suite: Suite{Runner: Other, Uncounted: true}})
		}
	case len(line) < 1<<10 && has("est") && slices.ContainsFunc([]string{"pytest", "unittest", "--test", "jest", "vitest"}, has):
		// npm and make print a command before they run it.
		o.log.announce(Parse(strings.TrimPrefix(line, "> ")))
	}
}
