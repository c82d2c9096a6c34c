package runner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/golang"
)

var gotestsum = &Runner{
	Name:      "gotestsum",
	Language:  golang.Language,
	match:     program("gotestsum"),
	newParser: func(log runLog) parser { return gotestsumParser{log} },
	dry: func(args []string) bool {
		_, isTool := subcommand(args, "tool", "help")
		return isTool || anyOf("--version", "-h", "--help")(args)
	},
	wraps: goTest,
	Selection: goTest.Selection.of(func(args []string) []string {
		if i := slices.Index(args, "--"); i >= 0 {
			return args[i+1:]
		}
		return []string{"./..."}
	}),
	Verbose:        Verbose{Env: func(Setup) ([]string, error) { return []string{"GOTESTSUM_FORMAT=standard-verbose"}, nil }},
	ReportsParents: true,
}

var (
	gotestsumFailure = regexp.MustCompile(`^=== FAIL: \S+ (\S+) \(`)
	gotestsumSummary = regexp.MustCompile(`^DONE (?:(\d+) runs, )?(\d+ tests?(?:, \d+ [a-z]+)*) in \S+$`)
)

// gotestsumParser reads the closing lists and totals, which every format has. The totals include subtests.
type gotestsumParser struct{ log runLog }

func (g gotestsumParser) read(line string) {
	if strings.HasPrefix(line, "=== FAIL: ") {
		if m := gotestsumFailure.FindStringSubmatch(line); m != nil {
			g.log.result(Test{Name: m[1], Outcome: Failed})
		}
	}
	if !strings.HasPrefix(line, "DONE ") {
		return
	}
	if m := gotestsumSummary.FindStringSubmatch(line); m != nil {
		n := tally(m[2], ",")
		total, failed := n["test"]+n["tests"], n["failure"]+n["failures"]
		// Under --rerun-fails the totals include failures that passed later, and only the exit code tells.
		red := failed+n["error"]+n["errors"] > 0 && m[1] == "" && !g.reruns()
		g.log.finish(Suite{Red: red, Passed: max(0, total-failed-n["skipped"]), Failed: min(failed, total), Skipped: n["skipped"]}, "")
	}
}

func (g gotestsumParser) reruns() bool {
	return slices.ContainsFunc(g.log.expected[g.log.runner], func(inv Invocation) bool {
		return slices.ContainsFunc(inv.Args, func(arg string) bool { return strings.HasPrefix(arg, "--rerun-fails") })
	})
}
