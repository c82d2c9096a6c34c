package queue

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// request is the first line of a call to a run. One of the fields after Worker is set.
type request struct {
	Step   step.ID     `json:"step,omitempty"`
	Worker step.Worker `json:"worker,omitempty"`

	// Claim is the worker's version. The reply is a grant.
	Claim string `json:"claim,omitempty"`
	Renew bool   `json:"renew,omitempty"`
	// Fetch asks for trees and ignore rules. The reply is their archive.
	Fetch *step.Artifacts `json:"fetch,omitempty"`
	// Finish is followed by the archive of what the result names. The reply is what Dispatcher.finish returns.
	Finish   *handIn          `json:"finish,omitempty"`
	GiveBack *failure         `json:"give_back,omitempty"`
	Review   *workflow.Review `json:"review,omitempty"`
}

// grant is a step that has been claimed.
type grant struct {
	Step step.Step `json:"step"`
	// Stopping says to start nothing, and to hand in only an answer that was saved before a crash.
	Stopping bool `json:"stopping,omitempty"`
	// Raw asks the worker to send the agent's raw output.
	Raw bool `json:"raw,omitempty"`
}

type handIn struct {
	// Input is the tree that the step started from.
	Input  step.Tree   `json:"input"`
	Result step.Result `json:"result"`
}

// failure is why a worker could not do a step.
type failure struct {
	Reason string `json:"reason"`
	// Called says that the step's model call had been made.
	Called bool `json:"called,omitempty"`
}

// progress is a message from a worker that needs no reply. One of the fields after Worker is set.
type progress struct {
	Step   step.ID      `json:"step"`
	Worker step.Worker  `json:"worker"`
	Doing  string       `json:"doing,omitempty"`
	Action *step.Action `json:"action,omitempty"`
	Check  *step.Check  `json:"check,omitempty"`
	Output []byte       `json:"output,omitempty"`
}

// listen answers other processes on a server until the dispatcher stops. Calls and progress share a
// subject, which keeps a step's progress ahead of its result.
func (d *Dispatcher) listen(s Server, run workflow.RunID) {
	r := &responder{calls: map[string]*openCall{}, handle: func(in io.Reader, out io.Writer) error {
		err := d.answer(s, bufio.NewReader(in), out)
		// A run that has ended may be resumed and want the worker's result, so have it try again.
		if err != nil && (d.ctx.Err() != nil || errors.Is(err, workflow.ErrEnded)) {
			return ErrNoAnswer
		}
		return err
	}}
	// Subscribe fails only on a closed connection. A disconnected one subscribes when it reconnects.
	sub, _ := s.conn.Subscribe(runSubject(string(run)), func(msg *nats.Msg) {
		if msg.Reply == "" {
			d.showProgress(msg.Data)
		} else {
			r.respond(msg)
		}
	})
	d.running.Go(func() {
		<-d.ctx.Done()
		_ = sub.Unsubscribe()
		r.close()
	})
}

func (d *Dispatcher) answer(from Server, in *bufio.Reader, out io.Writer) error {
	var req request
	line, err := in.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &req)
	}
	if err != nil {
		return err
	}
	sameMachine := from.conn == d.store.server.conn
	if req.Review != nil && sameMachine {
		return d.submit(d.ctx, *req.Review)
	}
	s, ok := d.isolated(req.Step)
	switch {
	case !ok || req.Worker == "" || req.Worker == step.Local:
		return workflow.ErrNotYours
	case req.Claim == version:
		g, err := d.claimRemotely(s, req.Worker, sameMachine)
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(g)
	case req.Renew:
		return d.renew(d.ctx, s.ID, req.Worker)
	case req.Fetch != nil:
		return d.checkout.Pack(d.ctx, io.MultiWriter(out, d.meter(s, "sent to", req.Worker)), *req.Fetch)
	case req.Finish != nil:
		next, err := d.finishRemotely(s.Step, req, io.TeeReader(in, d.meter(s, "received from", req.Worker)))
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(next)
	case req.GiveBack != nil:
		return d.giveBack(d.ctx, s.ID, req.Worker, *req.GiveBack)
	}
	return errOtherVersion
}

var errOtherVersion = errors.New("the run uses another version of Tenaz; give the run and its workers the same one")

