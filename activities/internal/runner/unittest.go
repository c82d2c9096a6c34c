package runner

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/python"
	"github.com/tenaz/tenaz/workflow/shell"
)

var unittest = &Runner{
	Name:            "unittest",
	Language:        python.Language,
	match:           func(c shell.Call) ([]string, bool) { return pythonModule(c, "unittest") },
	newParser:       func(log runLog) parser { return &unittestParser{log: log} },
	reportsOnStderr: true,
	CoverageTool:    coveragePy,
	Settings:        []SettingsFile{watch(python.Language, `^unittest(\.py|/__(init|main)__\.py)$`, `(?s).+`)},
	Selection:       &Selection{filters: "-k", obscure: "-p", verb: "discover", covers: coversModule},
	FileCommand:     pythonFileCommand("unittest"),
	Rerun: func(like Start, f TestFile) (Start, []string) {
		like.Argv = []string{like.Argv[0], "-m", "unittest"}
		return like, []string{f.absolute()}
	},
	Verbose:   Verbose{Programs: []string{"python", "python3", Via}, Shim: unittestShim},
	setUpName: regexp.MustCompile(`^unittest\.loader\.|\.(setUp|tearDown)(Class|Module)$`),
}

const unittestShim = `case " $* " in *" -m unittest "*)
	runner=unittest IFS='|'
	set -- "$@" -v
	for name in $only; do set -- "$@" -k "$name"; done
	;;
esac`

// NotLoaded returns the module, class or method that unittest could not load, if the result stands for one.
func (t Test) NotLoaded() string {
	_, name, _ := strings.Cut(t.Name, "unittest.loader._FailedTest.")
	return name
}

// coversModule is coversPath, but also accepts a dotted name such as "package.module.Class".
func coversModule(operand string, test *code.Function, file string) bool {
	module := strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
	return under(module+"."+qualified(test, "."), operand, ".") || coversPath(operand, test, file)
}

var pythonName = regexp.MustCompile(`^python[\d.]*$`)

// pythonModule returns the module's arguments, if the call is `python -m module`.
func pythonModule(c shell.Call, module string) ([]string, bool) {
	if !pythonName.MatchString(c.Name()) {
		return nil, false
	}
	for args := c.Args; len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-c"; args = args[1:] {
		switch {
		case args[0] == "-m":
			return subcommand(args[1:], module)
		case strings.HasPrefix(args[0], "-m"):
			return args[1:], args[0][2:] == module
		case (args[0] == "-W" || args[0] == "-X") && len(args) > 1:
			args = args[1:]
		}
	}
	return nil, false
}

// pythonFileCommand returns a Runner.FileCommand for `python -m module`. If the criterion
// begins by starting that module, its own words are used, and with them its interpreter.
func pythonFileCommand(module string) func(TestFile, []string, Command) string {
	return func(f TestFile, _ []string, criterion Command) string {
		start := "python3 -m " + module
		if all := criterion.Invocations; len(all) == 1 && all[0].Runner.Name == module && criterion.Folder() == "." {
			call := all[0].Call
			_, end, ok := call.Span(len(call.Args) - len(all[0].Args))
			if ok && !strings.ContainsAny(criterion.Text[:end], "(|;&") {
				start = criterion.Text[:end]
			}
		}
		return start + " " + shell.Quote(f.Path)
	}
}

var (
	unittestRan     = regexp.MustCompile(`^Ran (\d+) tests? in \d+\.\d+s$`)
	unittestVerdict = regexp.MustCompile(`^(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`)
	unittestName    = regexp.MustCompile(`^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?(\w+) \(([\w.<>]+)\)`)
)

// unittestParser reads Python's own runner, which prints no banner.
type unittestParser struct {
	log runLog
	// waiting is the test whose outcome comes next, perhaps after its docstring.
	waiting string
	// passes are counted as they come, because the summary's skips include
	// classes and subtests, which its total does not.
	passes int
	// ran is the match of the previous line, if that line was "Ran N tests".
	ran []string
}

func (u *unittestParser) read(line string) {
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

func (u *unittestParser) result(outcome Outcome) {
	u.log.result(Test{Name: u.waiting, Outcome: outcome})
	u.waiting = ""
}

func (u *unittestParser) summary(total int, red bool, details string) {
	n := map[string]int{}
	for item := range strings.SplitSeq(details, ", ") {
		word, digits, _ := strings.Cut(item, "=")
		n[word] = number(digits)
	}
	s := u.log.finish(Suite{Red: red, Skipped: n["skipped"], Excused: n["expected failures"]}, "")
	// The summary counts each failed subtest separately, so use the names to count the failed tests.
	s.Failed = min(total, n["failures"]+n["errors"]+n["unexpected successes"])
	if named := len(Report{Suites: []Suite{*s}}.Failing()); named > 0 {
		s.Failed = min(s.Failed, named)
	}
	s.Passed = min(total-s.Failed, max(u.passes, total-s.Failed-s.Skipped-s.Excused))
	u.passes, u.waiting = 0, ""
}
