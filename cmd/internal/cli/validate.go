package cli

import (
	"cmp"
	"context"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type validation struct {
	OK       bool      `json:"ok"`
	Errors   []problem `json:"errors"`
	Warnings []problem `json:"warnings"`
	Revision *revision `json:"revision"`
}

type revision struct {
	Commit   step.Commit `json:"commit"`
	Baseline string      `json:"baseline"`
}

type problem struct {
	Family  plan.Family  `json:"family"`
	Line    int          `json:"line"`
	Task    *plan.TaskID `json:"task_id"`
	Message string       `json:"message"`
}

func problemsOf(found []plan.Problem) []problem {
	return lo.Map(found, func(p plan.Problem, _ int) problem {
		return problem{p.Family, p.Line, lo.EmptyableToPtr(p.Task), p.Message}
	})
}

func (c *cli) validateCommand() *cobra.Command {
	var opts app.ValidateOptions
	cmd := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a PRD's grammar, dependencies and criteria, and run nothing",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("at") && opts.At == "" {
				return exit.Errorf(exit.Usage, "--at is empty; give a branch, a tag or a commit's id")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.Strict, "strict", false, "make errors of the lints that mark a criterion as worthless")
	flags.BoolVar(&opts.AuthoringState, "authoring-state", false, "judge the PRD as first committed, against the tree before that commit")
	flags.StringVar(&opts.At, "at", "", "judge the PRD as `REV` has it, against the tree before that commit")
	as := formatFlag(cmd, asText, asJSON)
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		v, err := p.Validate(ctx, doc, opts)
		if err != nil {
			return err
		}
		verdict := exit.With(exit.Of(doc.Refuse(v.Errors)))
		if *as != asJSON {
			c.showValidation(doc, v)
			return verdict
		}
		result := validation{OK: verdict == nil, Errors: problemsOf(v.Errors), Warnings: problemsOf(v.Warnings)}
		if v.Version != nil {
			result.Revision = &revision{v.Version.Commit, v.Version.Baseline}
		}
		return cmp.Or(answer(c.stdout, "validate", result), verdict)
	})
}

func (c *cli) showValidation(doc app.Document, v app.Validation) {
	if v.Version != nil && !c.quiet {
		c.screen.Printf("Judging %s as of %.12s, against the tree before that commit", v.Version.Path, v.Version.Commit)
	}
	for _, w := range v.Warnings {
		c.screen.Errorf("%s", doc.Finding("warning", w))
	}
	for _, e := range v.Errors {
		if lint.Strict(e.Family) {
			c.screen.Errorf("%s", doc.Finding("error", e))
		} else {
			c.screen.Errorf("%s", doc.Describe(e))
		}
	}
	if len(v.Errors) > 0 || c.quiet {
		return
	}
	counts := term.Plural(v.Tasks, "task")
	if len(v.Warnings) > 0 {
		counts += ", " + term.Plural(len(v.Warnings), "warning")
	}
	c.screen.Printf("%s is valid: %s", doc.Name, counts)
}
