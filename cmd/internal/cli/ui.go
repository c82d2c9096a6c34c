package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/web"
)

func (c *cli) uiCommand() *cobra.Command {
	var address string
	cmd := mayTakePRD(&cobra.Command{
		Use:   "ui [PRD]",
		Short: "Serve a live, read-only dashboard on this machine",
		Long:  "Serve a live, read-only dashboard on this machine. Without a PRD it shows\nevery run of the checkout.",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			var (
				p   *app.Project
				doc app.Document
				err error
			)
			if len(args) == 0 {
				p, err = c.project(ctx)
			} else {
				p, doc, err = c.document(ctx, args[0])
			}
			if err != nil {
				return err
			}
			if _, err := os.Stat(doc.File); len(args) > 0 && err != nil {
				c.screen.Warnf("there is no file %s; if it has no run either, the page waits for one", doc.Name)
			}
			server, err := web.Listen(address, p, doc)
			if err != nil {
				return err
			}
			c.screen.Printf("%s", server.Link())
			c.screen.Errorf("Open that link to see the dashboard. Ctrl-C stops it, and leaves any run alone.")
			return server.Serve(ctx)
		},
	})
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "listen on the loopback address `ADDR`; port 0 is any free one")
	return cmd
}
