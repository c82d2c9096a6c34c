package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
)

// group is a command that only holds others.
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

// takesPRD makes a command want a PRD, and at most extra arguments after it.
func takesPRD(cmd *cobra.Command, extra int) *cobra.Command {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the PRD, as in `" + cmd.CommandPath() + " prd.md`")
		}
		if len(args) > 1+extra {
			return fmt.Errorf("%q is one argument too many", args[1+extra])
		}
		return nil
	}
	cmd.ValidArgsFunction = completePRD
	return cmd
}

// mayTakePRD is takesPRD for a command that also works without one.
func mayTakePRD(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), completePRD
	return cmd
}

var completePRD = cobra.FixedCompletions([]string{"md"}, cobra.ShellCompDirectiveFilterFileExt)

// runsChecks completes a command that runs a document's checks outside a run,
// until the first signal to stop, and answers in text or JSON.
func (c *cli) runsChecks(run func(context.Context, *app.Project, app.Document, format) error, cmd *cobra.Command) *cobra.Command {
	var as format
	formatFlag(cmd, &as, asText, asJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilStopped(cmd)
		defer stop()
		p, doc, err := c.document(ctx, args[0])
		if err != nil {
			return err
		}
		return run(ctx, p, doc, as)
	}
	return takesPRD(cmd, 0)
}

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

// record loads a PRD's run.
func (c *cli) record(ctx context.Context, name string) (*app.Record, error) {
	p, doc, err := c.document(ctx, name)
	if err != nil {
		return nil, err
	}
	return p.Load(ctx, doc)
}
