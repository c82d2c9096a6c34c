package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// moment is how long a step is left to a preferred worker before it goes to the next best.
const moment = time.Second

// fleet is the workers that a run can see. Its methods decide where an invitation goes.
type fleet struct {
	board   workflow.Board
	workers []WorkerStatus
	// otherVersion counts the workers that are left out because they run another version of Tenaz.
	otherVersion int
	// These combine the fields of the same names in each server's view (see presence.go).
	loaded, settled bool
	unusable        error
}

func fleetOf(b workflow.Board, presences []*presence[WorkerStatus]) fleet {
	f := fleet{board: b, loaded: true, settled: true}
	for _, p := range presences {
		v := p.look()
		f.loaded, f.settled, f.unusable = f.loaded && v.loaded, f.settled && v.settled(), cmp.Or(f.unusable, v.unusable)
		for _, w := range v.others {
			f.add(w.status)
		}
	}
	return f
}

func (f *fleet) add(w WorkerStatus) {
	switch {
	case w.Version != version:
		f.otherVersion++
	case w.PRD == "" || w.PRD == f.board.PRD:
		f.workers = append(f.workers, w)
	}
}

func (f fleet) find(name step.Worker) (WorkerStatus, bool) {
	if i := slices.IndexFunc(f.workers, func(w WorkerStatus) bool { return w.Name == name }); i >= 0 {
		return f.workers[i], true
	}
	return WorkerStatus{}, false
}

func (f fleet) anyMeets(n needs) bool {
	return slices.ContainsFunc(f.workers, func(w WorkerStatus) bool { return w.meets(n) })
}

func (f fleet) anyTakes(n needs) bool {
	return slices.ContainsFunc(f.workers, func(w WorkerStatus) bool { return w.takes(n) })
}

// anotherCouldTake reports whether any worker besides w could take the step. If none could, a fault of w's agent
// is recorded as the step's result, so that the run ends with that fault's exit code and advice.
func (f fleet) anotherCouldTake(s *openStep, w step.Worker) bool {
	n := f.needs(s)
	n.Except = append(n.Except, w)
	return !localOnly(f.board, s) && (f.anyMeets(n) || (w != step.Local && f.mayBeLocal(s)))
}

// localOnly reports whether the step is for the run's own process, whatever workers there are.
func localOnly(b workflow.Board, s *openStep) bool {
	return s.Placement == step.InPlace || (b.Serial && len(s.Labels) == 0)
}

func (f fleet) mayBeLocal(s *openStep) bool {
	return !f.board.Remote && len(s.Labels) == 0 && !s.failedOn(step.Local)
}

func (s *openStep) failedOn(w step.Worker) bool {
	return slices.ContainsFunc(s.failures, func(f workflow.Failure) bool { return f.Worker == w })
}

func (f fleet) needs(s *openStep) needs {
	n := needs{Labels: slices.Sorted(slices.Values(s.Labels)), Program: s.Program(), Urgent: s.Urgent}
	for _, failure := range s.failures {
		n.Except = append(n.Except, failure.Worker)
	}
	slices.Sort(n.Except)
	// If the program is the only thing that the workers lack, stop requiring it, except for an agent step. A
	// pre-flight may pass without an agent, and a diagnosis may be skipped.
	without := n
	without.Program = ""
	if s.Kind != step.Agent && !f.mayBeLocal(s) && !f.anyMeets(n) && f.anyMeets(without) {
		return without
	}
	return n
}

// choose returns the worker to offer the step to, or "" to offer it to all workers that meet the needs.
func (f fleet) choose(s *openStep, n needs) step.Worker {
	last, present := f.find(s.LastWorker)
	waited := time.Since(s.freeSince)
	switch {
	case s.Worker != "":
		return s.Worker
	case localOnly(f.board, s):
		return step.Local
	case f.mayBeLocal(s) && (s.to == step.Local || (s.Begun && s.LastWorker == step.Local)):
		return step.Local
	case s.Begun && present && last.meets(n):
		return s.LastWorker
	case s.Begun && !present && !f.settled && s.LastWorker != step.Local && !s.failedOn(s.LastWorker):
		return s.LastWorker // it may be about to reconnect
	case present && last.takes(n) && waited < moment:
		return s.LastWorker // its workspace still has what the last task installed and built
	case f.mayBeLocal(s) && (waited > 2*moment || (f.loaded && !f.anyTakes(n))):
		return step.Local
	}
	return ""
}

// hopeless reports whether every worker that could take the step has given it back. It allows a few
// seconds for a worker that is just starting or reconnecting.
func (f fleet) hopeless(s *openStep, n needs) bool {
	return len(s.failures) > 0 && s.Worker == "" && !f.mayBeLocal(s) && !f.anyMeets(n) &&
		f.settled && time.Since(s.freeSince) > absentAfter
}

// waitingFor describes what keeps a step from going on. It is empty if nothing does.
func (f fleet) waitingFor(s *openStep, n needs) string {
	_, present := f.find(s.Worker)
	switch {
	case s.Worker != "" && s.Worker == s.stuck.Worker:
		return fmt.Sprintf("worker %s, which has made its call and cannot hand it in (%s)", s.Worker, firstLine(s.stuck.Reason))
	case s.to == step.Local, present:
		return ""
	case f.unusable != nil:
		return fmt.Sprintf("the hub to hold the queue (%v)", f.unusable)
	case s.Worker != "":
		return fmt.Sprintf("worker %s, which has its %s step", s.Worker, s.Kind)
	case s.to != "":
		return fmt.Sprintf("worker %s, which has its workspace", s.to)
	case f.anyMeets(n):
		return "a worker that is not busy or resting"
	case len(s.failures) > 0:
		return "a worker that has not given the step back"
	}
	var wanted []string
	for _, label := range n.Labels {
		wanted = append(wanted, "the label "+label)
	}
	if n.Program != "" {
		wanted = append(wanted, "the program "+n.Program)
	}
	text := "a worker"
	if len(wanted) > 0 {
		text += " with " + strings.Join(wanted, " and ")
	}
	switch {
	case f.otherVersion > 0:
		return fmt.Sprintf("%s (%d connected run another version of Tenaz)", text, f.otherVersion)
	case len(f.workers) > 0:
		return fmt.Sprintf("%s (none of the %d connected fits)", text, len(f.workers))
	}
	return text + " (none is connected; start one with `tenaz worker`)"
}

// firstLine shortens a failure's reason, leaving out any command output and the colon that leads to it.
func firstLine(reason string) string {
	line, _, _ := strings.Cut(reason, "\n")
	return strings.TrimSuffix(line, ":")
}
