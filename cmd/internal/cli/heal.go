package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/author"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

func (c *cli) healCommand() *cobra.Command {
	return c.withPRD(&cobra.Command{
		Use:   "heal PRD",
		Short: "Propose new aims for the grep hints that a run left red",
		Long: `Ask the analyzer where each red grep or no-grep hint should aim, and try the
answer against the tree. On a terminal you accept each; otherwise they are
written to a copy of the PRD.`,
	}, 0, c.heal)
}

func (c *cli) heal(ctx context.Context, p *app.Project, doc app.Document) error {
	ctx, stop := untilStopped(ctx)
	var heals []plan.Heal
	err := p.ProposeHeals(ctx, doc, &term.Progress{Screen: c.screen, Agent: term.AgentQuiet}, func(proposed workflow.Proposed) {
		c.screen.Proposal(proposed)
		if proposed.Refused == "" {
			heals = append(heals, proposed.Heal)
		}
	})
	stop() // stop catching signals, so that Ctrl-C at a question ends the command
	if err != nil {
		return err
	}
	return c.offerHeals(doc, heals)
}

func (c *cli) offerHeals(doc app.Document, heals []plan.Heal) error {
	name := term.Word(doc.Name)
	if len(heals) == 0 {
		c.screen.Printf("\nNo proposal held up. Mend the hint by hand, and run with --amend.")
		return exit.With(exit.Red)
	}
	if !c.mayAsk() {
		if err := c.setProposalAside(doc); err != nil {
			return err
		}
		if err := author.Heal(doc.File, author.Proposed(doc.File), heals); err != nil {
			return err
		}
		c.screen.Printf("\nTo accept: mv %s %s && tenaz run %[2]s", term.Word(author.Proposed(doc.Name)), name)
		return nil
	}

	var accepted []plan.Heal
	for _, heal := range heals {
		if c.confirm(fmt.Sprintf("\nIn %s, change [%s] to [%s]?", heal.Task, heal.Old, heal.New.Text)) {
			accepted = append(accepted, heal)
		}
	}
	if len(accepted) == 0 {
		c.screen.Printf("%s is unchanged.", doc.Name)
		return nil
	}
	if err := author.Heal(doc.File, doc.File, accepted); err != nil {
		return err
	}
	c.screen.Printf("Changed %s in %s. Carry on with `tenaz run %s`.", term.Plural(len(accepted), "hint"), doc.Name, name)
	return nil
}
