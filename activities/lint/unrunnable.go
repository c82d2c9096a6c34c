package lint

import (
	"fmt"

	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// The families of the problems that Unrunnable reports.
const (
	effortFamily     plan.Family = "effort"
	policyFamily     plan.Family = "policy"
	structuralFamily plan.Family = "structural"
)

// Unrunnable returns what the settings cannot run: each effort that the executor or a
// fallback has no model for, each shell hint that verification.policy refuses, and each
// structural hint on a file that cannot be parsed.
func Unrunnable(p plan.Plan, settings config.Config) []plan.Problem {
	if p.Format != "" {
		return nil // a Voyage document names no effort, and is always held to the allowlist
	}
	var problems []plan.Problem
	for _, t := range p.Tasks {
		if _, err := settings.Executors(t.Effort); err != nil && t.Effort != "" {
			problems = append(problems, plan.Problem{Family: effortFamily, Line: t.Line, Task: t.ID, Message: fmt.Sprintf("%s: %v", t.ID, err)})
		}
		problems = append(problems, unreadableHints(t, settings.Lumen)...)
		if settings.Verification.Policy == config.RunnersOnly {
			problems = append(problems, refusedHints(t)...)
		}
	}
	return problems
}

func refusedHints(t plan.Task) []plan.Problem {
	var problems []plan.Problem
	for _, c := range t.Direct().Criteria {
		for _, h := range c.Hints {
			if h.Refusal != "" && h.Command != "" {
				message := fmt.Sprintf("%.80q is refused by verification.policy = %q: %s", h.Command, config.RunnersOnly, h.Refusal)
				problems = append(problems, plan.Problem{Family: policyFamily, Line: c.Line, Task: t.ID, Message: message})
			}
		}
	}
	return problems
}

// unreadableHints returns the structural hints that name a file which lumen cannot parse.
func unreadableHints(t plan.Task, settings config.Lumen) []plan.Problem {
	var problems []plan.Problem
	for _, c := range t.Criteria {
		for _, h := range c.Hints {
			for _, path := range h.Paths() {
				if err := lumen.Readable(settings, path); err != nil && h.Target != nil {
					message := fmt.Sprintf("%s: [%s:] cannot be checked: %v", t.ID, h.Kind, err)
					problems = append(problems, plan.Problem{Family: structuralFamily, Line: c.Line, Task: t.ID, Message: message})
					break
				}
			}
		}
	}
	return problems
}
