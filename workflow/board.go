package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// Board lists a run's open steps for workers. It is derived from the history, so the queue
// that carries it needs no storage of its own.
type Board struct {
	// Run is the run's id, and Replaces the id of the run that it replaced after a reset.
	Run, Replaces RunID
	// PRD is the path of the run's PRD.
	PRD string
	// Remote says that only workers in other processes may take isolated steps.
	Remote bool
	// Serial says that the run has one job and keeps its tasks to itself, except those with labels.
	Serial bool
	Steps  []Posting
	// Seats says which worker holds each workspace whose task is under way.
	Seats map[int]step.Worker
	// Over says that the run has finished, and needs no workspace again.
	Over bool
}

// Posting is an open step.
type Posting struct {
	step.Step
	// Worker is the worker that has claimed the step, if any.
	Worker step.Worker
	// Early says that a worker may hand in a result that it has, but may not start the step yet.
	Early bool
	// Urgent steps run even on a full worker. Otherwise tasks that are waiting to land would hold
	// every slot and deadlock.
	Urgent bool
}

func (s *State) board() Board {
	b := Board{Run: s.run, Replaces: s.replaces, PRD: s.prd, Remote: s.options.Remote, Seats: map[int]step.Worker{}}
	b.Serial = !s.options.Remote && s.options.JobCount(s.settings) == 1
	b.Over = s.ended != nil && s.ended.Outcome.Final()
	for _, t := range s.active {
		if begun := t.phase != notStarted || t.restored != nil; t.workspace > 0 && begun {
			b.Seats[t.workspace] = s.lastWorker[t.workspace]
		}
	}
	live := s.live()
	for _, o := range s.open {
		t := s.tasks[o.TaskID]
		b.Steps = append(b.Steps, Posting{
			Step: s.step(o.Header), Worker: o.worker,
			Early:  !slices.Contains(live, o),
			Urgent: t != nil && t.landing.underWay(),
		})
		if o.worker != "" && o.Workspace > 0 {
			b.Seats[o.Workspace] = o.worker
		}
	}
	return b
}
