package runner

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/js"
)

var vitest = &Runner{
	Name:      "vitest",
	Language:  js.Language,
	match:     program("vitest"),
	newParser: func(log runLog) parser { return &vitestParser{log: log} },
	dry: func(args []string) bool {
		_, lists := subcommand(args, "list")
		return lists || anyOf("--version", "--help")(args)
	},
	failuresOnStderr: true,
	CoverageTool:     []string{"node_modules/@vitest/coverage-v8", "node_modules/@vitest/coverage-istanbul"},
	Settings:         []SettingsFile{watch(js.Language, `(^|/)(vitest|vite)\.(config|workspace)\.\w+$`, jestSetting)},
	Selection: &Selection{
		filters: "-t --testNamePattern", obscure: "--shard --project --changed --exclude", valued: "--reporter", verb: "run",
		operandFor: ownPath,
	},
	Isolates:    true,
	FileCommand: packageFileCommand(localBin + "vitest run"),
	Rerun:       rerunLikeJest(`(^|/)vitest(\.m?js)?$`, "run"),
	Verbose:     verboseLikeJest("vitest | vitest.mjs", "--reporter=verbose"),
}

var (
	vitestTime  = regexp.MustCompile(` \d[\d.]*m?s(?: \(.*\))?$| \[.*\]$`)
	vitestTotal = regexp.MustCompile(` \(\d+\)$`)
)

// vitestParser reads vitest's default and verbose reporters.
type vitestParser struct {
	log runLog
	// files holds the counts of the previous line, if that line was "Test Files".
	files map[string]int
}

func (v *vitestParser) read(line string) {
	files := v.files
	v.files = nil
	if strings.HasPrefix(line, "No test files found, exiting with code ") {
		v.log.finish(Suite{}, "")
	}
	indent, text := dedent(line)
	if indent == 0 {
		return
	}
	counts := func(list string) map[string]int { return tally(vitestTotal.ReplaceAllString(list, ""), "|") }
	switch mark, rest, _ := strings.Cut(text, " "); {
	case mark == "Tests" && files != nil:
		n := counts(rest)
		v.log.finish(Suite{
			Red:    n["failed"]+files["failed"] > 0,
			Passed: n["passed"], Failed: n["failed"], Skipped: n["skipped"] + n["todo"], Excused: n["expected fail"],
		}, "")
	case indent != 1:
	case mark == "RUN" && strings.HasPrefix(rest, " v"):
		v.log.begin("")
	case strings.HasPrefix(text, "Test Files "):
		v.files = counts(text[len("Test Files "):])
	case mark == "FAIL":
		name, _, _ := strings.Cut(strings.TrimSpace(rest), " [ ")
		v.log.result(Test{Name: name, Outcome: Failed})
	case (mark == "✓" || mark == "↓" || mark == "□") && strings.Contains(rest, " > "):
		outcome := Skipped
		if mark == "✓" {
			outcome = Passed
		}
		v.log.result(Test{Name: vitestTime.ReplaceAllString(rest, ""), Outcome: outcome})
	}
}
