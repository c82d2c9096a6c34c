package cli

import (
	"context"
	"math"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
)

type runFlags struct {
	app.RunOptions
	hub              hubFlags
	retry, only      []string
	maxIterations    int
	maxCost          float64
	maxTime          time.Duration
	dryRun, rawAgent bool
}

func (c *cli) runCommand() *cobra.Command {
	var f runFlags
	cmd := c.withPRD(&cobra.Command{
		Use:   "run PRD",
		Short: "Work through a PRD's tasks, or carry on with them",
		Long: `Work through a PRD's tasks in order. Each is checked first, then given to the
agent, then checked again, until it passes or its attempts are spent.

The first Ctrl-C stops after the attempt in hand; the second stops at once and
costs no attempt. The same command carries on.`,
		PreRunE: f.resolve,
	}, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		if f.dryRun {
			return c.dryRun(ctx, p, doc, f.RunOptions)
		}
		if pid, live := p.IsLive(doc); live && f.Amend && !f.Reset {
			return c.handOver(ctx, p, doc, f.RunOptions, pid)
		}
		return c.run(ctx, p, doc, f)
	})
	flags := cmd.Flags()
	flags.Bool("resume", false, "carry on with the PRD's run (the default)")
	flags.BoolVar(&f.Reset, "reset", false, "archive the run and start a new one")
	flags.BoolVar(&f.Amend, "amend", false, "accept changes to the PRD and to the rules for passing; a live run is handed them")
	flags.StringSliceVar(&f.retry, "retry", nil, "give a failed `TASK` a fresh budget")
	flags.StringVar(&f.Note, "note", "", "with --retry, put `TEXT` in the task's prompts")
	flags.StringSliceVar(&f.only, "only", nil, "work only on `TASK` and its dependencies")
	flags.IntVar(&f.maxIterations, "max-iterations", 0, "stop once the run has made `N` attempts in all (0: no cap)")
	flags.Float64Var(&f.maxCost, "max-cost", 0, "stop once the run has cost `USD` in all (0: no cap)")
	flags.DurationVar(&f.maxTime, "max-time", 0, "stop paying for calls after a `DURATION`, such as 8h or 90m (0: no cap)")
	flags.IntVarP(&f.Jobs, "jobs", "j", 0, "work on up to `N` tasks at once")
	flags.BoolVar(&f.InCheckout, "in-place", false, "work in the checkout itself, one task at a time")
	flags.BoolVar(&f.Remote, "remote", false, "leave the tasks to workers in other processes")
	f.hub.add(cmd)
	flags.BoolVar(&f.NoWait, "no-wait", false, "exit 10 at a usage limit instead of waiting for it to reset")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the order and the first prompts, and run nothing")
	flags.BoolVar(&f.rawAgent, "raw-agent", false, "show the agent's own output instead of a line for each step")
	flags.Bool("skip-model-check", false, "accepted for Zurdo's sake; a run makes no paid probe")
	cmd.MarkFlagsMutuallyExclusive("reset", "resume")
	cmd.MarkFlagsMutuallyExclusive("reset", "retry")
	cmd.MarkFlagsMutuallyExclusive("in-place", "remote")
	return cmd
}

// resolve checks the flags, and completes f.RunOptions from them.
func (f *runFlags) resolve(cmd *cobra.Command, _ []string) error {
	if f.maxIterations < 0 || f.maxCost < 0 || math.IsNaN(f.maxCost) || math.IsInf(f.maxCost, 0) {
		return exit.Errorf(exit.Usage, "--max-iterations and --max-cost take a number of 0 or more; 0 is no cap")
	}
	if f.maxTime < 0 {
		return exit.Errorf(exit.Usage, "--max-time takes a length of time, such as 8h or 90m")
	} else if f.maxTime > 0 {
		f.Deadline = time.Now().Add(f.maxTime).UTC()
	}
	if f.Note != "" && len(f.retry) == 0 {
		return exit.Errorf(exit.Usage, "--note goes with --retry TASK; for a task that has not failed, use `tenaz steer`")
	}
	if cmd.Flags().Changed("jobs") && f.Jobs < 1 {
		return exit.Errorf(exit.Usage, "--jobs takes a number of 1 or more")
	}
	if cmd.Flags().Changed("max-iterations") {
		f.MaxIterations = &f.maxIterations
	}
	if cmd.Flags().Changed("max-cost") {
		f.MaxCostUSD = &f.maxCost
	}
	for _, id := range f.retry {
		f.Retry = append(f.Retry, plan.TaskID(id))
	}
	for _, id := range f.only {
		f.Only = append(f.Only, plan.TaskID(id))
	}
	hub, err := f.hub.resolve()
	f.Bus, f.LeaveHub = hub.URL, f.hub.none
	if hub.URL != "" && hub.Creds != "" {
		f.Creds, err = filepath.Abs(hub.Creds)
	}
	return err
}

func (c *cli) run(ctx context.Context, p *app.Project, doc app.Document, f runFlags) error {
	stops, release := watchSignals()
	defer release()
	f.Logs = logsIn(p.Root)
	record, err := p.Run(ctx, doc, f.RunOptions, c.runProgress(f.rawAgent), stops)
	if err != nil {
		return err
	}
	if c.showsProgress() {
		c.screen.Printf("")
	}
	c.summary(ctx, record, doc.Name)
	return exit.With(exit.For(record.Run()))
}

func (c *cli) dryRun(ctx context.Context, p *app.Project, doc app.Document, opts app.RunOptions) error {
	planned, err := p.DryRun(ctx, doc, opts)
	if err != nil {
		return err
	}
	c.screen.Printf("%s would be taken up, in this order:", term.Plural(len(planned), "task"))
	for i, t := range planned {
		c.screen.Printf("%3d. %s: %s (%s)", i+1, t.TaskID, t.Task.Title, t.Model)
	}
	for _, t := range planned {
		c.screen.Printf("\n─── prompt for %s, unless it passes at pre-flight ───\n\n%s", t.TaskID, t.Prompt)
	}
	return nil
}
