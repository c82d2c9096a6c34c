package cli

import (
	"context"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/report"
)

func (c *cli) exportCommand() *cobra.Command {
	var opts app.ExportOptions
	cmd := &cobra.Command{
		Use:   "export PRD",
		Short: "Turn the passed tasks into one commit each, as patches or on a new branch",
		Long: `Print the passed tasks as a patch series for "git am", or write them to a new
branch, from the commit at which the run began. No existing branch, HEAD, index
or file is changed, and nothing is pushed.`,
	}
	cmd.Flags().StringVar(&opts.Branch, "branch", "", "write the commits to a new branch called `NAME`")
	cmd.Flags().BoolVar(&opts.WithFindings, "with-findings", false, "include tasks that have an open finding, marked so")
	cmd.Flags().BoolVar(&opts.WithMine, "with-mine", false, "include your own changes to a file where a task builds on them")
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		if cmd.Flags().Changed("branch") && opts.Branch == "" {
			return exit.Errorf(exit.Usage, "--branch takes the name of a new branch")
		}
		return c.export(ctx, p, doc, opts)
	})
}

func (c *cli) export(ctx context.Context, p *app.Project, doc app.Document, opts app.ExportOptions) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	run, out, err := p.Export(ctx, doc, opts, c.stdout, term.Silent(nil))
	if err != nil {
		return err
	}
	if unpassed := lo.Reject(run.Tasks, func(t *report.Task, _ int) bool { return t.Status.Green() }); len(unpassed) > 0 {
		c.screen.Warnf("left out, since they have not passed: %s", term.Few(report.IDs(unpassed)))
	}
	if len(out.Split) > 0 {
		c.screen.Warnf("the rework of %s has a commit of its own, since it could not be checked in any other place", term.Few(out.Split))
	}
	if len(out.LeftOut) > 0 {
		verdict := "the checks cannot run outside your checkout, so the commits may depend on them"
		if out.Checked {
			verdict = "the last commit was checked again without them"
		}
		c.screen.Warnf("left out, although the run's checks saw them: %s; %s", term.Few(out.LeftOut), verdict)
	} else if out.Unverified && !out.Checked && len(out.Red) == 0 {
		c.screen.Warnf("the tasks were not checked together, and cannot be outside your checkout; `tenaz run %s` does it", term.Word(doc.Name))
	}
	if out.HeadMoved {
		c.screen.Warnf("the commits start where the run began, and HEAD has moved since; rebase them if they need your later commits")
	}
	if opts.Branch != "" {
		c.screen.Printf("%s on %s:", term.Plural(len(out.Commits), "commit"), term.Word(opts.Branch))
		for _, commit := range out.Commits {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			c.screen.Printf("  %s", subject)
		}
	}
	switch {
	case len(out.Red) > 0 && len(out.LeftOut) > 0:
		return exit.Errorf(exit.Red, "without what is left out, the last commit is red: %s; commit what it needs on top", strings.Join(out.Red, ", "))
	case len(out.Red) > 0:
		return exit.Errorf(exit.Red, "the last commit is red: %s; `tenaz run %s` shows why", strings.Join(out.Red, ", "), term.Word(doc.Name))
	case opts.Branch != "":
		c.screen.Printf("\nNext: switch this checkout to it, leaving your files as they are, with\n        git symbolic-ref HEAD %s && git reset --quiet",
			term.Word("refs/heads/"+opts.Branch))
		// The advice pushes first, because gh does not offer to push when its input is a pipe.
		c.screen.Printf("      then open a pull request with\n        git push -u origin %s\n        tenaz report %s --format pr | gh pr create --fill --body-file -",
			term.Word(opts.Branch), term.Word(doc.Name))
	}
	return nil
}
