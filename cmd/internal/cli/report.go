package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/web"
)

func (c *cli) reportCommand() *cobra.Command {
	var as format
	cmd := takesPRD(&cobra.Command{
		Use:   "report PRD",
		Short: "Print a run's report",
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := c.record(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case as == asMarkdown:
				return record.Run().WriteMarkdown(c.stdout, time.Now())
			case as == asJUnit:
				return record.Run().WriteJUnit(c.stdout)
			case as == asHTML:
				return web.WriteReport(cmd.Context(), c.stdout, record, time.Now())
			}
			return record.Run().WriteJSON(c.stdout, time.Now())
		},
	}, 0)
	formatFlag(cmd, &as, asJSON, asMarkdown, asJUnit, asHTML)
	return cmd
}
