package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/workflow/plan"
)

var setsPythonPath = regexp.MustCompile(`(^|[\s(;&])PYTHONPATH=`)

// runCriterion runs a hint's command with the hooks in place.
func (m *measurement) runCriterion(ctx context.Context, h plan.Hint, env []string, languages []change.Language) error {
	parsed, command := testrun.Parse(h.Command), h.Command
	if len(parsed.Invocations) > 0 && !slices.ContainsFunc(parsed.Invocations, func(inv testrun.Invocation) bool {
		language := inv.Runner.Language()
		return language == "" || slices.Contains(languages, language)
	}) && !strings.Contains(command, ".sh") {
		return nil
	}
	if slices.Contains(languages, change.Python) {
		// No shim stands in front of an interpreter that is named by its path.
		command = setsPythonPath.ReplaceAllString(command, `$0"$$TENAZ_COVER_PYTHON":`)
	}
	m.Doing("measuring coverage: " + h.Command)
	reader := parsed.NewReader()
	failure, starts, err := m.instrumented(ctx, proc.Spec{
		Argv: []string{"/bin/sh", "-c", command}, Dir: m.Root, Env: env,
		Stdout: reader.Stdout(), Stderr: reader.Stderr(), Timeout: slowdown * cmp.Or(h.Timeout, m.Timeout),
	})
	if failure != "" {
		m.broken = fmt.Sprintf("`%s` passed, but not when run again for coverage: %s. Make it pass both ways, or set coverage.command", h.Command, failure)
	}
	for _, s := range starts {
		m.tested[s.language()] = true
	}
	m.starts = append(m.starts, starts...)
	// These ran even if they slipped past the hooks.
	suites := reader.Report(0).Suites
	for _, suite := range suites {
		m.tested[suite.Runner.Language()] = true
	}
	for _, inv := range parsed.Invocations {
		m.tested[inv.Runner.Language()] = m.tested[inv.Runner.Language()] || !inv.Dry
	}
	// A script that starts no runner can only be trying the program itself.
	m.proven = m.proven || len(starts)+len(suites) == 0
	return err
}

// run says how a command failed, if it did.
func (m *measurement) run(ctx context.Context, spec proc.Spec) (failure string, err error) {
	var output proc.Excerpt
	spec.Stdout, spec.Stderr = io.MultiWriter(&output, cmp.Or(spec.Stdout, io.Discard)), io.MultiWriter(&output, cmp.Or(spec.Stderr, io.Discard))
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

// tail is the end of some output, on one line.
func tail(output string) string {
	text := []rune(strings.Join(strings.Fields(ansi.Strip(output)), " "))
	return string(text[max(0, len(text)-300):])
}

// instrumented runs a command, and absorbs what the hooks wrote meanwhile.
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
	var goData []string
	for _, e := range entries {
		name := filepath.Join(out, e.Name())
		content, _ := os.ReadFile(name)
		switch ext := filepath.Ext(name); ext {
		case ".start":
			// A test may start a runner of its own, on some other project.
			if s, ok := parseStart(string(content)); ok && strings.HasPrefix(s.dir+"/", m.Root+"/") {
				starts = append(starts, s)
			}
		case ".missing":
			m.missing[change.Language(strings.TrimSuffix(e.Name(), ext))] = tail(string(content))
		case ".pending":
			language, _, _ := strings.Cut(e.Name(), "-")
			m.silenced[change.Language(language)] = true
		case ".gocov":
			goData = append(goData, name)
		case ".istanbul":
			failure = cmp.Or(failure, m.absorbFile(filepath.Join(name, "coverage-final.json")))
		case ".lcov":
			failure = cmp.Or(failure, m.absorbFile(name))
		}
	}
	unread, err := m.absorbGo(ctx, goData)
	return cmp.Or(failure, unread), starts, err
}

// absorbFile says why it could not read a hook's report, if so.
func (m *measurement) absorbFile(name string) string {
	content, err := os.ReadFile(name)
	var p profile
	if err == nil {
		p, err = parse(content)
	}
	if err != nil {
		return fmt.Sprintf("its report cannot be read: %v", err)
	}
	m.absorb(p, false)
	return ""
}

// absorbGo has Go turn its folders of counts into a profile.
func (m *measurement) absorbGo(ctx context.Context, dirs []string) (failure string, err error) {
	if len(dirs) == 0 {
		return "", nil
	}
	names := make([]string, len(dirs))
	for i, dir := range dirs {
		names[i] = filepath.Base(dir)
	}
	report := dirs[0] + ".txt"
	failure, err = m.run(ctx, proc.Spec{
		Argv: []string{"go", "tool", "covdata", "textfmt", "-i=" + strings.Join(names, ","), "-o=" + report},
		Dir:  filepath.Dir(report), Env: append(slices.Clone(m.Env), "GO111MODULE=off", "GOFLAGS="), Timeout: slowdown * m.Timeout,
	})
	switch {
	case err != nil:
		return "", err
	case failure == "":
		return m.absorbFile(report), nil
	case len(dirs) == 1:
		return "go tool covdata failed: " + failure, nil
	}
	// Counts from builds with and without -race cannot be read together.
	for _, dir := range dirs {
		if failure, err = m.absorbGo(ctx, []string{dir}); failure != "" || err != nil {
			break
		}
	}
	return failure, err
}
