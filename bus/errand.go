package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// askFor is the timeout of one request. It exceeds repeatEvery, within which a live run at least replies
	// "busy".
	askFor     = 3 * time.Second
	askAgainIn = 250 * time.Millisecond
	// failedTransfers is how many transfers may fail in a row, while the run still answers, before the worker
	// gives up.
	failedTransfers = 40
)

// errand is one step that a remote worker is claiming or executing.
type errand struct {
	shift *shift
	seat
	id     step.ID
	giveUp context.CancelCauseFunc
	// err is why the step was not claimed or its result not accepted.
	err error
	// executing is true while the step runs, even if the run has become unreachable.
	executing atomic.Bool

	step  step.Step
	raw   bool
	guest step.CheckoutCopy
}

// do claims the step, executes it and submits the result. The header is zero if the claim failed.
func (e *errand) do(ctx, work context.Context) (step.Header, error) {
	got, claimed := e.ask(ctx, request{Verb: take})
	if !granted(claimed) || got.Step == nil || got.Step.Origin == nil {
		return step.Header{}, claimed
	}
	e.step, e.raw = *got.Step, got.Raw
	e.shift.Began(e.step.Header)
	e.shift.inHand.Store(e.id, e)
	defer e.shift.inHand.Delete(e.id)
	return e.step.Header, carrier{name: e.shift.Name, submit: e.submit, executor: e, heartbeat: repeatEvery}.carry(ctx, work, e.step, claimed)
}

func (e *errand) transit() transit { return transit{conn: e.shift.conn} }

// Execute downloads the trees and blobs that the step needs and this worker lacks, then runs the step.
func (e *errand) Execute(ctx context.Context, s step.Step) (step.Result, error) {
	keep := context.WithoutCancel(ctx)
	var err error
	if e.guest, err = e.shift.Host.CopyOf(keep, *s.Origin, relay{e.shift}); err != nil {
		return step.Result{}, err
	}
	lacks, err := e.guest.Lacks(keep, s.Artifacts())
	if err == nil && !lacks.Empty() {
		if err = e.fetch(ctx, lacks); err != nil && (ctx.Err() != nil || errors.Is(err, workflow.ErrNotYours)) {
			return s.NotBegun(), nil
		}
	}
	if err != nil {
		return step.Result{}, err
	}

	e.executing.Store(true)
	defer e.executing.Store(false)
	workspace, _ := e.shift.workspaces.LoadOrStore(e.seat, &sync.Mutex{})
	workspace.(*sync.Mutex).Lock()
	defer workspace.(*sync.Mutex).Unlock()
	return e.guest.Execute(ctx, s)
}

func (e *errand) Forget(id step.ID) { e.guest.Forget(id) }

func (e *errand) fetch(ctx context.Context, goods step.Artifacts) error {
	return e.insist(ctx, func() error {
		got, err := e.ask(ctx, request{Verb: fetch, Goods: goods})
		if err != nil {
			return err
		}
		return e.transit().receive(ctx, e.guest, goods, got.Parcel)
	})
}

// submit forwards a command to the run's engine as a NATS request.
func (e *errand) submit(ctx context.Context, c workflow.Command) error {
	switch c := c.(type) {
	case workflow.Finish:
		return e.insist(ctx, func() error { return e.handIn(ctx, step.Result(c)) })
	case workflow.Abort:
		_, err := e.ask(ctx, request{Verb: abort, Message: c.Message})
		return err
	}
	_, err := e.ask(ctx, request{Verb: renew})
	return err
}

func (e *errand) handIn(ctx context.Context, r step.Result) error {
	parcel, err := e.transit().send(ctx, e.guest, r.Artifacts(e.step))
	if err == nil {
		_, err = e.ask(ctx, request{Verb: finish, Result: &r, Input: e.step.Input, Parcel: parcel})
	}
	return err
}

// insist retries a transfer while it fails with errAgain. Between tries it sends prepare requests until the
// run answers, which also makes the run recreate a missing object store.
func (e *errand) insist(ctx context.Context, transfer func() error) error {
	for failures := 1; ; failures++ {
		err := transfer()
		if !errors.Is(err, errAgain) {
			return err
		}
		if failures == failedTransfers {
			return fmt.Errorf("the bus's object store keeps failing; check that it has room (%s)", err.Error())
		}
		for pause := min(askAgainIn*time.Duration(failures), absentAfter); ; pause = askAgainIn {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(pause):
			}
			if _, err = e.ask(ctx, request{Verb: prepare}); !errors.Is(err, errAgain) {
				break
			}
			failures = 0
		}
		if err != nil {
			return err
		}
	}
}

// ask sends a request to the run, repeating it while the run is busy. It returns errAgain if no reply comes.
func (e *errand) ask(ctx context.Context, req request) (reply, error) {
	req.Step, req.Worker, req.Process = e.id, e.shift.Name, e.shift.process
	data, err := encode(ctx, e.transit(), req)
	if err != nil {
		return reply{}, err
	}
	msg := &nats.Msg{Subject: runSubject(e.run), Header: nats.Header{ticketHeader: {rand.Text()}}, Data: data}
	for {
		askCtx, cancel := context.WithTimeout(ctx, askFor)
		answer, err := e.shift.conn.RequestMsgWithContext(askCtx, msg)
		cancel()
		if err != nil {
			return reply{}, errAgain
		}
		var got reply
		if err := decode(ctx, e.transit(), answer.Data, &got); err != nil {
			return reply{}, err
		}
		if err := got.err(); !errors.Is(err, errBusy) {
			return got, err
		}
	}
}

// relay implements step.Progress for a remote worker by publishing updates to the run. Delivery is not
// guaranteed, but the step's transcript keeps the full output.
type relay struct{ *shift }

func (r relay) Doing(h step.Header, what string)    { r.tell(h, news{Doing: what}) }
func (r relay) Acted(h step.Header, a step.Action)  { r.tell(h, news{Action: &a}) }
func (r relay) Checked(h step.Header, c step.Check) { r.tell(h, news{Check: &c}) }

func (r relay) Output(h step.Header, output []byte) {
	if e, ok := r.inHand.Load(h.ID); ok && e.(*errand).raw {
		for chunk := range slices.Chunk(output, 64<<10) {
			r.tell(h, news{Output: chunk})
		}
	}
}

func (r relay) tell(h step.Header, n news) {
	n.Step, n.Worker = h.ID, r.Name
	data, _ := json.Marshal(n)
	_ = r.conn.Publish(runSubject(h.ID.Run()), data)
}
