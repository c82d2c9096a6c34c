package runner

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/rust"
	"github.com/tenaz/tenaz/workflow/shell"
)

var nextest = &Runner{
	Name:     "cargo nextest",
	Language: rust.Language,
	match: func(c shell.Call) ([]string, bool) {
		args, ok := subcommand(shell.SkipOptions(c.Args, "--config", "--color", "-C", "-Z"), "nextest")
		args, runs := subcommand(shell.SkipOptions(args, "--manifest-path", "--config-file", "--color", "-P", "--profile"), "run", "r")
		return args, ok && runs && (c.Is("cargo") || c.Is("cargo-nextest"))
	},
	newParser:       func(log runLog) parser { return &nextestParser{log: log} },
	dry:             anyOf("--no-run", "-h", "--help"),
	reportsOnStderr: true,
}

var (
	nextestStart   = regexp.MustCompile(`^ +Starting \d+ tests? across `)
	nextestSummary = regexp.MustCompile(`^ +Summary \[.*?\] (\d+)(?:/\d+)? tests? run: (\d+) passed.*?(?:(\d+) skipped)?$`)
	// nextestResult matches a status, the time, a counter, the binary and the test's name.
	nextestResult = regexp.MustCompile(`^ *(?:TRY \d+ )?([A-Z][A-Z+ -]*?)(?: \d+/\d+)? \[[ \d.s]+\] (?:\(.*?\) )?\S+ +(\S.*)$`)
)

// nextestParser takes passes from the lines before the summary. It takes failures from the list
// after it, since a test that fails may pass when it is tried again.
type nextestParser struct {
	log runLog
	// last is the latest suite. unnamed counts its failures that have yet to be listed.
	last    *Suite
	unnamed int
}

func (n *nextestParser) read(line string) {
	if !strings.Contains(line, "s] ") {
		if line[0] == ' ' && strings.Contains(line, " across ") && nextestStart.MatchString(line) {
			n.unnamed = 0
			n.log.begin("")
		}
		return
	}
	if m := nextestSummary.FindStringSubmatch(line); m != nil {
		n.unnamed = max(0, number(m[1])-number(m[2]))
		n.last = n.log.finish(Suite{Red: n.unnamed > 0, Passed: number(m[2]), Failed: n.unnamed, Skipped: number(m[3])}, "")
		return
	}
	m := nextestResult.FindStringSubmatch(line)
	if m == nil {
		return
	}
	switch status, name := m[1], m[2]; status {
	case "PASS", "LEAK":
		n.log.result(Test{Name: name, Outcome: Passed})
	case "SLOW", "FLAKY", "SKIP", "START", "RETRY":
	default:
		if n.unnamed > 0 && n.log.hasRoomFor(line) {
			n.last.Tests = append(n.last.Tests, Test{Name: name, Outcome: Failed})
			n.unnamed--
		}
	}
}
