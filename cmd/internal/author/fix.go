package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// patience is how many rounds in a row may fail to improve a PRD.
const patience = 3

var (
	// ErrNoProgress ends a fix whose revisions have stopped getting better.
	ErrNoProgress = errors.New("the analyzer did not improve the PRD")
	// ErrUnreadable ends a fix whose revision is no PRD.
	ErrUnreadable = errors.New("the analyzer sent back a PRD that cannot be read")
)

// Round is one revision. It was taken unless Refused says why not.
type Round struct {
	Number  int
	Refused string
	Analysis
}

// Fix has the model revise a PRD until nothing is found or the rounds are
// spent. Each round is told as it ends, so a taken one outlives a later error.
func (a *Analyst) Fix(ctx context.Context, best Analysis, rounds int, tell func(Round) error) error {
	original, refused, fruitless := best.Plan, "", 0
	for n := 1; n <= rounds && len(best.findings()) > 0; n++ {
		text, usage, err := a.Model.Revise(ctx, plan.Text(best.Source), best.findings(), refused)
		if a.count(usage); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the analyzer did not answer: %w", err))
		}
		revised, problems := plan.Parse([]byte(text))
		if len(problems) > 0 {
			return fmt.Errorf("%w: line %d: %s", ErrUnreadable, problems[0].Line, problems[0].Message)
		}
		round := Round{Number: n, Refused: dropped(original, revised)}
		if round.Refused == "" {
			if round.Analysis, err = a.analyze(ctx, []byte(text), revised, best); err != nil {
				return err
			}
			round.Refused = noBetter(round.Analysis, best)
		}
		if err := tell(round); err != nil {
			return err
		}
		if refused = round.Refused; refused == "" {
			best, fruitless = round.Analysis, 0
		} else if fruitless++; fruitless == patience || fruitless == rounds {
			return fmt.Errorf("%w in %d rounds; mend what is left by hand", ErrNoProgress, fruitless)
		}
	}
	return nil
}

// noBetter ranks by warnings before critiques, since a model can always find
// something more to say.
func noBetter(revised, best Analysis) string {
	switch order := cmp.Or(len(revised.Warnings)-len(best.Warnings), revised.Critiques()-best.Critiques()); {
	case order < 0 && (revised.Unanswered() == nil || len(revised.Warnings) < len(best.Warnings)):
		return ""
	case order < 0:
		return fmt.Sprintf("it could not be examined (%v)", revised.Unanswered())
	}
	return fmt.Sprintf("it has %d findings, against %d before", len(revised.findings()), len(best.findings()))
}

// dropped says what a revision has lost that would let worse work pass, if anything.
func dropped(original, revised plan.Plan) string {
	tasks := map[plan.TaskID]plan.Task{}
	for _, t := range revised.Tasks {
		tasks[t.ID] = t
	}
	for _, was := range original.Tasks {
		now, kept := tasks[was.ID]
		if !kept {
			return fmt.Sprintf("it drops %s", was.ID)
		}
		left := slices.Clone(now.Criteria)
		for _, c := range was.Criteria {
			i := slices.IndexFunc(left, func(other plan.Criterion) bool { return keeps(other, c) })
			if i < 0 {
				return fmt.Sprintf("it drops or weakens the criterion %q of %s", c.Text, was.ID)
			}
			left = slices.Delete(left, i, i+1)
		}
		for _, r := range was.Requirements {
			if !slices.ContainsFunc(now.Requirements, func(other plan.Requirement) bool { return other.ID == r.ID }) {
				return fmt.Sprintf("it drops the requirement %s of %s", r.ID, was.ID)
			}
		}
		for _, glob := range was.Frozen {
			if !slices.Contains(now.Frozen, glob) {
				return fmt.Sprintf("it unfreezes %s in %s", glob, was.ID)
			}
		}
	}
	return ""
}

// keeps reports whether a criterion is another with its hints mended, or its words.
func keeps(now, was plan.Criterion) bool {
	automated := func(c plan.Criterion) bool {
		return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind != plan.Manual })
	}
	sameHints := slices.EqualFunc(now.Hints, was.Hints, func(a, b plan.Hint) bool { return a.Text == b.Text })
	return sameHints && automated(was) || now.Text == was.Text && (automated(now) || !automated(was)) && (now.Manual() || !was.Manual())
}
