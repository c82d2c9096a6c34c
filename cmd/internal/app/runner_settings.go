package app

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/report"
)

// refuseChangedRunnerSettings refuses to run if the user's Go, cargo or npm settings have changed since
// the run began, because every shell check would then be red. --reset accepts the change, but needs
// --amend as well if an agent may have made it.
func (p *Project) refuseChangedRunnerSettings(doc Document, stored *report.Run, opts RunOptions) error {
	changes, err := activities.ChangedRunnerSettings(p.Checkout, stored.Settings, stored.State().RunnerSettings)
	switch {
	case errors.Is(err, fs.ErrNotExist), opts.Reset && unreadable(err):
		p.Warn("the record of your Go, cargo and npm settings is lost, and they may have changed; checks now use them as they are")
		return nil
	case err != nil:
		return withCure(err, doc)
	}
	var names []string
	suspect := false
	for _, c := range changes {
		names = append(names, c.String())
		// After a crash, nothing says when the last agent stopped.
		suspect = suspect || stored.Ended == nil || !changedSince(c.Path, stored.WorkedUntil)
	}
	if len(changes) == 0 || (opts.Reset && (opts.Amend || !suspect)) {
		return nil
	}
	flags := "--reset"
	if suspect {
		flags += " --amend"
	}
	return exit.Errorf(exit.Refused, "these runner settings changed after the run began, so every shell check would be red:\n  %s\n"+
		"Put them back, or if the changes are yours, start over with `tenaz run %s %s`", strings.Join(names, "\n  "), doc.Name, flags)
}
