package testrun

import (
	"regexp"
	"strings"
)

var (
	// otherSummary is the summary of cargo nextest or mocha, if a test ran.
	otherSummary = regexp.MustCompile(`^ +(?:Summary \[.*\] [1-9][\d/]* tests? run|[1-9]\d* passing \()`)
	echoed       = regexp.MustCompile(`^(?:> )?((?:pytest|python[\d.]*|node|npx|jest|vitest|uv|poetry)(?: .*)?)$`)
)

// others reads what no runner of ours says.
type others struct{ log *log }

func (o others) read(line string) {
	switch line[0] {
	case ' ':
		// Beside such a runner, an empty suite of doc-tests is no empty run.
		if (strings.Contains(line, " passing (") || strings.Contains(line, "Summary [")) && otherSummary.MatchString(line) {
			o.log.add(&entry{suite: Suite{Runner: Other, Uncounted: true}})
		}
	case '>', 'p', 'n', 'j', 'v', 'u':
		// npm and make print a command before they run it.
		if m := echoed.FindStringSubmatch(line); m != nil && len(line) < 1<<10 {
			o.log.announce(Parse(m[1]))
		}
	}
}
