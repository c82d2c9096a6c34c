package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// ticket tracks a worker's request while the run works on it. The encoded reply is in data once done is
// closed.
type ticket struct {
	done chan struct{}
	data []byte
}

// listen subscribes to what workers and reviewers send, until the queue stops.
func (q *Queue) listen(run string) {
	subscribe := func(line *nats.Conn, subject string, handle nats.MsgHandler) {
		// Subscribe fails only on a closed connection. A disconnected one subscribes when it reconnects.
		if sub, err := line.Subscribe(subject, handle); err == nil {
			context.AfterFunc(q.ctx, func() { _ = sub.Unsubscribe() })
		}
	}
	subscribe(q.lines[0], reviewSubject(run), q.takeReview)
	for _, line := range q.lines {
		subscribe(line, helloSubject, q.greet)
		subscribe(line, runSubject(run), func(msg *nats.Msg) { q.accept(line, msg) })
	}
}

func (q *Queue) greet(msg *nats.Msg) {
	var h hello
	if json.Unmarshal(msg.Data, &h) == nil && isRemote(h.Name) {
		q.update(func() {
			if !q.roster.usurps(h.Name, h.Process) {
				q.roster.workers[h.Name] = heard{h, time.Now()}
			}
		})
	}
}

func isRemote(name step.Worker) bool { return name != "" && name != step.Local }

// open returns the pending step with the given ID, provided that it runs in an isolated workspace. Remote
// workers may not touch any other kind.
func (q *Queue) open(id step.ID) (workflow.Posting, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if p := q.find(id); p != nil && p.Placement == step.Isolated {
		return *p, true
	}
	return workflow.Posting{}, false
}

func (q *Queue) relay(msg *nats.Msg) {
	var n news
	if json.Unmarshal(msg.Data, &n) != nil {
		return
	}
	switch p, ok := q.open(n.Step); {
	case !ok || p.Worker != n.Worker:
	case n.Action != nil:
		q.watcher.Acted(p.Header, *n.Action)
	case n.Check != nil:
		q.watcher.Checked(p.Header, *n.Check)
	case n.Output != nil:
		q.watcher.Output(p.Header, n.Output)
	default:
		q.watcher.Doing(p.Header, n.Doing)
	}
}

// accept handles a message from a worker: it relays a progress update, and answers a request. If the answer
// takes longer than repeatEvery, it replies errBusy and the worker asks again.
func (q *Queue) accept(line *nats.Conn, msg *nats.Msg) {
	if msg.Reply == "" {
		q.relay(msg)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ctx.Err() != nil {
		return
	}
	name := msg.Header.Get(ticketHeader)
	t := q.tickets[name]
	if t == nil {
		t = &ticket{done: make(chan struct{})}
		q.tickets[name] = t
		q.running.Go(func() {
			defer close(t.done)
			t.data = q.answerMessage(transit{conn: line, creates: true}, msg.Data)
		})
	}
	q.running.Go(func() {
		select {
		case <-t.done:
			q.mu.Lock()
			delete(q.tickets, name)
			q.mu.Unlock()
			_ = msg.Respond(t.data)
		case <-time.After(repeatEvery):
			data, _ := json.Marshal(reply{}.refusing(errBusy))
			_ = msg.Respond(data)
		}
	})
}

func (q *Queue) answerMessage(via transit, data []byte) []byte {
	var (
		req request
		out reply
	)
	err := decode(q.ctx, via, data, &req)
	if err == nil {
		out, err = q.answer(via, req)
	}
	if err != nil && q.ctx.Err() != nil {
		err = errAgain
	}
	if data, err = encode(q.ctx, via, out.refusing(err)); err != nil {
		data, _ = json.Marshal(reply{}.refusing(err))
	}
	return data
}

func (q *Queue) answer(via transit, req request) (reply, error) {
	p, ok := q.open(req.Step)
	if !ok || !isRemote(req.Worker) {
		return reply{}, workflow.ErrNotYours
	}
	claim := workflow.Claim{Step: req.Step, Worker: req.Worker}
	switch req.Verb {
	case take:
		return q.give(via, p, claim, req.Process)
	case renew:
		return reply{}, q.submit(q.ctx, claim)
	case prepare:
		_, _ = via.bucket(q.ctx) // the transfer that follows fails if this does
		return reply{}, nil
	case fetch:
		parcel, err := via.send(q.ctx, q.home, req.Goods)
		return reply{Parcel: parcel}, err
	case finish:
		return reply{}, q.takeIn(via, p.Step, req)
	case abort:
		return reply{}, q.submit(q.ctx, workflow.Abort{Step: req.Step, Worker: req.Worker, Message: req.Message})
	}
	return reply{}, fmt.Errorf("the run does not know %q; upgrade it", req.Verb)
}

func (q *Queue) give(via transit, p workflow.Posting, claim workflow.Claim, process string) (reply, error) {
	q.mu.Lock()
	known, twin := q.roster.knows(claim.Worker), q.roster.usurps(claim.Worker, process)
	q.mu.Unlock()
	if twin {
		return reply{}, errTwin
	} else if p.Early || !known {
		return reply{}, errAgain
	}
	claimed := q.submit(q.ctx, claim)
	if !granted(claimed) {
		return reply{}, claimed
	}
	origin, err := q.home.Describe(q.ctx, p.Step)
	if err != nil {
		return reply{}, errors.Join(err, q.submit(q.ctx, workflow.Abort{Step: p.ID, Worker: claim.Worker, Message: err.Error()}))
	}
	if via.conn != q.lines[0] {
		origin.Root, origin.GitDir = "", ""
	}
	p.Origin = &origin
	return reply{Step: &p.Step, Raw: q.watcher.WantsOutput()}, claimed
}

// takeIn accepts a worker's result. It first copies the trees and blobs that the result names into the run's
// checkout, so that the history never refers to missing data.
func (q *Queue) takeIn(via transit, s step.Step, req request) error {
	r := req.Result
	switch {
	case r == nil || r.Step != s.ID || r.Worker != req.Worker || r.Tree == "":
		return errors.New("its result was refused: it is not whole")
	case req.Input != s.Input:
		return workflow.ErrNotYours
	}
	if err := via.receive(q.ctx, q.home, r.Artifacts(s), req.Parcel); err != nil {
		return fmt.Errorf("its result was refused: %w", err)
	}
	return q.submit(q.ctx, workflow.Finish(*r))
}
