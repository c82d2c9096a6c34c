package guard

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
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

var languageOf = map[testrun.Runner]change.Language{
	testrun.GoTest: change.Go, testrun.CargoTest: change.Rust, testrun.Pytest: change.Python, testrun.Unittest: change.Python,
	testrun.NodeTest: change.JavaScript, testrun.Jest: change.JavaScript, testrun.Vitest: change.JavaScript,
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

func npmScripts(manifest string) map[string]string {
	var parsed struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm itself refuses a broken one
	if strings.Contains(parsed.Scripts["test"], "no test specified") {
		delete(parsed.Scripts, "test")
	}
	return parsed.Scripts
}

// npmScript returns the commands that npm would run.
func npmScript(manifest string, inv testrun.Invocation) (commands []string) {
	name, args := "test", inv.Args
	if verb := inv.Words[len(inv.Words)-len(args)-1]; strings.HasPrefix(verb, "run") {
		i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if i < 0 {
			return nil
		}
		name, args = args[i], args[i+1:]
	}
	scripts := npmScripts(manifest)
	if i := slices.Index(args, "--"); i >= 0 && scripts[name] != "" {
		for _, arg := range args[i+1:] {
			scripts[name] += " " + quote(arg)
		}
	}
	for _, key := range []string{"pre" + name, name, "post" + name} {
		if scripts[key] != "" {
			commands = append(commands, scripts[key])
		}
	}
	return commands
}

var (
	makeRule     = regexp.MustCompile(`(?m)^([^\s:=#][^:=\n]*):([^=\n].*)?\n((?:\t.*\n|#.*\n|\n)*)`)
	makeVariable = regexp.MustCompile(`(?m)^(?:export )?(\w+) *[:?]?= *(.*)$`)
)

// makeRecipe returns the commands of the targets and of what they depend on.
func makeRecipe(makefile string, inv testrun.Invocation) (commands []string) {
	makefile = strings.ReplaceAll(makefile, "\\\n", " ") + "\n"
	values := []string{"$$", "$", "$(MAKE)", "make"}
	for _, m := range makeVariable.FindAllStringSubmatch(makefile, -1) {
		values = append(values, "$("+m[1]+")", m[2], "${"+m[1]+"}", m[2])
	}
	expand, rules, targets := strings.NewReplacer(values...), makeRule.FindAllStringSubmatch(makefile, -1), slices.Clone(inv.Args)
	for i := 0; i < len(targets); i++ {
		for _, m := range rules {
			if !slices.Contains(strings.Fields(m[1]), targets[i]) || slices.Index(targets, targets[i]) < i {
				continue
			}
			needs, inline, _ := strings.Cut(m[2], ";")
			targets = append(targets, strings.Fields(needs)...)
			for line := range strings.Lines(inline + "\n" + m[3]) {
				if line = strings.TrimLeft(strings.TrimSpace(line), "@+"); line != "" && line[0] != '#' {
					commands = append(commands, expand.Replace(line))
				}
			}
		}
	}
	return commands
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// languages are those whose tests the criterion may run.
func (c *criterion) languages() (languages []change.Language) {
	for _, s := range c.starts {
		languages = append(languages, languageOf[s.Runner])
	}
	for _, runner := range c.runners {
		if language, ok := languageOf[runner]; ok {
			languages = append(languages, language)
		}
	}
	if slices.Sort(languages); len(languages) == 0 {
		return allLanguages
	}
	return slices.Compact(languages)
}
