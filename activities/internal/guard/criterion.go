package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// criterion is a shell hint that runs tests.
type criterion struct {
	plan.Hint
	parsed   runner.Command
	baseline step.Baseline
	// script is the command, followed by the npm scripts or make recipes that it ran before the task.
	script string
	// starts are the runners that script starts.
	starts []start
	// compound means that script does more than start one runner.
	compound bool
	// rewritten is the file in which the task changed one of those scripts or recipes.
	rewritten string

	// runners are those that have printed a report in the guards' runs.
	runners []*runner.Runner
	// ran holds the tests that the command has been seen to run and pass.
	ran map[*code.Function]bool
	// skipped has a test from each package of the task in which the command only skips tests.
	skipped []*code.Function
	// passedOffline holds the tests that have passed without a network, in a run narrowed to a few tests.
	passedOffline map[*code.Function]bool
	// reported holds the runner.StableName of each test that the command has been seen to run, with the
	// check files as the task left them.
	reported map[string]bool
	// took is the time of the command's longest run.
	took time.Duration
	// needsRealWrites means that the command fails when its writes are thrown away. For example, it
	// may share a file with a service, or rename an existing folder, which an overlay does not allow.
	needsRealWrites bool
	// edited means that the command has been run on files that a guard had edited on disk.
	edited bool
	// staleBuild means that such a run has left a program built from the edited code.
	staleBuild bool
}

// start is an invocation of a runner. dir is its folder relative to the root, or empty if that is unknown.
type start struct {
	runner.Invocation
	dir string
}

// criteria returns the distinct hints that run tests.
func (g *guards) criteria() (all []*criterion) {
	for _, h := range g.Hints {
		if h.Kind != plan.Shell || slices.ContainsFunc(all, func(c *criterion) bool { return c.Command == h.Command }) {
			continue
		}
		c := g.newCriterion(h)
		seemsToTest := h.MinTests > 0 || len(c.baseline.FailingTests) > 0 || c.parsed.SaysTest()
		runsTests := len(c.starts) > 0 || h.JUnit != "" || (c.parsed.Opaque && seemsToTest)
		if runsTests && !c.parsed.WantsFailure {
			all = append(all, c)
		}
	}
	return all
}

func (g *guards) newCriterion(h plan.Hint) *criterion {
	h.Timeout = cmp.Or(h.Timeout, g.Timeout)
	c := &criterion{Hint: h, parsed: runner.Parse(h.Command), baseline: step.Baseline{Passed: true}, ran: map[*code.Function]bool{}, reported: map[string]bool{}}
	if i := slices.IndexFunc(g.Baselines, func(b step.Baseline) bool { return b.Hint == h.Text }); i >= 0 {
		c.baseline = g.Baselines[i]
	}
	g.expand(c, c.parsed, ".", 0)
	return c
}

// expand adds to c the runners that a command starts, directly or through npm scripts and make recipes.
func (g *guards) expand(c *criterion, command runner.Command, dir string, depth int) {
	const maxDepth = 3
	c.script += command.Text + "\n"
	c.compound = c.compound || command.Compound()
	if folder := command.Folder(); folder != "" && dir != "" {
		dir = path.Join(dir, folder)
	} else {
		dir = ""
	}
	for _, inv := range command.Invocations {
		script := inv.Runner.Script
		if script == nil && !inv.Dry {
			c.starts = append(c.starts, start{inv, dir})
		}
		if script == nil || dir == "" || depth > maxDepth {
			continue
		}
		file := path.Join(dir, script.File)
		old, now := script.Commands(g.before(file).Text, inv), script.Commands(g.read(file).Text, inv)
		if !slices.Equal(old, now) {
			c.rewritten = file
		}
		if len(old) == 0 {
			old = now
		}
		for _, line := range old {
			g.expand(c, runner.Parse(line), dir, depth+1)
		}
	}
}

// languages returns the languages of the criterion's runners, or all languages if no runner is known.
func (c *criterion) languages() (languages []*code.Language) {
	for _, language := range lang.All {
		started := slices.ContainsFunc(c.starts, func(s start) bool { return s.Runner.Language == language })
		if started || slices.ContainsFunc(c.runners, func(r *runner.Runner) bool { return r.Language == language }) {
			languages = append(languages, language)
		}
	}
	if len(languages) == 0 {
		return lang.All
	}
	return languages
}

// selects reports whether the command's arguments plainly ask for a test.
func (c *criterion) selects(t *code.Function) bool {
	return slices.ContainsFunc(c.starts, func(s start) bool {
		file, inside := strings.CutPrefix(t.Path, s.dir+"/")
		r := s.Runner
		return r.Language == t.Language && (inside || s.dir == ".") && r.Selection != nil && r.Selection.Selects(s.Args, t, file)
	})
}
