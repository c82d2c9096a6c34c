package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// start records that a criterion started a test runner. It comes from a hook: code that Tenaz adds to
// the criterion's environment to turn coverage on in any runner.
type start struct {
	runner.Start
	runner   *runner.Runner
	language *code.Language
}

// parseStart reads a start as a hook wrote it. Each field ends in 0x1f: the runner's name, the folder,
// the arguments and, after 0x1e, the environment variables. A hook that does not know the runner gives
// the language's name instead. The runner is then found by an argument such as "bin/NAME.js".
func parseStart(record string) (start, bool) {
	head, variables, ok := strings.Cut(record, "\x1f\x1e")
	fields := strings.Split(head, "\x1f")
	if !ok || len(fields) < 3 {
		return start{}, false
	}
	env := strings.FieldsFunc(variables, func(r rune) bool { return r == 0x1f })
	s := start{Start: runner.Start{Dir: fields[1], Argv: fields[2:], Env: env}, runner: cmp.Or(runner.Named(fields[0]), runner.Other)}
	s.language = cmp.Or(s.runner.Language, lang.Named(fields[0]))
	for _, arg := range s.Argv {
		script := strings.TrimSuffix(filepath.Base(arg), filepath.Ext(arg))
		if r := runner.Named(script); s.runner == runner.Other && r != nil && r.Language == s.language {
			s.runner = r
		}
	}
	return s, true
}

// runCriterion runs a hint's command with the hooks in place, unless it plainly runs only
// the tests of other languages.
func (m *measurement) runCriterion(ctx context.Context, h plan.Hint, env []string, languages []*code.Language) error {
	parsed, command := runner.Parse(h.Command), h.Command
	relevant := func(inv runner.Invocation) bool {
		return inv.Runner.Script != nil || slices.Contains(languages, inv.Runner.Language)
	}
	hasScript := strings.Contains(command, ".sh") || slices.ContainsFunc(parsed.Calls, func(c shell.Call) bool { return c.InSubscript })
	if len(parsed.Invocations) > 0 && !slices.ContainsFunc(parsed.Invocations, relevant) && !hasScript {
		return nil
	}
	m.Doing("measuring coverage: " + h.Command)
	reader := parsed.NewReader()
	spec := m.shell(h, command, env)
	spec.Stdout, spec.Stderr = reader.Stdout(), reader.Stderr()
	failure, starts, err := m.instrumented(ctx, spec)
	if failure != "" {
		m.failure = fmt.Sprintf("`%s` passed, but not when run again for coverage: %s. "+
			"Make it pass both ways, or set coverage.command", h.Command, failure)
	}
	m.noteStarts(starts)
	// The output and the command also show tests that ran out of the hooks' reach.
	suites := reader.Report(0).Suites
	for _, suite := range suites {
		m.tested[suite.Runner.Language] = true
	}
	for _, inv := range parsed.Invocations {
		m.tested[inv.Runner.Language] = m.tested[inv.Runner.Language] || !inv.Dry
	}
	// A script that starts no runner is taken to run the product itself.
	m.runsProduct = m.runsProduct || len(starts)+len(suites) == 0
	return err
}

// shell returns the proc.Spec that runs a hint's command, or a narrower one, with the hooks in place.
func (m *measurement) shell(h plan.Hint, command string, env []string) proc.Spec {
	for _, language := range m.hookedLanguages() {
		if language.Coverage.Rewrite != nil {
			command = language.Coverage.Rewrite(command)
		}
	}
	return proc.Spec{Argv: []string{"/bin/sh", "-c", command}, Dir: m.Root, Env: env, Timeout: slowdown * cmp.Or(h.Timeout, m.Timeout)}
}

func (m *measurement) noteStarts(starts []start) {
	for _, s := range starts {
		m.tested[s.language] = true
	}
	m.starts = append(m.starts, starts...)
}

// run runs a command. failure says how the command failed, and err is for Tenaz's own faults.
func (m *measurement) run(ctx context.Context, spec proc.Spec) (failure string, err error) {
	var output proc.Excerpt
	spec.Stdout = io.MultiWriter(&output, cmp.Or(spec.Stdout, io.Discard))
	spec.Stderr = io.MultiWriter(&output, cmp.Or(spec.Stderr, io.Discard))
	exit, err := m.Runner.Run(ctx, spec)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, proc.ErrSpawn):
		return err.Error(), nil
	case err != nil:
		return "", err
	case exit.Cut:
		return "", errors.New("the coverage run was stopped from outside")
	case exit.TimedOut:
		return fmt.Sprintf("it took over %s", spec.Timeout), nil
	case exit.Code != 0:
		return fmt.Sprintf("it exited %d (%s)", exit.Code, tail(output.Output().Text)), nil
	}
	return "", nil
}

// tail returns the end of some output, on one line.
func tail(output string) string {
	text := []rune(strings.Join(strings.Fields(ansi.Strip(output)), " "))
	return string(text[max(0, len(text)-300):])
}

// instrumented runs a command with a fresh folder for the hooks, and then reads what they
// wrote.
func (m *measurement) instrumented(ctx context.Context, spec proc.Spec) (failure string, starts []start, err error) {
	out, err := os.MkdirTemp(m.work, "out")
	if err != nil {
		return "", nil, err
	}
	spec.Env = append(slices.Clone(spec.Env), "TENAZ_COVER_OUT="+out)
	if failure, err = m.run(ctx, spec); err != nil {
		return "", nil, err
	}
	entries, err := os.ReadDir(out)
	if err != nil {
		return "", nil, err
	}
	var reports []string
	for _, e := range entries {
		name := filepath.Join(out, e.Name())
		content, _ := os.ReadFile(name)
		switch ext := filepath.Ext(name); ext {
		case ".start":
			// A test may start a runner of its own, on some other project.
			if s, ok := parseStart(string(content)); ok && strings.HasPrefix(s.Dir+"/", m.Root+"/") {
				starts = append(starts, s)
			}
		case ".missing":
			m.missing[lang.Named(strings.TrimSuffix(e.Name(), ext))] = tail(string(content))
		case ".pending":
			language, _, _ := strings.Cut(e.Name(), "-")
			m.unreported[lang.Named(language)] = true
		case ".istanbul":
			reports = append(reports, filepath.Join(name, "coverage-final.json"))
		case ".lcov":
			reports = append(reports, name)
		}
	}
	runTool := func(dir string, env []string, argv ...string) (string, error) {
		return m.run(ctx, proc.Spec{Argv: argv, Dir: dir, Env: slices.Concat(m.Env, env), Timeout: slowdown * m.Timeout})
	}
	for _, language := range m.hookedLanguages() {
		if convert := language.Coverage.Convert; convert != nil {
			converted, unconverted, err := convert(out, runTool)
			if err != nil {
				return "", nil, err
			}
			reports, failure = append(reports, converted...), cmp.Or(failure, unconverted)
		}
	}
	for _, name := range reports {
		if err := m.mergeFile(name); err != nil {
			failure = cmp.Or(failure, fmt.Sprintf("its report cannot be read: %v", err))
		}
	}
	return failure, starts, nil
}

func (m *measurement) mergeFile(name string) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	p, err := parse(content)
	m.merge(p, false)
	return err
}