func (d *Dispatcher) claimRemotely(s workflow.Posting, w step.Worker, sameMachine bool) (grant, error) {
	g, err := d.claim(d.ctx, s.ID, w)
	if err != nil {
		return g, err
	}
	origin, err := d.checkout.Describe(d.ctx, g.Step)
	if err != nil {
		return g, d.abort(s.ID, err)
	}
	if !sameMachine {
		origin.Root, origin.GitDir = "", ""
	}
	g.Step.Origin, g.Raw = &origin, d.watcher.WantsOutput()
	return g, nil
}

// finishRemotely stores the trees and blobs that a result names before it records the result, so that
// the history never refers to missing data.
func (d *Dispatcher) finishRemotely(s step.Step, req request, archive io.Reader) (step.ID, error) {
	r := req.Finish.Result
	switch {
	case r.Step != s.ID || r.Worker != req.Worker || r.Tree == "":
		return "", errors.New("its result was refused: it is not whole")
	case req.Finish.Input != s.Input:
		return "", workflow.ErrNotYours
	}
	var refusal error
	if artifacts := r.Artifacts(s); !artifacts.Empty() {
		refusal = d.checkout.Unpack(d.ctx, archive, artifacts)
	}
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return "", err
	}
	switch {
	case refusal != nil && s.Kind.Paid():
		// The fault may be this machine's, so another worker must not make the call again.
		return "", d.abort(s.ID, fmt.Errorf("the result from worker %s was refused, and is kept there: %w", r.Worker, refusal))
	case refusal != nil:
		return "", fmt.Errorf("its result was refused: %w", refusal)
	}
	return d.finish(d.ctx, r)
}

// abort stops the run for a failure on its own side. The step's worker keeps its claim for a resume.
func (d *Dispatcher) abort(id step.ID, cause error) error {
	_ = d.submit(d.ctx, workflow.Abort{Step: id, Failures: []workflow.Failure{{Worker: step.Local, Reason: cause.Error()}}})
	return ErrNoAnswer
}

// isolated returns an open step that needs only a workspace. Other processes may touch no other kind.
func (d *Dispatcher) isolated(id step.ID) (workflow.Posting, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.open[id]; s != nil && s.Placement == step.Isolated {
		return *s.Posting, true
	}
	return workflow.Posting{}, false
}

func (d *Dispatcher) showProgress(data []byte) {
	var p progress
	if json.Unmarshal(data, &p) != nil {
		return
	}
	switch s, ok := d.isolated(p.Step); {
	case !ok || s.Worker != p.Worker:
	case p.Action != nil:
		d.watcher.Acted(s.Header, *p.Action)
	case p.Check != nil:
		d.watcher.Checked(s.Header, *p.Check)
	case p.Output != nil:
		d.watcher.Output(s.Header, p.Output)
	default:
		d.watcher.Doing(s.Header, p.Doing)
	}
}

// meter counts what is written to it, and reports the total every few seconds.
type meter struct {
	bytes    int
	reported time.Time
	report   func(bytes int)
}

func (d *Dispatcher) meter(s workflow.Posting, direction string, w step.Worker) *meter {
	return &meter{reported: time.Now(), report: func(bytes int) {
		d.watcher.Transferring(s.TaskID, fmt.Sprintf("%.1f MB %s worker %s so far", float64(bytes)/1e6, direction, w))
	}}
}

func (m *meter) Write(p []byte) (int, error) {
	if m.bytes += len(p); time.Since(m.reported) > absentAfter {
		m.reported = time.Now()
		m.report(m.bytes)
	}
	return len(p), nil
}

// Review sends a person's review to a live run on the store's server. If the run refuses it, the error
// is a *workflow.UsageError.
func Review(ctx context.Context, s Server, run workflow.RunID, review workflow.Review) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.call(ctx, string(run), false).ask(request{Review: &review}, nil)
	if err != nil && !slices.Contains(knownErrors, err) {
		return &workflow.UsageError{Message: err.Error()}
	}
	return err
}

// ask sends a request that has no archive, and decodes the reply unless that is nil.
func (c *call) ask(req request, reply any) error {
	if err := json.NewEncoder(c).Encode(req); err != nil {
		return err
	}
	return c.readReply(reply)
}

func (c *call) readReply(reply any) error {
	data, err := io.ReadAll(c)
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(data, reply)
}
