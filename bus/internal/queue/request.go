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
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type verb string

const (
	claim  verb = "claim"
	renew  verb = "renew"
	fetch  verb = "fetch"
	finish verb = "finish"
	fail   verb = "fail"
	person verb = "person"
)

// request is the first line of a call to a run.
type request struct {
	Verb    verb        `json:"verb"`
	Version string      `json:"version"`
	Step    step.ID     `json:"step,omitempty"`
	Worker  step.Worker `json:"worker,omitempty"`
	// PRD, if set, is the only one that the worker takes steps from.
	PRD string `json:"prd,omitempty"`
	// Artifacts are what to fetch. The reply is their archive.
	Artifacts step.Artifacts `json:"artifacts,omitzero"`
	// Result is the step's result, in a finish request. Input is the tree that the step started from. An archive
	// of the trees and blobs that the result names follows the request.
	Result *step.Result `json:"result,omitempty"`
	Input  step.Tree    `json:"input,omitempty"`
	// Reason is why the worker failed. Called says that it had already made the step's model call.
	Reason string `json:"reason,omitempty"`
	Called bool   `json:"called,omitempty"`
	// Person is a user's command to the run: a review, a correction of a task or a change of plan.
	Person workflow.Request `json:"person,omitzero"`

	// store is where the worker keeps trees and blobs. The field named of is the step that produced Result.
	store step.ArtifactStore
	of    *step.Step
}

// reply answers any request but a fetch.
type reply struct {
	// Step is the step that was claimed.
	Step step.Step `json:"step,omitzero"`
	// Stopping says to start nothing, and to hand in what there is.
	Stopping bool `json:"stopping,omitempty"`
	// Next is the task's next step, if that is for the same worker, so that the worker can keep room for it.
	Next step.ID `json:"next,omitempty"`
	// Blame, if set, describes a fault of the worker's own that kept its result from being recorded. The worker
	// must then give the step back.
	Blame string `json:"blame,omitempty"`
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
	if err != nil {
		return err
	}
	sameMachine := from.conn == d.servers[0].conn
	if json.Unmarshal(line, &req) != nil || req.Version != version {
		return errors.New("the run uses another version of Tenaz; give the run and its workers the same one")
	} else if req.Verb == person && sameMachine {
		return d.submit(d.ctx, req.Person)
	}
	// Other processes may touch only steps that need nothing but a workspace.
	s, open := d.lookUp(req.Step)
	switch {
	case !open, s.Placement != step.Isolated, req.Worker == "", req.Worker == step.Local:
		return workflow.ErrNotYours
	case req.Verb == fetch:
		return d.checkout.Pack(d.ctx, io.MultiWriter(out, d.meter(s.TaskID, "sent to", req.Worker)), req.Artifacts)
	case req.Verb == finish:
		if err := d.receive(s.Step, req, io.TeeReader(in, d.meter(s.TaskID, "received from", req.Worker))); err != nil {
			return err
		}
	}
	r, err := d.ask(d.ctx, req)
	if err != nil {
		return err
	}
	if req.Verb == claim {
		origin, err := d.checkout.Describe(d.ctx, r.Step)
		if err != nil {
			return d.abort(s.ID, err)
		}
		if r.Step.Origin = &origin; !sameMachine {
			origin.Root, origin.GitDir = "", ""
		}
	}
	return json.NewEncoder(out).Encode(r)
}

// receive stores the trees and blobs that a result names, so that the history never refers to missing data.
func (d *Dispatcher) receive(s step.Step, req request, archive io.Reader) error {
	r := req.Result
	switch {
	case r == nil || r.Step != s.ID || r.Worker != req.Worker || r.Tree == "":
		return errors.New("its result was refused: it is not whole")
	case req.Input != s.Input:
		return workflow.ErrNotYours
	}
	refusal := d.checkout.Unpack(d.ctx, archive, r.Artifacts(s))
	if _, err := io.Copy(io.Discard, archive); err != nil || refusal == nil {
		return err
	} else if s.Kind.Paid() {
		// The fault may be this machine's, and sending the result again would not mend it.
		return d.abort(s.ID, fmt.Errorf("the result from worker %s was refused, and is kept there: %w", r.Worker, refusal))
	}
	return fmt.Errorf("its result was refused: %w", refusal)
}

// abort stops the run for a failure on its own side. The step's worker keeps its claim for a resume.
func (d *Dispatcher) abort(id step.ID, cause error) error {
	_ = d.submit(d.ctx, workflow.Abort{Step: id, Failures: []workflow.Failure{{Worker: step.Local, Reason: cause.Error()}}})
	return ErrNoAnswer
}

func (d *Dispatcher) showProgress(data []byte) {
	var p progress
	if json.Unmarshal(data, &p) != nil {
		return
	}
	switch s, open := d.lookUp(p.Step); {
	case !open, s.Placement != step.Isolated, s.Worker != p.Worker:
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

// meter is a writer that only counts.
type meter func(bytes int)

func (m meter) Write(p []byte) (int, error) {
	m(len(p))
	return len(p), nil
}

// meter returns a writer that tells the user every few seconds how much has been written to it.
func (d *Dispatcher) meter(task plan.TaskID, direction string, w step.Worker) meter {
	total, told := 0, time.Now()
	return func(bytes int) {
		if total += bytes; time.Since(told) > absentAfter {
			told = time.Now()
			d.watcher.Transferring(task, fmt.Sprintf("%.1f MB %s worker %s so far", float64(total)/1e6, direction, w))
		}
	}
}

// Request sends a person's request to a live run on the store's server. If the run refuses it, the error
// is a *workflow.UsageError.
func Request(ctx context.Context, s Server, run workflow.RunID, r workflow.Request) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := s.call(ctx, string(run), false).ask(request{Verb: person, Person: r})
	if err != nil && !slices.Contains(knownErrors, err) {
		return &workflow.UsageError{Message: err.Error()}
	}
	return err
}

// ask sends a request and reads the reply. Snapshots and transcripts follow a finish request, and precede
// the reply to a fetch.
func (c *call) ask(req request) (r reply, err error) {
	req.Version = version
	switch err = json.NewEncoder(c).Encode(req); {
	case err != nil:
	case req.Verb == finish:
		err = req.store.Pack(c.ctx, c, req.Result.Artifacts(*req.of))
	case req.Verb == fetch:
		err = req.store.Unpack(c.ctx, c, req.Artifacts)
	}
	if err == nil {
		var rest []byte
		if rest, err = io.ReadAll(c); req.Verb != fetch && len(rest) > 0 {
			err = json.Unmarshal(rest, &r)
		}
	}
	// Prefer the call's own error, since Pack, Unpack or the JSON encoder may have replaced it with another.
	if c.err != nil && !errors.Is(c.err, io.EOF) {
		return r, c.err
	}
	return r, err
}
