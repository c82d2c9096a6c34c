package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

func (c *cli) diffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff PRD [TASK]", Short: "Print what a run, or one of its tasks, changed"}
	return c.withPRD(cmd, 1, func(ctx context.Context, p *app.Project, doc app.Document) error {
		record, err := p.Load(ctx, doc)
		if err != nil {
			return err
		}
		spans := []report.Span{record.Run().Span}
		if args := cmd.Flags().Args(); len(args) > 1 {
			task := record.Run().Task(plan.TaskID(args[1]))
			if task == nil {
				return exit.Errorf(exit.Usage, "the run has no task %q; `tenaz status %s` lists them", args[1], args[0])
			}
			spans = task.Changes()
		}
		// If the files cannot be listed, the patch fails too, and says why.
		if hidden, _ := record.Concealed(ctx, spans...); len(hidden) > 0 {
			defer c.screen.Warnf("left out, as ignored files or copies of them: %s", term.Few(hidden))
		}
		if !c.screen.Terminal() {
			return record.WithCause(ctx, record.Patch(ctx, c.stdout, spans...), doc)
		}
		// A piped patch is exact, so that it applies. On a terminal, secrets are masked and escape sequences removed.
		var patch strings.Builder
		if err := record.MaskedPatch(ctx, &patch, spans...); err != nil {
			return record.WithCause(ctx, err, doc)
		}
		c.screen.Patch(patch.String())
		return nil
	})
}
