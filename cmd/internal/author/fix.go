package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// patience is how many rounds in a row may fail to improve a PRD.
const patience = 3

var (
	// ErrNoProgress means that the revisions have stopped getting better.
	ErrNoProgress = errors.New("the analyzer did not improve the PRD")
	// ErrUnreadable means that a revision does not parse as a PRD.
	ErrUnreadable = errors.New("the analyzer sent back a PRD that cannot be read")
)

// Round is one revision of a PRD by the model. It was accepted unless Refused gives a reason.
type Round struct {
	Number  int
	Refused string
	Analysis
}

// Fix has the model revise a PRD until there are no findings or no rounds left. It calls tell after
// each round, so that an accepted revision is saved even if a later round fails.
func (a *Analyst) Fix(ctx context.Context, best Analysis, rounds int, tell func(Round) error) error {
	original, refused, fruitless := best.Plan, "", 0
	for n := 1; n <= rounds && len(best.findings()) > 0; n++ {
		revision, usage, err := a.Model.Revise(ctx, text.Decode(best.Source), best.findings(), refused)
		a.count(usage)
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the analyzer did not answer: %w", err))
		}
		revised, problems := plan.Parse([]byte(revision))
		if len(problems) > 0 {
			return fmt.Errorf("%w: line %d: %s", ErrUnreadable, problems[0].Line, problems[0].Message)
		}
		round := Round{Number: n, Refused: dropped(original, revised)}
		if round.Refused == "" {
			if round.Analysis, err = a.analyze(ctx, []byte(revision), revised, best); err != nil {
				return err
			}
			round.Refused = cmp.Or(newlyStrict(round.Analysis, best), lostHint(best, revised), noBetter(round.Analysis, best))
		}
		if err := tell(round); err != nil {
			return err
		}
		refused = round.Refused
		if refused == "" {
			best, fruitless = round.Analysis, 0
			continue
		}
		fruitless++
		if fruitless == patience || fruitless == rounds {
			return fmt.Errorf("%w in %d rounds; mend what is left by hand", ErrNoProgress, fruitless)
		}
	}
	return nil
}
