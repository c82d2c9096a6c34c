package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// These methods are a worker's dealings with a run. The local worker calls them directly, and others
// through Dispatcher.answer.

// mostCalls is how many workers may fail after making a step's model call before the run stops.
// Without it, a fault in the work itself would be paid for on every worker.
const mostCalls = 2

func (d *Dispatcher) claim(ctx context.Context, id step.ID, w step.Worker) (grant, error) {
	d.mu.Lock()
	s := d.open[id]
	// An invitation may be stale, so see that this worker is still wanted.
	if s == nil || s.Early || (s.to != w && (w == step.Local || localOnly(d.board, s))) {
		d.mu.Unlock()
		return grant{}, workflow.ErrNotYours
	}
	g := grant{Step: s.Step}
	d.mu.Unlock()

	err := d.renew(ctx, id, w)
	if g.Stopping = errors.Is(err, workflow.ErrStopNow); g.Stopping {
		return g, nil
	}
	return g, err
}

func (d *Dispatcher) renew(ctx context.Context, id step.ID, w step.Worker) error {
	d.mu.Lock()
	s := d.open[id]
	if s == nil || s.failedOn(w) || (s.Worker != "" && s.Worker != w) {
		d.mu.Unlock()
		return workflow.ErrNotYours
	}
	s.invited = time.Now()
	d.mu.Unlock()
	return d.submit(ctx, workflow.Claim{Step: id, Worker: w})
}

// finish records a result. If the task's next step is for the same worker, it returns that step's id,
// so that the worker can keep room for it.
func (d *Dispatcher) finish(ctx context.Context, r step.Result) (next step.ID, err error) {
	s, isolated := d.isolated(r.Step)
	if isolated && len(r.MissingPrograms) > 0 {
		if err := d.blameMissingProgram(ctx, r); err != nil {
			return "", err
		}
	}
	if fault := machineFault(s.Step, r); isolated && fault != nil && d.anotherCouldTake(r.Step, r.Worker) {
		return "", cmp.Or(d.giveBack(ctx, r.Step, r.Worker, failure{Reason: fault.Error()}), workflow.ErrNotYours)
	}
	if err := d.submit(ctx, workflow.Finish(r)); err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, other := range d.open {
		if other.Workspace == s.Workspace && other.to == r.Worker {
			return id, nil
		}
	}
	return "", nil
}

// machineFault returns an error if a call did no work because of its worker's own agent or account.
func machineFault(s step.Step, r step.Result) error {
	if r.Called == nil || r.Called.Fault == nil || r.Tree != s.Input {
		return nil
	}
	if f := r.Called.Fault; slices.Contains([]step.FaultKind{step.CannotStart, step.Login, step.Billing}, f.Kind) {
		return fmt.Errorf("its agent cannot be used (%s): %s", f.Kind, f.Message)
	}
	return nil
}

// anotherCouldTake reports whether a step has a worker left besides w. The last one's fault is recorded
// like any provider's, which ends the run with that fault's exit code and cure.
func (d *Dispatcher) anotherCouldTake(id step.ID, w step.Worker) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	s, f := d.open[id], d.fleet()
	if s == nil || localOnly(d.board, s) {
		return false
	}
	n := f.needs(s)
	n.Except = append(n.Except, w)
	return f.anyMeets(n) || (w != step.Local && f.mayBeLocal(s))
}

// blameMissingProgram returns an error if a program that the result's checks could not find is on the
// run's machine or on another worker. If nobody has it, the result stands: the task may be to provide it.
func (d *Dispatcher) blameMissingProgram(ctx context.Context, r step.Result) error {
	for _, program := range r.MissingPrograms {
		if r.Worker != step.Local && onPath(program) {
			return fmt.Errorf("a check needs %s, which is on the run's machine and not on this one; install it on the worker", program)
		}
	}
	for deadline := time.Now().Add(absentAfter); ; {
		var others []WorkerStatus
		d.update(func() {
			if s := d.open[r.Step]; s != nil && !localOnly(d.board, s) {
				others = slices.DeleteFunc(d.fleet().workers, func(w WorkerStatus) bool { return w.Name == r.Worker })
				for _, program := range r.MissingPrograms {
					d.askFor(program)
				}
			}
		})
		allAnswered := true
		for _, w := range others {
			for _, program := range r.MissingPrograms {
				has, answered := w.Programs[program]
				if has {
					return fmt.Errorf("a check needs %s, which is on worker %s and not on this machine", program, w.Name)
				}
				allAnswered = allAnswered && answered
			}
		}
		if allAnswered || time.Now().After(deadline) || !sleep(ctx, retryAfter/5) {
			return ctx.Err()
		}
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// giveBack offers a step to the other workers. It stops the run at once if there can be none.
func (d *Dispatcher) giveBack(ctx context.Context, id step.ID, w step.Worker, f failure) error {
	d.mu.Lock()
	s := d.open[id]
	if s == nil || s.Worker != w {
		d.mu.Unlock()
		return workflow.ErrNotYours
	}
	failed := workflow.Failure{Worker: w, Reason: f.Reason}
	if !s.failedOn(w) {
		s.failures = append(s.failures, failed)
		if f.Called {
			s.calls++
		}
	}
	var command workflow.Command = workflow.GiveBack{Step: id, Failure: failed}
	alone := w == step.Local && (localOnly(d.board, s) || len(d.fleet().workers) == 0)
	if alone || s.calls >= mostCalls {
		command = workflow.Abort{Step: id, Failures: s.failures}
	}
	d.mu.Unlock()
	return d.submit(ctx, command)
}
