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

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
)

//go:embed hooks/own.sh
var ownScript string

// runOwnCommand runs coverage.command. Its report answers for every language of
// which it names a file.
func (m *measurement) runOwnCommand(ctx context.Context) error {
	m.Doing("measuring coverage: " + m.Settings.Command)
	report := m.Settings.Report
	if !filepath.IsAbs(report) {
		report = filepath.Join(m.Root, report)
	}
	argv := []string{"/bin/sh", "-c", ownScript, "sh", m.Settings.Command, report, m.work}
	for dir := filepath.Dir(report); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		argv = append(argv, dir)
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
		m.broken = fmt.Sprintf("coverage.command failed: %s. Make it exit 0", failure)
	case unwritten != nil:
		m.broken = fmt.Sprintf("coverage.command did not write %s. Set coverage.report to the file that it writes", m.Settings.Report)
	case unreadable != nil:
		m.broken = fmt.Sprintf("%s cannot be read: %s. Have coverage.command write one of those formats", m.Settings.Report, tail(unreadable.Error()))
	}
	kinds := map[string]bool{}
	for name := range p {
		kinds[kind(name)] = true
	}
	for _, s := range m.subjects {
		s.reported = kinds[kind(s.Path)]
	}
	m.absorb(p, true)
	return nil
}

// kind tells languages apart, even those that Tenaz does not know.
func kind(name string) string {
	if language := change.LanguageOf(name); cures[language] != "" {
		return string(language)
	}
	return path.Ext(name)
}
