package report

import "github.com/tenaz/tenaz/workflow/step"

// Spend adds up calls. A figure is nil when no call reported it, and partial
// when some did not.
type Spend struct {
	TokensIn      *int64   `json:"tokens_in"`
	TokensOut     *int64   `json:"tokens_out"`
	CostUSD       *float64 `json:"cost_usd_est"`
	Partial       bool     `json:"partial"`
	TokensPartial bool     `json:"tokens_partial"`
}

func spendOf(calls []Call) Spend {
	if len(calls) == 0 {
		return Spend{TokensIn: new(int64), TokensOut: new(int64), CostUSD: new(float64)}
	}
	total := usageOf(calls)
	s := Spend{TokensIn: total.TokensIn, TokensOut: total.TokensOut, CostUSD: total.CostUSD}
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
	var calls []Call
	for _, a := range t.Attempts {
		calls = append(calls, a.Calls...)
	}
	return calls
}

func (r *Run) calls() []Call {
	var calls []Call
	for _, tasks := range [][]*Task{r.Tasks, r.dropped} {
		for _, t := range tasks {
			calls = append(calls, t.calls()...)
		}
	}
	return calls
}
