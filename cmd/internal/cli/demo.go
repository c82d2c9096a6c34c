package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/demo"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a whole run, with a scripted stand-in for the agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := demo.Create(cmd.Context())
			if err != nil {
				return err
			}
			c.screen.Printf("This is a real run on a small Go project. Only the agent is a stand-in:\na shell script, " +
				"so no account is needed and nothing is spent.\n")
			c.repoRoot = dir
			p, doc, err := c.document(cmd.Context(), filepath.Join(dir, demo.PRD))
			if err != nil {
				return err
			}
			doc.Name = demo.PRD
			err = c.run(cmd.Context(), p, doc, runFlags{})
			if err == nil {
				c.screen.Printf("\n$ tenaz export %s --branch invoice", demo.PRD)
				err = c.export(cmd.Context(), p, doc, app.ExportOptions{Branch: "invoice"})
			}
			c.screen.Printf("\nThe repository is yours to explore, and those commands work from inside it:\n  cd %s", term.Word(dir))
			return err
		},
	}
}
