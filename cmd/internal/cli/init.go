package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/doctor"
	"github.com/tenaz/tenaz/cmd/internal/skills"
)

func (c *cli) initCommand() *cobra.Command {
	var force, checkModels bool
	const short = "Write commented settings, carrying over Zurdo's, and install the skills"
	cmd := c.inProject("init", short, func(ctx context.Context, p *app.Project) error {
		done, err := p.Init(force)
		if err != nil {
			return err
		}
		c.printInitialized(done)
		if err := c.installSkills(p, skillTargets{}, skills.All()); err != nil {
			return err
		}
		if !c.quiet {
			c.screen.Printf("Next: draft a PRD with `tenaz plan \"GOAL\"` or write one, and start it with `tenaz run prd.md`.")
		}
		if checkModels {
			return c.printFindings(doctor.Models(ctx, p), asText)
		}
		return nil
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace existing settings, keeping a backup")
	cmd.Flags().Bool("sync", false, "refresh the skills and .gitignore, and leave the settings alone (the default)")
	cmd.Flags().BoolVar(&checkModels, "check-models", false, "make one small paid call to each model")
	cmd.MarkFlagsMutuallyExclusive("force", "sync")
	return cmd
}

func (c *cli) printInitialized(done app.Initialized) {
	for _, key := range done.Dropped {
		c.screen.Warnf("%s: %s was not carried over; Tenaz has no use for it", app.ZurdoFile, key)
	}
	if done.NoAgent {
		c.screen.Warnf("no agent's CLI was found on PATH; install claude, or another and name it in roles.executor.provider, which is %q for now",
			done.Executor)
	}
	switch {
	case c.quiet:
		return
	case done.Kept:
		c.screen.Printf("Kept %s as it is; --force replaces it.", app.ConfigFile)
	case done.FromZurdo:
		c.screen.Printf("Wrote %s with the values of %s.", app.ConfigFile, app.ZurdoFile)
	case done.NoAgent:
		c.screen.Printf("Wrote %s.", app.ConfigFile)
	default:
		c.screen.Printf("Wrote %s, with %s as the agent.", app.ConfigFile, done.Executor)
	}
	if done.Backup != "" {
		c.screen.Printf("The settings that were there are in %s.", done.Backup)
	}
}
