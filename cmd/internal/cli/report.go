package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/web"
)

func (c *cli) reportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "report PRD", Short: "Print a run's report"}
	as := formatFlag(cmd, asJSON, asMarkdown, asJUnit, asHTML, asPullRequest)
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		record, err := c.load(ctx, p, doc)
		switch {
		case err != nil:
			return err
		case *as == asMarkdown:
			return record.Run().WriteMarkdown(c.stdout, time.Now())
		case *as == asJUnit:
			return record.Run().WriteJUnit(c.stdout)
		case *as == asPullRequest:
			return record.Run().WritePullRequest(c.stdout)
		case *as == asHTML:
			return web.WriteReport(ctx, c.stdout, record, p.Activity(doc.Path), time.Now())
		}
		return record.Run().WriteJSON(c.stdout, time.Now())
	})
}
