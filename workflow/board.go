package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// Board is all the work that a run has out. It follows from the history, so
// whatever carries it to workers has nothing of its own to lose.
type Board struct {
	// Replaces is the run that a reset put aside for this one.
	Run, Replaces RunID
	// PRD is the path of the run's PRD.
	PRD string
	// Remote keeps isolated steps from the worker beside the engine.
	Remote bool
	Steps  []Posting
	// Seats says which worker has each workspace whose task is under way.
	Seats map[int]step.Worker
	// Over says that the run has finished, and needs no workspace again.
	Over bool
}

// Posting is an open step.
type Posting struct {
	step.Step
	// Worker has claimed it, if any has.
	Worker step.Worker
	// Early says that it may be handed in, but not yet begun.
	Early bool
	// Urgent says that other tasks wait for it in their seats, so it cannot wait for one.
	Urgent bool
}

func (s *State) board() Board {
	b := Board{Run: s.run, Replaces: s.replaces, PRD: s.prd, Remote: s.options.Remote, Seats: map[int]step.Worker{}, Over: s.ended != nil && s.ended.Outcome.Final()}
	for _, t := range s.active {
		if begun := t.phase != notStarted || t.restored != nil; t.workspace > 0 && begun {
			b.Seats[t.workspace] = s.lastWorker[t.workspace]
		}
	}
	live := s.live()
	for _, o := range s.open {
		t := s.tasks[o.TaskID]
		b.Steps = append(b.Steps, Posting{Step: s.step(o.Header), Worker: o.worker, Early: !slices.Contains(live, o), Urgent: t != nil && t.landing})
		if o.worker != "" && o.Workspace > 0 {
			b.Seats[o.Workspace] = o.worker
		}
	}
	return b
}
