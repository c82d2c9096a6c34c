package cover

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
)

// cause is why some changed code was not measured.
type cause struct {
	// why gives the cause and the cure.
	why string
	// tool means that it was for want of a working tool.
	tool bool
	// byTask means that the task's own change may have brought it about, and
	// path is the file that did, if one did.
	byTask bool
	path   string
}

// or returns the cause, laid to a file that the task changed if there is one.
func (c cause) or(path string) cause {
	if !c.byTask && path != "" {
		c.byTask, c.path = true, path
	}
	return c
}

// setup is what the task changed in the files that decide how tests start.
type setup struct {
	// scripts has, for a language, a changed script that started its tests or starts them now.
	scripts map[change.Language]string
	// dropped has a manifest from which the language's coverage tool was taken.
	dropped map[change.Language]string
	// script is any changed script.
	script string
}

var (
	scriptFile = regexp.MustCompile(`(?i)(^|/)((gnu)?makefile|\.?justfile|taskfile\.ya?ml|tox\.ini|noxfile\.py|package\.json)$|\.(sh|bash|mk)$`)
	npmScripts = regexp.MustCompile(`"scripts"\s*:\s*\{("(\\.|[^"\\])*"|[^"}])*\}`)
	runners    = map[change.Language]*regexp.Regexp{
		change.Go:         regexp.MustCompile(`(?i)\bgo[)}]? test\b|\bgotestsum\b`),
		change.Python:     regexp.MustCompile(`\b(pytest|unittest)\b`),
		change.Rust:       regexp.MustCompile(`(?i)\bcargo[)}]? (\+\S+ )?(test|t|nextest)\b`),
		change.JavaScript: regexp.MustCompile(`\b(jest|vitest|mocha|ava|tap|npm (run )?test)\b|\b(node|tsx) .*test`),
	}
	manifest = regexp.MustCompile(`(^|/)(package\.json|[^/]*requirements[^/]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|rust-toolchain(\.toml)?)$`)
	tools    = map[change.Language]*regexp.Regexp{
		change.Python:     regexp.MustCompile(`(?m)(^|["'\s])(coverage|pytest-cov)\b`),
		change.Rust:       regexp.MustCompile(`\bllvm-tools\b`),
		change.JavaScript: regexp.MustCompile(`@vitest/coverage-`),
	}
)

// readSetup reads the change to scripts and manifests.
func readSetup(files []change.File, tests []plan.Hint, ownCommand string) (setup, error) {
	s := setup{scripts: map[change.Language]string{}, dropped: map[change.Language]string{}}
	// A command that starts its runners itself owes nothing to a script.
	commands := []string{ownCommand}
	for _, h := range tests {
		if parsed := testrun.Parse(h.Command); len(parsed.Invocations) == 0 || parsed.Opaque() {
			commands = append(commands, h.Command)
		}
	}
	indirect := strings.Join(commands, " ")
	for _, f := range files {
		script := strings.TrimSpace(indirect) != "" && (scriptFile.MatchString(f.Path) || mentions(indirect, f.Path))
		if !script && !manifest.MatchString(f.Path) {
			continue
		}
		old, errOld := f.Old()
		now, errNow := f.New()
		if err := errors.Join(errOld, errNow); err != nil {
			return s, err
		}
		for language, tool := range tools {
			if manifest.MatchString(f.Path) && tool.Match(old) && !tool.Match(now) {
				s.dropped[language] = f.Path
			}
		}
		if path.Base(f.Path) == "package.json" {
			old, now = npmScripts.Find(old), npmScripts.Find(now)
		}
		if !script || slices.Equal(old, now) {
			continue
		}
		s.script = f.Path
		for language, runner := range runners {
			if runner.Match(old) || runner.Match(now) {
				s.scripts[language] = f.Path
			}
		}
	}
	return s, nil
}
