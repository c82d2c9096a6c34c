package queue

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// tooQuickForWork is shorter than any real attempt at a task. An agent that fails sooner is taken to be broken.
const tooQuickForWork = 5 * time.Second

func (d *Dispatcher) prepare(context.Context, step.Step) (executor, error) { return d.checkout, nil }

// ask deals with a worker's request. The local worker calls it directly, and others through Dispatcher.answer.
func (d *Dispatcher) ask(ctx context.Context, req request) (reply, error) {
	s, open := d.lookUp(req.Step)
	w := req.Worker
	switch {
	case !open:
		return reply{}, workflow.ErrNotYours
	case req.Verb == finish:
		return d.finish(ctx, &s, *req.Result)
	case req.Verb == fail:
		return reply{}, d.submit(ctx, d.afterFailure(req))
	}

	d.mu.Lock()
	// The queue message that the worker acted on may be out of date, so check that this worker is still wanted.
	onlyInvited := w == step.Local || localOnly(d.board, &s)
	unwanted := s.Early || (onlyInvited && s.to != w) || (req.PRD != "" && req.PRD != d.board.PRD)
	refused := (req.Verb == claim && unwanted) || s.failedOn(w) || (s.Worker != "" && s.Worker != w)
	if live := d.open[s.ID]; live != nil && !refused {
		live.invited = time.Now()
	}
	d.mu.Unlock()
	if refused {
		return reply{}, workflow.ErrNotYours
	}
	err := d.submit(ctx, workflow.Claim{Step: s.ID, Worker: w})
	r := reply{Stopping: errors.Is(err, workflow.ErrStopNow)}
	if req.Verb == claim {
		r.Step = s.Step
	}
	if r.Stopping {
		return r, nil
	}
	return r, err
}

// lookUp returns a copy of an open step.
func (d *Dispatcher) lookUp(id step.ID) (s openStep, open bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open[id] == nil {
		return s, false
	}
	return *d.open[id], true
}

// finish records a result, unless the failure in it is the worker's own, such as a broken agent or a missing
// program, and another worker could do better. The reply's Blame then says what is wrong.
func (d *Dispatcher) finish(ctx context.Context, s *openStep, result step.Result) (r reply, err error) {
	if fault := agentFault(s.Step, result); fault != "" && d.fleet().anotherCouldTake(s, result.Worker) {
		return reply{Blame: fault}, nil
	}
	for _, program := range result.MissingPrograms {
		if where := d.findProgram(ctx, s, result.Worker, program); where != "" {
			return reply{Blame: fmt.Sprintf("a check needs %s, which is on %s and not on this machine", program, where)}, nil
		}
	}
	if ctx.Err() != nil {
		return r, ctx.Err() // the search for a program may have been cut short
	}
	err = d.submit(ctx, workflow.Finish(result))
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, other := range d.open {
		if other.Workspace == s.Workspace && other.to == result.Worker {
			r.Next = id
		}
	}
	return r, err
}

// agentFault says why a call did no work, if the cause may be its worker's own agent or account.
func agentFault(s step.Step, r step.Result) string {
	switch c := r.Called; {
	case c == nil, r.Tree != s.Input, r.Interrupted:
	case c.Fault != nil && slices.Contains([]step.FaultKind{step.CannotStart, step.Login, step.Billing, step.PromptBlocked}, c.Fault.Kind):
		return fmt.Sprintf("its agent cannot be used (%s): %s", c.Fault.Kind, c.Fault.Message)
	case s.Kind == step.Agent && s.Model.Provider == config.Command && c.ExitCode != 0 && !c.TimedOut && c.Blocked == "" &&
		r.Ended.Sub(r.Started) < tooQuickForWork:
		// The user's own program has no other way to say that it is broken or logged out.
		return fmt.Sprintf("its agent exited with %d at once, and changed nothing", c.ExitCode)
	}
	return ""
}

// findProgram names a machine that has a program which worker w lacks. It returns "" if none has. The failed check
// then counts, since the task may be to provide that program.
func (d *Dispatcher) findProgram(ctx context.Context, s *openStep, w step.Worker, program string) (where string) {
	if w != step.Local && onPath(program) {
		return "the run's machine"
	}
	d.update(func() { d.askFor(program) })
	for deadline := time.Now().Add(absentAfter); ; {
		f, allLooked := d.fleet(), true
		if localOnly(f.board, s) {
			return ""
		}
		for _, other := range f.workers {
			has, looked := other.Programs[program]
			if has && other.Name != w {
				return "worker " + string(other.Name)
			}
			allLooked = allLooked && looked
		}
		if allLooked || time.Now().After(deadline) || !sleep(ctx, retryAfter/5) {
			return ""
		}
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// afterFailure notes that a worker could not do its step, and returns what the engine is to do about it.
func (d *Dispatcher) afterFailure(req request) workflow.Command {
	f, failure := d.fleet(), workflow.Failure{Worker: req.Worker, Reason: req.Reason}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch s := d.open[req.Step]; {
	case s == nil || s.Worker != req.Worker: // the engine refuses this
	case req.Worker == step.Local && (req.Called || localOnly(d.board, s) || len(f.workers) == 0):
		return workflow.Abort{Step: s.ID, Failures: append(s.failures, failure)}
	case req.Called:
		// Another worker would have to pay for the model call again, so this worker keeps the step and is invited
		// to try again.
		if s.stuck.Worker != req.Worker {
			s.stuckSince = time.Now()
		}
		s.stuck, s.invited = failure, time.Now().Add(heartbeat)
		if time.Since(s.stuckSince) < s.Patience {
			return workflow.Claim{Step: s.ID, Worker: s.Worker}
		}
		failure.Reason += "\nIt keeps the answer to a paid call. Mend it, or stop it to have the call made again elsewhere"
		return workflow.Abort{Step: s.ID, Failures: append(s.failures, failure)}
	default:
		s.failures = append(s.failures, failure)
	}
	return workflow.GiveBack{Step: req.Step, Failure: failure}
}
