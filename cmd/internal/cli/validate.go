package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
)

type validation struct {
	OK       bool      `json:"ok"`
	Errors   []problem `json:"errors"`
	Warnings []problem `json:"warnings"`
	Revision *struct{} `json:"revision"`
}

type problem struct {
	Family  plan.Family  `json:"family"`
	Line    int          `json:"line"`
	Task    *plan.TaskID `json:"task_id"`
	Message string       `json:"message"`
}

func problemsOf(found []plan.Problem) []problem {
	problems := []problem{}
	for _, p := range found {
		out := problem{Family: p.Family, Line: p.Line, Message: p.Message}
		if p.Task != "" {
			out.Task = &p.Task
		}
		problems = append(problems, out)
	}
	return problems
}

func (c *cli) validateCommand() *cobra.Command {
	var as format
	cmd := takesPRD(&cobra.Command{
		Use:   "validate FILE",
		Short: "Check a PRD's grammar and dependencies, and run nothing",
		RunE: func(cmd *cobra.Command, args []string) error {
			p, doc, err := c.document(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			settings, _, err := p.Settings()
			if err != nil {
				return err
			}
			source, err := doc.Read()
			if err != nil {
				return err
			}
			errs := slices.Concat(source.Problems, app.Efforts(source.Plan, settings))
			slices.SortStableFunc(errs, func(a, b plan.Problem) int { return a.Line - b.Line })
			if as == asJSON {
				result := validation{OK: len(errs) == 0, Errors: problemsOf(errs), Warnings: []problem{}}
				return cmp.Or(answer(c.stdout, "validate", result), exit.With(exit.Of(doc.Refuse(errs))))
			}
			if len(errs) == 0 && !c.quiet {
				c.screen.Printf("%s is valid: %s", doc.Name, term.Plural(len(source.Plan.Tasks), "task"))
			}
			return doc.Refuse(errs)
		},
	}, 0)
	formatFlag(cmd, &as, asText, asJSON)
	return cmd
}
