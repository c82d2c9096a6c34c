package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// Board lists a run's open steps for workers. It is derived from the history, so the queue
// that carries it needs no storage of its own.
type Board struct {
	// Run is the run's id. Replaces is the id of the run that --reset ended, if this run follows one.
	Run, Replaces RunID
	// PRD is the path of the run's PRD.
	PRD string
	// Remote says that only workers in other processes may take isolated steps.
	Remote bool
	// Serial says that the run does one task at a time in its own process. Only steps that need a labelled worker
	// go to other processes.
	Serial bool
	Steps  []Posting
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
	// Begun says that the step's task has already done work in its workspace, on the worker named by LastWorker.
	Begun bool
	// Urgent steps run even on a full worker. They check work that is landing, and no other task can
	// land meanwhile.
	Urgent bool
	// Patience is how long the run waits for Worker if it goes silent, or cannot hand in the result of a model
	// call.
	Patience time.Duration
}

func (s *State) board() Board {
	b := Board{Run: s.run, Replaces: s.replaces, PRD: s.prd, Remote: s.options.Remote}
	b.Serial = !s.options.Remote && s.options.JobCount(s.settings) == 1
	b.Over = s.ended != nil && s.ended.Outcome.Final()
	live := s.live()
	for _, o := range s.open {
		t := s.tasks[o.TaskID]
		b.Steps = append(b.Steps, Posting{
			Step: s.step(o.Header), Worker: o.worker, Patience: s.patience(o),
			Early:  !slices.Contains(live, o),
			Begun:  t != nil && o.LastWorker != "" && (t.phase != notStarted || t.restored != nil),
			Urgent: t != nil && t.landing.underWay(),
		})
	}
	return b
}
