package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/mcp"
)

func (c *cli) mcpCommand() *cobra.Command {
	var runsIn string
	const short = "Serve the code's structure, the lessons and the reports on standard input and output"
	serve := c.inProject("serve", short, func(ctx context.Context, p *app.Project) (err error) {
		home := p
		if runsIn != "" {
			if home, err = app.Find(ctx, runsIn, "", p.Warn); err != nil {
				return err
			}
		}
		return mcp.Serve(ctx, p, home, version())
	})
	serve.Flags().StringVar(&runsIn, "runs-in", "", "take runs and lessons from the checkout around `DIR`")
	return group("mcp", "Give an agent read-only tools, by the Model Context Protocol", serve)
}
