package runner

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

var rspec = &Runner{
	Name:      "rspec",
	Language:  lang.Other,
	match:     program("rspec"),
	newParser: func(log runLog) parser { return &rspecParser{log: log} },
	dry:       anyOf("--dry-run", "--init", "-v", "--version", "-h", "--help"),
}

var (
	rspecSummary = regexp.MustCompile(`^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(, \d+ errors? occurred outside of examples)?$`)
	rspecFailure = regexp.MustCompile(`^rspec .+? # (.+)$`)
)

// rspecParser reads the summary that RSpec's progress and documentation formats share, and the
// list of failed examples that follows it.
type rspecParser struct {
	log runLog
	// timed means that the previous line gave the run's time, as the one before the summary does.
	timed bool
	// last is the latest suite, while its list of failures may still come.
	last *Suite
}

func (r *rspecParser) read(line string) {
	timed := r.timed
	r.timed = strings.HasPrefix(line, "Finished in ")
	if timed {
		if m := rspecSummary.FindStringSubmatch(line); m != nil {
			total, failed, pending := number(m[1]), number(m[2]), number(m[3])
			r.last = r.log.finish(Suite{
				Red:    failed > 0 || m[4] != "",
				Passed: max(0, total-failed-pending), Failed: failed, Skipped: pending,
			}, "")
		}
		return
	}
	if r.last == nil || len(r.last.Tests) >= r.last.Failed {
		return
	}
	if m := rspecFailure.FindStringSubmatch(line); m != nil && r.log.hasRoomFor(line) {
		r.last.Tests = append(r.last.Tests, Test{Name: m[1], Outcome: Failed})
	}
}
