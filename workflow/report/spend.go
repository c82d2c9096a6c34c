package report

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/step"
)

// Spend is the total usage of some calls. A figure is nil if no call reported it, and partial if only
// some did.
type Spend struct {
	TokensIn      *int64   `json:"tokens_in"`
	TokensOut     *int64   `json:"tokens_out"`
	CostUSD       *float64 `json:"cost_usd_est"`
	Partial       bool     `json:"partial"`
	TokensPartial bool     `json:"tokens_partial"`
}

// Spent converts one call's usage to a Spend.
func Spent(u step.Usage) Spend {
	return Spend{TokensIn: u.TokensIn, TokensOut: u.TokensOut, CostUSD: u.CostUSD}
}

func spendOf(calls []Call) Spend {
	if len(calls) == 0 {
		return Spend{TokensIn: new(int64), TokensOut: new(int64), CostUSD: new(float64)}
	}
	s := Spent(usageOf(calls))
	for _, c := range calls {
		s.Partial = s.Partial || c.Usage.CostUSD == nil
		s.TokensPartial = s.TokensPartial || c.Usage.TokensIn == nil
	}
	return s
}

func usageOf(calls []Call) step.Usage {
	var total step.Usage
	for _, c := range calls {
		total = total.Plus(c.Usage)
	}
	return total
}

// Spend returns what the task's agents have used.
func (t *Task) Spend() Spend { return spendOf(t.calls()) }

// Spend returns what the whole run has used.
func (r *Run) Spend() Spend { return spendOf(append(r.calls(), r.sideCalls()...)) }

func (t *Task) calls() []Call {
	calls := lo.FlatMap(t.Attempts, func(a *Attempt, _ int) []Call { return a.Calls })
	if t.calling != nil {
		calls = append(calls, *t.calling)
	}
	return calls
}

func (r *Run) calls() []Call {
	return lo.Flatten(each(slices.Concat(r.Tasks, r.dropped), (*Task).calls))
}

// Cost formats the estimated cost.
func (s Spend) Cost() string {
	if s.CostUSD == nil {
		return "unknown"
	}
	digits := 2
	if *s.CostUSD > 0 && *s.CostUSD < 0.1 {
		digits = 4
	}
	return fmt.Sprintf("%s$%.*f", atLeast(s.Partial), digits, *s.CostUSD)
}

// Tokens formats the token counts.
func (s Spend) Tokens() string {
	if s.TokensIn == nil || s.TokensOut == nil {
		return "unknown"
	}
	return fmt.Sprintf("%s%d in, %d out", atLeast(s.TokensPartial), *s.TokensIn, *s.TokensOut)
}

func atLeast(partial bool) string {
	if partial {
		return "at least "
	}
	return ""
}
