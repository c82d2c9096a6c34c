package app

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

// inputs are the PRD and the settings as they are on disk.
type inputs struct {
	source Source
	// missing is the error for a PRD that is not there.
	missing  error
	settings config.Config
	from     string
}

func (p *Project) readInputs(doc Document) (in inputs, err error) {
	if in.settings, in.from, err = p.Settings(); err != nil {
		return in, err
	}
	in.source, err = doc.Read()
	if errors.Is(err, fs.ErrNotExist) && p.hasStore() {
		in.missing = err
		return in, nil
	} else if err != nil {
		return in, err
	}
	if in.source.Plan.Format == plan.VoyageBrief {
		return in, exit.Errorf(exit.Usage, "%s is a Voyage brief, which has no steps to run; "+
			"check its criteria with `tenaz check %[1]s`, or run the plan made from it", doc.Name)
	}
	return in, doc.Refuse(in.source.Problems)
}

// begin builds the command that opens an invocation of `tenaz run`. If the PRD or the settings file is gone, as
// after an agent's `git clean`, it uses the copy in the history.
func (p *Project) begin(doc Document, in inputs, stored *report.Run, opts RunOptions) (workflow.Begin, error) {
	begin := workflow.Begin{Amend: opts.Amend, LeaveHub: opts.LeaveHub, Started: workflow.Started{
		Run: workflow.RunID(strings.ToLower(rand.Text()[:12])), PRD: in.source.PRD, Plan: in.source.Plan,
		Settings: in.settings, SettingsFile: in.from, Options: opts.Options,
	}}
	if in.missing != nil {
		if stored.ID == "" || opts.Reset {
			return begin, in.missing
		}
		p.Warn("%s is gone; going on with the plan that the run has stored", doc.Name)
		begin.PRD, begin.Plan = stored.PRD, stored.Plan
	}
	gone := stored.SettingsFile != "" && in.from != stored.SettingsFile && in.from != ConfigFile
	if gone {
		p.Warn("%s is gone; going on with the settings that the run has stored (`tenaz init` writes new ones)", stored.SettingsFile)
		begin.Settings, begin.SettingsFile = stored.Settings, stored.SettingsFile
		// A history in format 1 has no sandbox settings, so Enabled reads as false. Leave the sandbox off
		// only if NoSandbox, which gives the reason for running without one, was recorded too.
		begin.Settings.Sandbox.Enabled = stored.Settings.Sandbox.Enabled || stored.Options.NoSandbox == ""
	}
	begin.Settings = withStepModel(begin.Plan, begin.Settings)
	if opts.Reset && !opts.Amend && stored.ID != "" {
		if err := p.refuseEditsFromTheRun(doc, begin, stored); err != nil {
			return begin, err
		}
	}
	if err := p.refuseChangedRunnerSettings(doc, stored, opts); err != nil {
		return begin, err
	}
	return begin, doc.Refuse(lint.Unrunnable(begin.Plan, begin.Settings))
}

// refuseEditsFromTheRun refuses a reset if the PRD or the settings were changed while the old run was
// working, since an agent may have loosened its own criteria.
func (p *Project) refuseEditsFromTheRun(doc Document, begin workflow.Begin, stored *report.Run) error {
	var changes []string
	if !changedSince(doc.File, stored.WorkedUntil) {
		changes = workflow.Changes(stored.Plan, begin.Plan, stored.Settings, stored.Settings)
	}
	if begin.SettingsFile != "" && !changedSince(filepath.Join(p.Root, begin.SettingsFile), stored.WorkedUntil) {
		changes = append(changes, config.Compare(stored.Settings, begin.Settings)...)
	}
	if len(changes) == 0 {
		return nil
	}
	return exit.Errorf(exit.Refused, "these changes were made while the run was live, so an agent may have made them:\n  %s\n"+
		"Put them back, or if they are yours, add --amend", strings.Join(changes, "\n  "))
}

func changedSince(path string, t time.Time) bool {
	at, err := storage.ChangedAt(resolve(path))
	return err != nil || at.After(t)
}

// refusal adds an exit code and advice to an error with which the engine refused a command.
func refusal(err error, doc Document) error {
	if _, ok := errors.AsType[*workflow.ChangedError](err); ok {
		return exit.Errorf(exit.Refused, "%w\nIf you made these changes, accept them with `tenaz run %s --amend`, or start over with --reset.\n"+
			"If not, an agent did: put the file back", err, doc.Name)
	}
	if _, ok := errors.AsType[*workflow.UsageError](err); ok {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	return err
}
