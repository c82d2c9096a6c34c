package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/review"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

type reviewFlags struct {
	signOff      []string
	reject, note string
}

func (c *cli) reviewCommand() *cobra.Command {
	var f reviewFlags
	var reviews []workflow.Review
	cmd := c.withPRD(&cobra.Command{
		Use:   "review PRD",
		Short: "Look through a run's tasks, and sign off or reject those that wait for a person",
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			reviews, err = f.reviews(cmd)
			return err
		},
	}, 0, func(ctx context.Context, p *app.Project, doc app.Document) error {
		if len(reviews) == 0 {
			return c.reviewOnScreen(ctx, p, doc)
		}
		for _, verdict := range reviews {
			if err := c.review(ctx, p, doc, verdict); err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Flags().StringSliceVar(&f.signOff, "sign-off", nil, "accept all that waits of a task, or its Nth item: `TASK[:N]`")
	cmd.Flags().StringVar(&f.reject, "reject", "", "send `TASK` back to the agent at the next run")
	cmd.Flags().StringVar(&f.note, "note", "", "the `TEXT` to record; a rejection's goes to the agent")
	cmd.MarkFlagsMutuallyExclusive("sign-off", "reject")
	return cmd
}

func (f reviewFlags) reviews(cmd *cobra.Command) ([]workflow.Review, error) {
	signature := workflow.Signature{Note: f.note}
	switch given := cmd.Flags().Changed; {
	case given("reject"):
		return []workflow.Review{{Task: plan.TaskID(f.reject), Reject: true, Signature: signature}}, nil
	case len(f.signOff) == 0 && (given("note") || given("sign-off")):
		return nil, exit.Errorf(exit.Usage, "name a task with --sign-off or --reject")
	}
	var reviews []workflow.Review
	for _, name := range f.signOff {
		task, number, numbered := strings.Cut(name, ":")
		item, _ := strconv.Atoi(number)
		if numbered && item < 1 {
			return nil, exit.Errorf(exit.Usage, "--sign-off %s: after the colon comes an item's number, as `tenaz status` shows it", name)
		}
		reviews = append(reviews, workflow.Review{Task: plan.TaskID(task), Item: item, Signature: signature})
	}
	return reviews, nil
}

func (c *cli) review(ctx context.Context, p *app.Project, doc app.Document, verdict workflow.Review) error {
	if err := p.Review(ctx, doc, verdict); err != nil {
		return err
	}
	record, err := p.Peek(ctx, doc)
	if err != nil {
		return err
	}
	switch t := record.Run().Task(verdict.Task); t.Status {
	case workflow.Failed:
		c.screen.Printf("%s is rejected; the next run gives the agent your note", t.ID)
	case workflow.PendingReview:
		c.screen.Printf("%s:%d is signed off; %s left", t.ID, verdict.Item, term.Plural(len(t.ToReview()), "item"))
	default:
		c.screen.Printf("%s is signed off, and has passed", t.ID)
	}
	return nil
}

// reviewOnScreen opens the review UI. Without a terminal, it lists the items that wait for review.
func (c *cli) reviewOnScreen(ctx context.Context, p *app.Project, doc app.Document) error {
	record, err := p.Peek(ctx, doc)
	if err != nil {
		return err
	}
	if c.mayAsk() && c.screen.Terminal() {
		f := p.FollowWithHeldOut(doc)
		if _, err := f.Next(ctx); err != nil || f.Record == nil {
			return cmp.Or(err, errors.New("the run is only just starting; try again"))
		}
		// Warnings are printed after the UI closes, since they would garble it.
		var warnings []string
		p.Warn = func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
		submit := func(r workflow.Review) error { return p.Review(ctx, doc, r) }
		err := review.Run(ctx, review.Session{Follower: f, Colour: c.screen.Colour(), Submit: submit})
		for _, warning := range slices.Compact(warnings) {
			c.screen.Warnf("%s", warning)
		}
		return err
	}
	if record.Run().Count(workflow.PendingReview) == 0 {
		return exit.Errorf(exit.CannotStart, "nothing to review: no task of %s waits for a person", doc.Name)
	}
	for _, t := range record.Run().Tasks {
		for _, item := range t.ToReview() {
			c.screen.Printf("%s:%d\t%s", t.ID, item.Number, item.Text)
		}
	}
	return exit.Errorf(exit.Usage, "there is no terminal to review in; give --sign-off TASK[:N], or --reject TASK --note TEXT")
}
