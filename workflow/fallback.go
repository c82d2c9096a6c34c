package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// outageFaults is how many transient faults in a row count as a long outage.
	outageFaults = 5
	// outageRest is how long a provider is passed over after a long outage.
	outageRest = 15 * time.Minute
)

// Unavailable makes the run use the next fallback provider in place of Provider, until the time Until. With a zero
// Until and no Task, it says that Provider may be used again.
type Unavailable struct {
	Provider config.Provider `json:"provider"`
	Until    time.Time       `json:"until,omitzero"`
	// Task is the task whose call met the Fault.
	Task  plan.TaskID `json:"task,omitempty"`
	Fault step.Fault  `json:"fault,omitzero"`
}

// executor returns the provider and model that make a task's next call. Begin has checked that the task's
// effort has a model with each provider.
func (s *State) executor(t *task) config.Role {
	provider, effort := s.settings.Roles.Executor.Provider, t.Effort
	if available := s.availableProviders(); len(available) > 0 {
		provider = available[0]
	}
	if s.settings.Defaults.Escalate {
		effort = s.settings.RaiseEffort(provider, effort, t.stalls)
	}
	model, _ := s.settings.ModelOf(provider, effort)
	return config.Role{Provider: provider, Model: model}
}

func (s *State) availableProviders() []config.Provider {
	return slices.DeleteFunc(s.settings.Roles.Executor.Providers(), func(p config.Provider) bool { return !s.unavailable[p].IsZero() })
}

// fallBack switches provider after a lasting fault. It picks one that is available now, or else waits for the
// first to come back. It returns nil if there is no other provider, or if the fault will not last.
func (s *State) fallBack(t *task, now time.Time) []Event {
	f, provider := t.call.fault, t.call.model.Provider
	if f == nil || !s.lasts(t.call) {
		return nil
	}
	until := retryAt(t, now)
	if f.Kind == step.Transient {
		until = now.Add(outageRest)
	}
	if slices.ContainsFunc(s.availableProviders(), func(p config.Provider) bool { return p != provider }) {
		return []Event{{Unavailable: &Unavailable{Provider: provider, Until: until, Task: t.ID, Fault: *f}}}
	}
	_, back := s.firstBack()
	switch {
	case back.IsZero(), f.Kind == step.Transient:
		return nil
	case s.options.NoWait:
		return s.stop(Paused, f)
	case f.Kind == step.UsageLimit && until.Before(back):
		return wait(t, until)
	}
	return wait(t, back)
}

// lasts reports whether a call's fault is a reason to switch provider. A set-up mistake, such as a missing login,
// is no such reason for the first-choice provider, so that the user hears of it at once.
func (s *State) lasts(c call) bool {
	switch c.fault.Kind {
	case step.UsageLimit, step.Billing:
		return true
	case step.Transient:
		return c.faults >= outageFaults
	case step.SessionLost:
		return false
	default:
		return c.model.Provider != s.settings.Roles.Executor.Provider
	}
}

// firstBack returns the unavailable provider that comes back first, and when. The time is zero if there is none.
func (s *State) firstBack() (first config.Provider, at time.Time) {
	for _, p := range s.settings.Roles.Executor.Providers() {
		if until := s.unavailable[p]; !until.IsZero() && (at.IsZero() || until.Before(at)) {
			first, at = p, until
		}
	}
	return first, at
}

func (s *State) noteUnavailable(t *task, u Unavailable) {
	s.unavailable[u.Provider] = u.Until
	if t != nil {
		t.call.fault, t.call.faults = nil, 0
	}
}
