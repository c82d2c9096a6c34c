package cover

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/proc"
)

//go:embed custom.sh
var customScript string

// runCustomCommand runs coverage.command. If its report names any file of a language, the
// report replaces Tenaz's own measurement for that whole language.
func (m *measurement) runCustomCommand(ctx context.Context) error {
	m.Doing("measuring coverage: " + m.Settings.Command)
	report := m.Settings.Report
	if !filepath.IsAbs(report) {
		report = filepath.Join(m.Dir, report)
	}
	inside := m.Runner.Sandbox.Inside
	argv := []string{"/bin/sh", "-c", customScript, "sh", m.Settings.Command, inside(report), m.work}
	for dir := filepath.Dir(report); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		argv = append(argv, inside(dir))
	}
	failure, err := m.run(ctx, proc.Spec{Argv: argv, Dir: m.Root, Env: m.Env, Timeout: slowdown * m.Timeout})
	if err != nil {
		return err
	}
	m.uninstalled = strings.HasPrefix(failure, "it exited 127 ") && strings.Contains(failure, "not found")
	content, unwritten := os.ReadFile(filepath.Join(m.work, "report"))
	p, unreadable := parse(content)
	switch {
	case failure != "":
		m.failure = fmt.Sprintf("coverage.command failed: %s. Make it exit 0", failure)
	case unwritten != nil:
		m.failure = fmt.Sprintf("coverage.command did not write %s. Set coverage.report to the file that it writes", m.Settings.Report)
	case unreadable != nil:
		m.failure = fmt.Sprintf("%s cannot be read: %s. Have coverage.command write one of those formats",
			m.Settings.Report, tail(unreadable.Error()))
	}
	kinds := map[string]bool{}
	for name := range p {
		kinds[kind(name)] = true
	}
	for _, s := range m.targets {
		s.byCommand = kinds[kind(s.Path)]
	}
	m.merge(p, true)
	return nil
}

// kind returns a file's language, or its suffix if Tenaz cannot measure that language.
func kind(name string) string {
	if language := lang.Of(name); language.Coverage != nil {
		return language.Name
	}
	return path.Ext(name)
}
