package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/environ"
	"github.com/tenaz/tenaz/activities/internal/lang/python"
	"github.com/tenaz/tenaz/workflow/shell"
)

var pytest = &Runner{
	Name:     "pytest",
	Language: python.Language,
	match: func(c shell.Call) ([]string, bool) {
		if args, ok := program("pytest", "py.test", "pytest-3")(c); ok {
			return args, true
		}
		return pythonModule(c, "pytest")
	},
	newParser: func(log runLog) parser { return &pytestParser{log: log} },
	dry: anyOf("--co", "--collect-only", "--collectonly", "--fixtures", "--markers",
		"--setup-only", "--setup-plan", "--version", "-V", "-h", "--help"),
	mustReport:   always,
	CoverageTool: coveragePy,
	Settings: []SettingsFile{
		{regexp.MustCompile(`(^|/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)$`), comparePytestSettings},
		watch(python.Language, `(^|/)conftest\.py$`, `\bdef pytest_(runtest\w*|pyfunc_call|collection\w*|ignore_collect|pycollect\w*|`+
			`report_teststatus|sessionfinish|cmdline_main|make_collect_report|unconfigure)\b|\bcollect_ignore.*`),
		watch(python.Language, `(^|/)(site|user)customize\.py$|^pytest(\.py|/__(init|main)__\.py)$`, `(?s).+`),
	},
	Selection: &Selection{
		filters: "-k", obscure: "-m -p --deselect --ignore --ignore-glob --lf", valued: "--tb -n -W --rootdir --cov", operandFor: ownPath,
	},
	FileCommand: pythonFileCommand("pytest"),
	Rerun: func(like Start, f TestFile) (Start, []string) {
		options := like.options("-c=", "-p=", "-o=", "--rootdir=", "--import-mode=", "--ds=")
		like.Argv = append([]string{like.Argv[0], "-m", "pytest", "--continue-on-collection-errors"}, options...)
		return like, []string{f.absolute()}
	},
	Preferred: true,
	Verbose: Verbose{
		Env: func(s Setup) ([]string, error) {
			// pytest's own tracebacks take longer to lay out than most tests take to run.
			return append(addPytestOptions(s.Env, "-vvv --tb=native"), python.PytestCacheIn(s.Dir)), nil
		},
		OnlyEnv: func(env, names []string) []string {
			return addPytestOptions(env, "-k "+strconv.Quote(strings.Join(names, " or ")))
		},
	},
	docTestName: regexp.MustCompile(`^[^:]+::\w+\.[\w.]+$`),
}

var coveragePy = []string{"coverage", "python3-coverage", ".venv/bin/coverage", "venv/bin/coverage"}

func addPytestOptions(env []string, options string) []string {
	return []string{"PYTEST_ADDOPTS=" + environ.Get(env, "PYTEST_ADDOPTS") + " " + options}
}

func comparePytestSettings(c SettingsChange) (line int, what string) {
	const (
		others = `^\s*(testpaths|norecursedirs|python_(files|classes|functions)|xfail_strict|pytest11)` + assignedValue
		// addopts matches the whole of that setting, as TOML or an ini file can spell it.
		addopts = `^\s*addopts\s*[=:][ \t]*("""(?s:.*?)"""|'''(?s:.*?)'''|\[("[^"]*"|'[^']*'|#.*|[^\]])*\]|["'].*|.*(\n([ \t#;].*)?$)*)`
	)
	if len(c.TestsBefore(python.Language)) == 0 {
		return 0, ""
	}
	return c.compare(c.Old, c.New, `(?m)`+others+`|`+addopts, pytestSettingKey)
}

var (
	// pytestReporting matches the options that change only what pytest prints.
	pytestReporting = regexp.MustCompile(` (-r ?[a-zA-Z]+|-[vqsl]+|` +
		`--(verbose|quiet|showlocals|no-header|full-trace|strict-markers|strict-config)|` +
		`--(tb|color|durations|durations-min|capture|show-capture|junit-?xml|log-level|log-cli-level)[= ][\w./][\w./-]*) `)
	iniComment      = regexp.MustCompile(`(?m)^\s*[#;].*|\s#[^"'\n]*$`)
	listPunctuation = regexp.MustCompile(`[\s"',\[\]]+`)
)

// pytestSettingKey returns a setting without its layout, its comments and any reporting
// options.
func pytestSettingKey(setting string) string {
	options, ok := strings.CutPrefix(strings.TrimSpace(setting), "addopts")
	if !ok {
		return withoutLayout(setting)
	}
	options = " " + listPunctuation.ReplaceAllString(iniComment.ReplaceAllString(strings.TrimLeft(options, " \t=:"), ""), " ") + " "
	for pytestReporting.MatchString(options) {
		options = pytestReporting.ReplaceAllString(options, " ")
	}
	return withoutLayout(options)
}

