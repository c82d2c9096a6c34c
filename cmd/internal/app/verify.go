package app

import (
	"context"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Verify checks again the tasks that have passed or failed, and returns the recorded run along with the
// new results. It calls no agent and records nothing.
func (p *Project) Verify(ctx context.Context, doc Document, w CheckWatcher) (*report.Run, workflow.Verification, error) {
	record, err := p.Load(ctx, doc)
	if err != nil {
		return nil, workflow.Verification{}, err
	}
	// Take the checkout's lock: checks would interfere with a live run's agent, and it with them.
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return nil, workflow.Verification{}, err
	}
	defer release()

	run := record.Run()
	// Take the sandbox and in-place settings as they are now, so that the checks run as they would on a resume.
	settings := run.Settings
	if now, _, err := p.Settings(); err == nil {
		settings.Sandbox, settings.Defaults.InPlace = now.Sandbox, now.Defaults.InPlace
	}
	inPlace, err := s.whyInPlace(ctx, workflow.Started{Plan: run.Plan, Settings: settings}, run.Options.InPlace == workflow.InPlaceFlag)
	if err != nil {
		return nil, workflow.Verification{}, err
	}
	if run.Ended != nil && run.Ended.Outcome.Final() {
		defer p.removeWorkspaces(record)
	}
	executor := s.executor(withHeaders{w, run})
	v, err := run.State().Verify(inPlace, settings.Sandbox, func(s step.Step) (step.Result, error) {
		result, err := executor.Execute(ctx, s)
		if result.Interrupted {
			err = context.Canceled
		}
		return result, err
	})
	return run, v, err
}

// withHeaders names each task before the first of its checks.
type withHeaders struct {
	CheckWatcher
	run *report.Run
}

func (w withHeaders) Checked(h step.Header, c step.Check) {
	if t := w.run.Task(h.TaskID); t != nil {
		w.Header(t)
	}
	w.CheckWatcher.Checked(h, c)
}
