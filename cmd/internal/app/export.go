package app

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/export"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// ExportOptions are the flags of the export command.
type ExportOptions struct {
	// Branch is the new branch to write. Without one, the commits are written as patches.
	Branch                 string
	WithFindings, WithMine bool
}

// Export writes the PRD's passed tasks as commits: to a new branch, or as patches to w.
func (p *Project) Export(ctx context.Context, doc Document, opts ExportOptions, w io.Writer, progress step.Progress) (*report.Run, export.Export, error) {
	if _, err := p.Peek(ctx, doc); err != nil {
		return nil, export.Export{}, err
	}
	s, release, err := p.openAlone(ctx, doc)
	if err != nil {
		return nil, export.Export{}, err
	}
	defer release()
	history, record, err := s.load(ctx, doc)
	if err != nil {
		return nil, export.Export{}, err
	}
	run := record.Run()
	if s.repo.ObjectsDir() == "" {
		return nil, export.Export{}, exit.Errorf(exit.Refused, "%s is not a git repository; `tenaz diff %s` prints the change as one patch", p.Root, doc.Name)
	}
	if opts.Branch != "" {
		if err := s.repo.CheckNewBranch(ctx, opts.Branch); err != nil {
			return nil, export.Export{}, &exit.Error{Code: exit.Usage, Err: err}
		}
	}
	if run.Ended != nil && run.Ended.Outcome.Final() {
		defer p.removeWorkspaces(record)
	}

	x := export.Exporter{Run: run, Repo: s.repo, Rules: record.Rules(), WithFindings: opts.WithFindings, WithMine: opts.WithMine}
	if why, err := activities.WhyInPlace(ctx, s.Checkout, s.repo, run.Plan, run.Settings, 1); err == nil && why == "" {
		x.Check = checkOn(ctx, s.executor(progress), run)
	}
	out, err := x.Export(ctx)
	switch {
	case err != nil:
	case opts.Branch == "":
		err = s.repo.WriteMailbox(ctx, w, out.Series)
	default:
		_, err = s.repo.WriteBranch(ctx, out.Series, opts.Branch)
	}
	if err == nil && out.Checked && len(out.Red) == 0 && run.AllGreen() {
		_, err = workflow.SubmitOffline(ctx, run.State(), history, workflow.Export{Tree: out.Tip()}, time.Now())
	}
	return run, out, record.WithCause(ctx, err, doc)
}

// checkOn returns a function that checks the given tasks on a tree. It lists the hints that did not pass
// cleanly, and the failed checks of the completion gate.
func checkOn(ctx context.Context, executor *activities.Executor, run *report.Run) func(step.Tree, []plan.TaskID) ([]string, error) {
	return func(tree step.Tree, ids []plan.TaskID) (red []string, err error) {
		result, err := executor.Execute(ctx, run.State().CheckOn(tree, ids))
		if err != nil {
			return nil, err
		} else if result.Interrupted {
			return nil, context.Canceled
		}
		for _, unmet := range result.Completed.Unmet {
			red = append(red, fmt.Sprintf("%s [%s]", unmet.Task, unmet.Check.Hint))
		}
		for _, c := range step.Red(result.Completed.GateChecks()) {
			red = append(red, fmt.Sprintf("the completion gate [%s]", c.Hint))
		}
		return red, nil
	}
}
