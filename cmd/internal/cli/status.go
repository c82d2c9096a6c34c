package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) statusCommand() *cobra.Command {
	return takesPRD(&cobra.Command{
		Use:   "status PRD",
		Short: "Show where a run stands and what to do next",
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := c.record(cmd.Context(), args[0])
			if err == nil {
				c.summary(cmd.Context(), record, args[0])
			}
			return err
		},
	}, 0)
}

func (c *cli) summary(ctx context.Context, record *app.Record, name string) {
	standing := term.Standing{Run: record.Run(), Name: name, Live: record.Live, PID: record.PID, Kept: record.Kept(ctx)}
	if !record.Live {
		standing.Unchecked = record.Unchecked(ctx)
	}
	c.screen.Summary(standing)
}