var (
	pytestSummary = regexp.MustCompile(`^(=+ )?((?:no tests ran|no tests collected|\d+(?:/\d+)? (?:passed|failed|skipped|deselected|` +
		`xfailed|xpassed|errors?|warnings?|subtests? \w+|tests? collected))` +
		`(?: \(\d+ deselected\))?(?:, \d+ [a-z ]+)*) in \d+(?:\.\d+)?(?:s| seconds)(?: \([^)]*\))?(?: =+)?$`)
	// "id PASSED [ 20%]" under -v, and "PASSED id - why" in the short summary.
	pytestAfter  = regexp.MustCompile(`^(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b`)
	pytestBefore = regexp.MustCompile(`^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) ` +
		`([^\s\[]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: |$)`)
	// pytestProgress matches a quiet run's line of marks, one for each test.
	pytestProgress = regexp.MustCompile(`^([.FEsxXRu,-]+) +\[ *(?:(\d+)%|(\d+)/(\d+))\]$`)

	pytestOutcomes = map[string]Outcome{
		"PASSED": Passed, "FAILED": Failed, "ERROR": Failed, "SKIPPED": Skipped, "XFAIL": Excused, "XPASS": Passed,
	}
)

// The keys that pair a pytest banner with its summary: ruled if the summary lies between equals signs, else bare.
const ruled, bare = "ruled", "bare"

// pytestParser reads pytest's output. Only runs whose summary lies between equals signs print a banner, so
// a banner is paired only with a summary of that kind.
type pytestParser struct {
	log runLog
	// waiting is a test whose own output has come between its name and its outcome.
	waiting string
	// failures are those of the short summary. listing means that the short summary has begun.
	failures []string
	listing  bool
	// marks counts the progress marks since the last summary, under the words that a summary
	// would use. complete means that the marks have reached 100%.
	marks    map[string]int
	complete bool
}

func (p *pytestParser) read(line string) {
	if line[0] == '=' && strings.Contains(line, "= test session starts =") {
		p.log.begin(ruled)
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
	if line[len(line)-1] == ']' {
		if m := pytestProgress.FindStringSubmatch(line); m != nil {
			p.progress(m[1], m[2] == "100" || (m[3] != "" && m[3] == m[4]))
			return
		}
	}
	word, _, _ := strings.Cut(line, " ")
	switch outcome, isOutcome := pytestOutcomes[word]; {
	case isOutcome || strings.HasPrefix(word, "[gw"):
		if m := pytestBefore.FindStringSubmatch(line); m != nil && p.listing && outcome == Failed {
			if p.log.hasRoomFor(line) {
				p.failures = append(p.failures, m[2])
			}
		} else if m != nil {
			p.log.result(Test{Name: m[2], Outcome: pytestOutcomes[m[1]]})
		} else if isOutcome && p.waiting != "" {
			p.log.result(Test{Name: p.waiting, Outcome: outcome})
			p.waiting = ""
		}
	case strings.Contains(word, ".py::"):
		p.waiting = word
		if m := pytestAfter.FindStringSubmatch(line); m != nil {
			p.log.result(Test{Name: m[1], Outcome: pytestOutcomes[m[2]]})
			p.waiting = ""
		}
	}
}

var pytestMarks = map[rune]string{'.': "passed", 'F': "failed", 'E': "error", 's': "skipped", 'x': "xfailed", 'X': "xpassed"}

func (p *pytestParser) progress(marks string, complete bool) {
	if p.complete || p.marks == nil {
		p.end()
		p.marks = map[string]int{}
	}
	for _, mark := range marks {
		p.marks[pytestMarks[mark]]++
	}
	p.complete = complete
}

// end lets the progress marks stand in for a summary that never came. pytest prints none when
// it gets -q twice, as from its settings and from the command. A run that stops short of
// 100% without a failure has reported nothing.
func (p *pytestParser) end() {
	if p.complete || p.marks["failed"]+p.marks["error"] > 0 {
		p.summary(p.marks, bare).marksOnly = true
	}
}

func (p *pytestParser) summary(n map[string]int, key string) *Suite {
	p.marks, p.complete = nil, false
	s := p.log.finish(Suite{
		Red:    n["failed"]+n["error"]+n["errors"]+n["subtests failed"] > 0,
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
	return s
}
