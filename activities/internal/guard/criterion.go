package guard

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// criterion is a shell hint that runs tests.
type criterion struct {
	plan.Hint
	parsed   testrun.Command
	baseline step.Baseline
	// script is the command and the npm scripts or make recipes behind it, as they were before the task.
	script string
	// starts are the runners in script.
	starts []start
	// compound means that script has more than runners in it.
	compound bool
	// rewritten is the file in which the task changed one of those scripts.
	rewritten string
	// dropped means that one of their commands is gone.
	dropped bool

	// runners are those that reported, and ran the tests that they ran.
	runners []testrun.Runner
	ran     map[*function]bool
	took    time.Duration
	// edited means that it has run on edited code, and spoiled that it built a program from that.
	edited, spoiled bool
}

// start is a runner's invocation, in a folder that is empty if unknown.
type start struct {
	testrun.Invocation
	dir string
}

var (
	allLanguages = []change.Language{change.Go, change.Python, change.Rust, change.JavaScript}
	// saysTest finds a command such as "npm test" or "./run-tests.sh", and not "test -f x".
	saysTest  = regexp.MustCompile(`\b(npm|pnpm|yarn|make)\b[^;&|]*\b(test|t\b)|\btests?\w*\.(sh|py)\b|_tests?\.(sh|py)\b|\b(tox|nox|nextest|mocha|gotestsum)\b|\bcoverage run\b`)
	leadingCd = regexp.MustCompile(`^\(?\s*cd ([\w./-]+) *(&&|;)`)
	joiner    = regexp.MustCompile(`&&|;|\s\|`)
	anyCd     = regexp.MustCompile(`\b(cd|pushd) |\s(-C|--prefix|--workspaces?|-ws?|--filter|--manifest-path|--directory)\b`)
)

// criteria returns the distinct hints that run tests.
func (g *guards) criteria() (all []*criterion) {
	for _, h := range g.Hints {
		if h.Kind != plan.Shell || slices.ContainsFunc(all, func(c *criterion) bool { return c.Command == h.Command }) {
			continue
		}
		c := g.newCriterion(h)
		runs := len(c.starts) > 0 || c.parsed.Opaque() && (h.MinTests > 0 || len(c.baseline.FailingTests) > 0 || saysTest.MatchString(h.Command))
		if runs && !c.parsed.WantsFailure() {
			all = append(all, c)
		}
	}
	return all
}

func (g *guards) newCriterion(h plan.Hint) *criterion {
	h.Timeout = cmp.Or(h.Timeout, g.Timeout)
	c := &criterion{Hint: h, parsed: testrun.Parse(h.Command), baseline: step.Baseline{Passed: true}, ran: map[*function]bool{}}
	if i := slices.IndexFunc(g.Baselines, func(b step.Baseline) bool { return b.Hint == h.Text }); i >= 0 {
		c.baseline = g.Baselines[i]
	}
	g.expand(c, h.Command, ".", 0)
	return c
}

// expand finds the runners in a command, and behind the scripts that it runs.
func (g *guards) expand(c *criterion, command, dir string, depth int) {
	c.script += command + "\n"
	if m := leadingCd.FindStringSubmatch(command); m != nil && dir != "" && !anyCd.MatchString(command[len(m[0]):]) {
		dir = path.Join(dir, m[1])
	} else if anyCd.MatchString(command) {
		dir = ""
	}
	invocations := testrun.Parse(command).Invocations
	c.compound = c.compound || len(invocations) != 1 || joiner.MatchString(leadingCd.ReplaceAllString(command, ""))
	for _, inv := range invocations {
		if inv.Runner != testrun.Script {
			if !inv.Dry {
				c.starts = append(c.starts, start{inv, dir})
			}
			continue
		}
		if dir == "" || depth > 3 {
			continue
		}
		file, read := path.Join(dir, "package.json"), npmScript
		if path.Base(inv.Words[0]) == "make" {
			file, read = path.Join(dir, "Makefile"), makeRecipe
		}
		old, now := read(g.before(file).text, inv), read(g.read(file).text, inv)
		if !slices.Equal(old, now) {
			c.rewritten = file
			c.dropped = c.dropped || slices.ContainsFunc(old, func(line string) bool { return !slices.Contains(now, line) })
		}
		if len(old) == 0 {
			old = now
		}
		for _, line := range old {
			g.expand(c, line, dir, depth+1)
		}
	}
}

// languages are those whose tests the criterion may run.
func (c *criterion) languages() (languages []change.Language) {
	for _, s := range c.starts {
		languages = append(languages, s.Runner.Language())
	}
	for _, runner := range c.runners {
		if language := runner.Language(); language != "" {
			languages = append(languages, language)
		}
	}
	if slices.Sort(languages); len(languages) == 0 {
		return allLanguages
	}
	return slices.Compact(languages)
}
