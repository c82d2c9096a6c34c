package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

func (c *cli) diffCommand() *cobra.Command {
	return takesPRD(&cobra.Command{
		Use:   "diff PRD [TASK]",
		Short: "Print what a run, or one of its tasks, changed",
		RunE: func(cmd *cobra.Command, args []string) error {
			p, doc, err := c.document(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			record, err := p.Load(cmd.Context(), doc)
			if err != nil {
				return err
			}
			spans := []report.Span{record.Run().Span}
			if len(args) > 1 {
				task := record.Run().Task(plan.TaskID(args[1]))
				if task == nil {
					return exit.Errorf(exit.Usage, "the run has no task %q; `tenaz status %s` lists them", args[1], args[0])
				}
				spans = task.Changes()
			}
			if !c.screen.Terminal() {
				return record.WithCause(cmd.Context(), record.Patch(cmd.Context(), c.stdout, spans...), doc)
			}
			// A file's escape sequences belong in a patch, but not on a terminal.
			var patch strings.Builder
			if err := record.MaskedPatch(cmd.Context(), &patch, spans...); err != nil {
				return record.WithCause(cmd.Context(), err, doc)
			}
			c.screen.Patch(patch.String())
			return nil
		},
	}, 1)
}
