package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

func (c *cli) steerCommand() *cobra.Command {
	var steer workflow.Steer
	cmd := &cobra.Command{Use: "steer PRD TASK", Short: "Give a task's agent a note, restart its attempt, or skip it"}
	cmd.Flags().StringVar(&steer.Note, "note", "", "put `TEXT` in the task's prompts from now on")
	cmd.Flags().BoolVar(&steer.Restart, "restart", false, "end the agent's call and start another, at no cost in attempts")
	cmd.Flags().BoolVar(&steer.Skip, "skip", false, "set the task aside, and block those that depend on it")
	cmd.MarkFlagsMutuallyExclusive("restart", "skip")
	return c.withPRD(cmd, 1, func(ctx context.Context, p *app.Project, doc app.Document) error {
		args, name := cmd.Flags().Args(), term.Word(doc.Name)
		if len(args) < 2 || (strings.TrimSpace(steer.Note) == "" && !steer.Restart && !steer.Skip) {
			return exit.Errorf(exit.Usage, "name a task, and give --note TEXT, --restart or --skip, as in `tenaz steer %s task-a --note 'use the old API'`", name)
		}
		steer.Task = plan.TaskID(args[1])
		if err := p.Steer(ctx, doc, steer); err != nil {
			return err
		}
		record, err := p.Load(ctx, doc)
		if err != nil {
			return err
		}
		retry := "tenaz run " + name + " --retry " + args[1]
		if _, live := p.IsLive(doc); live {
			retry += " --amend"
		}
		switch t := record.Run().Task(steer.Task); {
		case steer.Skip:
			c.screen.Printf("%s is skipped; `%s` brings it back", t.ID, retry)
		case t.Status == workflow.Failed:
			c.screen.Printf("%s has failed, so its agent gets the note at `%s`", t.ID, retry)
		case t.Status == workflow.Pending || t.Status == workflow.Blocked:
			c.screen.Printf("%s has not begun; its first prompt will have any note", t.ID)
		case steer.Restart:
			c.screen.Printf("%s starts its attempt again, from the files as they are", t.ID)
		default:
			c.screen.Printf("the next prompt of %s has the note; add --restart to end the call in hand", t.ID)
		}
		return nil
	})
}

// handOver gives a changed PRD to its live run.
func (c *cli) handOver(ctx context.Context, p *app.Project, doc app.Document, opts app.RunOptions, pid int) error {
	changes, err := p.HandOver(ctx, doc, opts)
	if err != nil {
		return err
	}
	if len(changes)+len(opts.Retry) == 0 {
		c.screen.Printf("nothing has changed, and the live run (pid %d) goes on as it is", pid)
		return nil
	}
	c.screen.Printf("the live run (pid %d) takes this once its steps in hand have ended:", pid)
	for _, change := range changes {
		c.screen.Printf("  %s", change)
	}
	for _, id := range opts.Retry {
		c.screen.Printf("  %s is retried", id)
	}
	return nil
}
