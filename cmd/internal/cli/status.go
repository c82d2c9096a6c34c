package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status PRD", Short: "Show where a run stands and what to do next"}
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		record, err := c.load(ctx, p, doc)
		if err == nil {
			c.summary(ctx, record, doc.Name)
		}
		return err
	})
}

// load returns the PRD's run for printing. Only a terminal gets the output of held-out tests.
func (c *cli) load(ctx context.Context, p *app.Project, doc app.Document) (*app.Record, error) {
	record, err := p.Load(ctx, doc)
	if err != nil || !c.screen.Terminal() {
		return record, err
	}
	f := p.FollowWithHeldOut(doc)
	if _, err := f.Next(ctx); err != nil || f.Record == nil {
		return record, err
	}
	return f.Record, nil
}

func (c *cli) summary(ctx context.Context, record *app.Record, name string) {
	standing := term.Standing{Run: record.Run(), Name: name, Live: record.Live, PID: record.PID, Kept: record.Kept(ctx)}
	standing.IgnoredChanged, standing.Backups = record.Backup().Changed(), record.Backup().Dir
	if !record.Live {
		standing.Unchecked = record.Unchecked(ctx)
	}
	c.screen.Summary(standing)
}
