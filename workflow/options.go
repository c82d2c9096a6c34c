package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Options are the flags of one invocation of `tenaz run`.
type Options struct {
	// Only limits the run to these tasks and their dependencies.
	Only []plan.TaskID `json:"only,omitempty"`
	// Retry gives these tasks a fresh budget of attempts.
	Retry []plan.TaskID `json:"retry,omitempty"`
	// Note is a message for the agents of the tasks in Retry. By is the person who wrote it.
	Note string `json:"note,omitempty"`
	By   string `json:"by,omitempty"`
	// Deadline, if set, is when the run stops paying for calls.
	Deadline time.Time `json:"deadline,omitzero"`
	// Jobs, unless zero, overrides defaults.jobs.
	Jobs   int  `json:"jobs,omitempty"`
	NoWait bool `json:"no_wait,omitempty"`
	// InPlace, if set, says why tasks run in the user's checkout and not in workspaces.
	InPlace string `json:"in_place,omitempty"`
	// NoSandbox, if set, says why commands are not confined.
	NoSandbox string `json:"no_sandbox,omitempty"`
	// Remote leaves the tasks to workers in other processes.
	Remote bool `json:"remote,omitempty"`
	// Bus is the address of the hub (a NATS server). Creds is the path of the credentials file for that hub.
	Bus   string `json:"bus,omitempty"`
	Creds string `json:"creds,omitempty"`
	// MaxIterations and MaxCostUSD, when set, override the settings.
	MaxIterations *int     `json:"max_iterations,omitempty"`
	MaxCostUSD    *float64 `json:"max_cost_usd,omitempty"`
}

// InPlaceFlag is Options.InPlace when the user asked for it on the command line.
const InPlaceFlag = "--in-place"

// IterationCap returns how many attempts the whole run may make, or zero for any number.
func (o Options) IterationCap(settings config.Config) int {
	return *cmp.Or(o.MaxIterations, &settings.Defaults.MaxTotalIterations)
}

// CostCap returns how many dollars the whole run may spend, or zero for any amount.
func (o Options) CostCap(settings config.Config) float64 {
	return *cmp.Or(o.MaxCostUSD, &settings.Defaults.MaxCostUSD)
}

// JobCount returns how many tasks may be in progress at once.
func (o Options) JobCount(settings config.Config) int {
	return cmp.Or(o.Jobs, settings.Defaults.Jobs, 1)
}

// selects returns a predicate for the tasks that --only includes: those named, and their dependencies.
func (o Options) selects(p plan.Plan) func(plan.TaskID) bool {
	dependencies, wanted := dependenciesIn(p), map[plan.TaskID]bool{}
	for queue := slices.Clone(o.Only); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !wanted[id] {
			wanted[id] = true
			queue = append(queue, dependencies[id]...)
		}
	}
	return func(id plan.TaskID) bool { return len(o.Only) == 0 || wanted[id] }
}
