package runner

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

var ctest = &Runner{
	Name:      "ctest",
	Language:  lang.Other,
	match:     program("ctest"),
	newParser: func(log runLog) parser { return &ctestParser{log: log} },
	dry:       anyOf("-N", "--show-only", "--show-only=human", "--show-only=json-v1", "--print-labels", "--version", "-h", "--help"),
}

var (
	ctestResult  = regexp.MustCompile(`^ *(?:\d+/\d+)? +Test +#\d+: (.+?) \.{3,}(.*)$`)
	ctestSummary = regexp.MustCompile(`^\d+% tests passed(?:, (\d+) tests? failed)? out of (\d+)$`)
)

// ctestParser reads CTest, which names every test.
type ctestParser struct {
	log runLog
	// skipped counts the tests that skipped themselves, which the summary takes for passes.
	// disabled tests are not in the summary at all.
	skipped, disabled int
}

func (c *ctestParser) read(line string) {
	switch {
	case strings.HasPrefix(line, "Test project "):
		*c = ctestParser{log: c.log}
		c.log.begin("")
	case line == "No tests were found!!!": // this goes to stderr, so no banner has come before it
		c.log.finish(Suite{}, "")
	case strings.Contains(line, "% tests passed"):
		if m := ctestSummary.FindStringSubmatch(line); m != nil {
			failed := number(m[1])
			c.log.finish(Suite{
				Red:    failed > 0,
				Passed: max(0, number(m[2])-failed-c.skipped), Failed: failed, Skipped: c.skipped + c.disabled,
			}, "")
		}
	case strings.Contains(line, " Test "):
		if m := ctestResult.FindStringSubmatch(line); m != nil {
			c.result(m[1], m[2])
		}
	}
}

func (c *ctestParser) result(name, status string) {
	t := Test{Name: name, Outcome: Failed}
	switch {
	case strings.HasPrefix(status, "   Passed"):
		t.Outcome = Passed
	case strings.HasPrefix(status, "***Skipped"):
		t.Outcome = Skipped
		c.skipped++
	case strings.HasPrefix(status, "***Not Run (Disabled)"):
		t.Outcome = Skipped
		c.disabled++
	}
	c.log.result(t)
}
