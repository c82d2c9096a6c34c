package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
)

// group makes a command that only has subcommands.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// inProject makes a command that takes no argument and works in the checkout.
func (c *cli) inProject(name, short string, run func(context.Context, *app.Project) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return run(cmd.Context(), p)
		},
	}
}

// withPRD sets cmd up to take a PRD and at most extra more arguments, and to call run with that PRD.
func (c *cli) withPRD(cmd *cobra.Command, extra int, run func(context.Context, *app.Project, app.Document) error) *cobra.Command {
	cmd.ValidArgsFunction = completePRD
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the PRD, as in `" + cmd.CommandPath() + " prd.md`")
		}
		if len(args) > 1+extra {
			return fmt.Errorf("%q is one argument too many", args[1+extra])
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, doc, err := c.document(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return run(cmd.Context(), p, doc)
	}
	return cmd
}

// withChecks is withPRD for a command that runs a PRD's checks outside a run. It adds --format, which
// accepts text, JSON and the formats in more, and it cancels the context on a stop signal.
func (c *cli) withChecks(cmd *cobra.Command, run func(context.Context, *app.Project, app.Document, format) error, more ...format) *cobra.Command {
	as := formatFlag(cmd, append([]format{asText, asJSON}, more...)...)
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		ctx, stop := untilStopped(ctx)
		defer stop()
		return run(ctx, p, doc, *as)
	})
}

// mayTakePRD gives a command one optional argument, which is a PRD.
func mayTakePRD(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), completePRD
	return cmd
}

var completePRD = cobra.FixedCompletions([]string{"md"}, cobra.ShellCompDirectiveFilterFileExt)

func (c *cli) project(ctx context.Context) (*app.Project, error) {
	return app.Find(ctx, c.repoRoot, "", c.screen.Warnf)
}

// document finds a PRD and the project that it belongs to.
func (c *cli) document(ctx context.Context, name string) (*app.Project, app.Document, error) {
	p, err := app.Find(ctx, c.repoRoot, name, c.screen.Warnf)
	if err != nil {
		return nil, app.Document{}, err
	}
	doc, err := p.Locate(name)
	return p, doc, err
}
