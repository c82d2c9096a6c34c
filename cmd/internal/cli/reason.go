package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// reasonCommand returns `tenaz reason`. Its subcommands print the same lines as Zurdo, the tool that Tenaz
// replaces, since scripts may parse them.
func (c *cli) reasonCommand() *cobra.Command {
	match := &cobra.Command{Use: "match PRD", Short: "Show the lessons that match each task, and obligations that the PRD does not meet"}
	return group("reason", "Look into the library of lessons",
		c.withPRD(match, 0, c.reasonMatch), c.reasonStatusCommand(), c.reasonClearCommand())
}

func (c *cli) reasonMatch(_ context.Context, p *app.Project, doc app.Document) error {
	source, err := doc.Read()
	if err != nil {
		return err
	}
	if err := doc.Refuse(source.Problems); err != nil {
		return err
	}
	library := p.Library()
	c.screen.Printf("reason: match %s", doc.Name)
	for _, t := range source.Plan.Tasks {
		lessons := lesson.Advice(library, lesson.Declared(t))
		c.screen.Printf("reason: task %s %d lessons", t.ID, len(lessons))
		for _, l := range lessons {
			c.screen.Printf("reason: task %s lesson source=%s %.100s (%s)", t.ID, l.Source, strings.Join(strings.Fields(l.Body), " "), l.Path)
		}
	}
	for _, u := range lesson.Obligations(library, source.Plan) {
		c.screen.Printf("reason: task %s unaddressed-lesson %s wants a criterion that matches %s",
			u.Task.ID, u.Lesson.Path, u.Lesson.Requires.Criterion)
	}
	return nil
}

func (c *cli) reasonStatusCommand() *cobra.Command {
	return c.inProject("status", "Count the lessons, their uses, and each run's diagnoses", func(ctx context.Context, p *app.Project) error {
		library, usage := p.Library(), p.LessonUsage()
		obligations := lo.CountBy(library, func(l lesson.Lesson) bool { return l.Requires != nil })
		uses := lo.SumBy(library, func(l lesson.Lesson) int { return usage[l.Path] })
		commands := lo.CountValues(lo.FlatMap(library, func(l lesson.Lesson, _ int) []string { return l.Match.Commands }))
		c.screen.Printf("reason: library %d lessons", len(library))
		c.screen.Printf("reason: library %d lessons carry an obligation", obligations)
		c.screen.Printf("reason: library %d uses", uses)
		for _, command := range slices.Sorted(maps.Keys(commands)) {
			c.screen.Printf("reason: library match-key %s %d lessons", command, commands[command])
		}

		runs, err := p.List(ctx)
		for _, l := range runs {
			if l.Err == nil {
				c.screen.Printf("reason: %s %d blocks", plan.Slug(l.Run().PRD.Path), l.Run().CountSideCalls(step.Diagnosing, step.PostMortem))
			}
		}
		return err
	})
}

func (c *cli) reasonClearCommand() *cobra.Command {
	var yes bool
	cmd := c.inProject("clear", "Forget how often each lesson was used. No lesson is removed", func(_ context.Context, p *app.Project) error {
		switch {
		case !yes && !c.mayAsk():
			return exit.Errorf(exit.Usage, "pass --yes to forget how often each lesson was used")
		case !yes && !c.confirm("Forget how often each lesson was used?"):
			return nil
		}
		if err := p.ClearLessonUsage(); err != nil {
			return err
		}
		c.screen.Printf("reason: usage counts cleared; the lessons are untouched")
		return nil
	})
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}
