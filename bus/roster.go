package bus

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// roster is the workers that a run has heard from.
type roster struct {
	workers map[step.Worker]heard
	// listening is when the run last began to listen for workers without a break in its connections.
	listening time.Time
}

type heard struct {
	hello
	at time.Time
}

func (r roster) knows(name step.Worker) bool { return !r.workers[name].at.IsZero() }

// usurps reports whether a different, still active process already uses the worker name.
func (r roster) usurps(name step.Worker, process string) bool {
	w := r.workers[name]
	return w.Jobs > 0 && w.Process != process && time.Since(w.at) < 3*repeatEvery
}

// seating assigns a run's pending steps to workers. A seat is one of a worker's job slots, and a task keeps
// its seat from step to step.
type seating struct {
	roster
	board   workflow.Board
	present []hello
	// room is the number of free job slots of each worker.
	room map[step.Worker]int
	// others counts the workers that run an incompatible version of Tenaz.
	others int
}

func (r roster) plan(b workflow.Board) *seating {
	maps.DeleteFunc(r.workers, func(_ step.Worker, h heard) bool { return time.Since(h.at) > absentAfter })
	s := &seating{roster: r, board: b, room: map[step.Worker]int{}}
	for _, name := range slices.Sorted(maps.Keys(r.workers)) {
		switch w := r.workers[name].hello; {
		case w.Format != workflow.FormatVersion:
			s.others++
		case w.Jobs > 0 && (w.PRD == "" || w.PRD == b.PRD):
			s.present, s.room[name] = append(s.present, w), w.Jobs
			for run, seats := range w.Seats {
				if run != string(b.Run) {
					s.room[name] -= seats
				}
			}
		}
	}
	for _, name := range b.Seats {
		s.room[name]--
	}
	return s
}

// choose returns the workers that may take a step and, if it must wait, a description of what for. before is
// the previous choice for this step, which is preferred to a new one.
func (s *seating) choose(p workflow.Posting, before []step.Worker) (to []step.Worker, waiting string) {
	switch {
	case p.Placement == step.InPlace, p.Worker == step.Local:
		return []step.Worker{step.Local}, ""
	case p.Worker != "":
		if !s.knows(p.Worker) {
			waiting = fmt.Sprintf("worker %s, which has its %s step", p.Worker, p.Kind)
		}
		return []step.Worker{p.Worker}, waiting
	case s.board.Serial && len(p.Labels) == 0:
		return []step.Worker{step.Local}, ""
	}
	local := !s.board.Remote && len(p.Labels) == 0
	fit := s.fitting(p, local)
	if seat := s.board.Seats[p.Workspace]; seat == step.Local && local || slices.Contains(fit, seat) {
		return []step.Worker{seat}, ""
	} else if seat != "" && seat != step.Local && !s.knows(seat) && time.Since(s.listening) < worthSaying {
		return nil, "" // give the worker that holds the workspace time to announce itself
	}

	roomiest := slices.SortedStableFunc(slices.Values(fit), func(a, b step.Worker) int { return s.room[b] - s.room[a] })
	for _, name := range slices.Concat([]step.Worker{p.LastWorker}, before, roomiest) {
		if (s.room[name] > 0 || p.Urgent) && slices.Contains(fit, name) {
			s.room[name]--
			return []step.Worker{name}, ""
		}
	}
	switch {
	case local:
		return []step.Worker{step.Local}, ""
	case len(fit) > 0:
		return fit, "a worker that is not busy"
	}
	return nil, s.wanted(p)
}

// fitting returns the workers that have a step's labels and the program that it needs. If none has the
// program, and the step is not an agent call and cannot run locally, the labels alone suffice.
func (s *seating) fitting(p workflow.Posting, local bool) []step.Worker {
	var labelled, equipped []step.Worker
	for _, w := range s.present {
		if slices.ContainsFunc(p.Labels, func(l string) bool { return !slices.Contains(w.Labels, l) }) {
			continue
		}
		if labelled = append(labelled, w.Name); p.Program() == "" || slices.Contains(w.Programs, p.Program()) {
			equipped = append(equipped, w.Name)
		}
	}
	if len(equipped) > 0 || local || p.Kind == step.Agent {
		return equipped
	}
	return labelled
}

func (s *seating) wanted(p workflow.Posting) string {
	var needs []string
	for _, label := range p.Labels {
		needs = append(needs, "the label "+label)
	}
	if program := p.Program(); program != "" {
		needs = append(needs, "the program "+program)
	}
	text := "a worker"
	if len(needs) > 0 {
		text += " with " + strings.Join(needs, " and ")
	}
	switch {
	case s.others > 0:
		return fmt.Sprintf("%s (%d connected run another version of Tenaz)", text, s.others)
	case len(s.present) > 0:
		return fmt.Sprintf("%s (none of the %d connected fits)", text, len(s.present))
	}
	return text + " (none is connected; start one with `tenaz worker`)"
}
