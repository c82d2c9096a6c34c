package lumen

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Check judges a structural hint. If ctx is cancelled, the result is meaningless and must be discarded.
func (x Index) Check(ctx context.Context, h plan.Hint) step.Check {
	r := x.read(ctx)
	return code.Answer(r.tree, fmt.Sprintf("%s %#v %#v %#v", h.Kind, h.Target, h.Within, x.Settings), func() step.Check { return r.check(h) })
}

func (r *reading) check(h plan.Hint) step.Check {
	target, _, err := r.find(*h.Target)
	if err != nil {
		return step.Check{Reason: plan.SymbolUnresolved, Message: err.Error()}
	}
	check := step.Check{Defined: &step.Place{Path: target.Path, Line: target.Pos.Line, Col: target.Pos.Col}}
	if h.Kind == plan.Symbol {
		check.Passed = true
		return check
	}
	within, outline, err := r.find(*h.Within)
	if err != nil {
		check.Reason, check.Message = plan.SymbolUnresolved, err.Error()
		return check
	}
	uses, err := r.uses(within.Path, target)
	if err != nil {
		check.Reason, check.Message = plan.BindingUnresolved, err.Error()
		return check
	}
	proves := func(u code.Use) bool { return u.Binding == code.Bound && (u.Call || h.Kind == plan.References) }
	here := slices.DeleteFunc(slices.Clone(uses), func(u code.Use) bool { return !inside(outline, within, u.Pos) })
	if i := slices.IndexFunc(here, proves); i >= 0 {
		check.Passed, check.Used = true, &step.Place{Path: within.Path, Line: here[i].Pos.Line, Col: here[i].Pos.Col}
		return check
	}

	what := "reference to"
	if h.Kind == plan.Callers {
		what = "call of"
	}
	check.Reason = plan.BindingUnresolved
	check.Message = fmt.Sprintf("a %s %s %s is not found within %s %s in %s", what, target.Kind, target.Name, within.Kind, within.Name, within.Path)
	if len(here) > 0 {
		check.Message += ": " + nearestMiss(here, target, within.Path)
	} else if i := slices.IndexFunc(uses, proves); i >= 0 {
		check.Message += "; there is one within " + list([]code.Symbol{owner(outline, uses[i].Pos)})
	}
	check.Message += syntaxNote(outline)
	return check
}

// nearestMiss picks the use that came closest to proving the hint, and says why it does not.
func nearestMiss(uses []code.Use, target code.Symbol, file string) string {
	likelihood := []code.Binding{code.Ambiguous, code.Unknown, code.Bound, code.Other}
	rank := func(u code.Use) int {
		if u.Call {
			return 2 * slices.Index(likelihood, u.Binding)
		}
		return 2*slices.Index(likelihood, u.Binding) + 1
	}
	u := slices.MinFunc(uses, func(a, b code.Use) int { return rank(a) - rank(b) })
	at := fmt.Sprintf("%s at %s:%d", code.LastPart(target.Name), file, u.Pos.Line)
	switch u.Binding {
	case code.Ambiguous:
		return at + " is ambiguous, as it " + u.Why
	case code.Unknown:
		return at + " is not resolvable in this language, as it " + u.Why
	case code.Bound:
		return at + " is used as a value, and not called"
	case code.Other:
	}
	return at + " " + u.Why
}
