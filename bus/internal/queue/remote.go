package queue

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// errFetchCut means that a step was interrupted before its trees had come, and so has not begun.
var errFetchCut = errors.New("the transfer was interrupted")

// ask repeats a request until the run has answered or ctx ends. A claim or a renewal is tried only once.
func (w *remoteWorker) ask(ctx context.Context, req request) (reply, error) {
	req.PRD = w.PRD
	if req.Verb == fail && w.Dir.HasCall(req.Step) {
		req.Called = true // perhaps before this process started
	}
	for patient := req.Verb != claim && req.Verb != renew; ; {
		r, err := w.server.call(ctx, req.Step.Run(), patient).ask(req)
		if !patient || !errors.Is(err, ErrNoAnswer) || !sleep(ctx, retryAfter) {
			return r, err
		}
	}
}

// prepare fetches the trees and rules that the step needs and this worker lacks.
func (w *remoteWorker) prepare(ctx context.Context, s step.Step) (executor, error) {
	w.Began(s.Header)
	keep := context.WithoutCancel(ctx)
	e, err := w.Dir.CopyOf(keep, *s.Origin, relay{w})
	if err != nil {
		return nil, err
	}
	lacks, err := e.Lacks(keep, s.Artifacts())
	if err != nil || lacks.Empty() {
		return e, err
	}
	_, err = w.ask(ctx, request{Verb: fetch, Step: s.ID, Worker: w.Name, Artifacts: lacks, store: e})
	if err != nil && ctx.Err() != nil {
		err = errFetchCut
	}
	return e, err
}

// relay implements step.Progress by publishing to the step's run. Delivery is not guaranteed, but the
// step's transcript keeps the full output.
type relay struct{ *remoteWorker }

func (r relay) Doing(h step.Header, what string)    { r.publish(h, progress{Doing: what}) }
func (r relay) Acted(h step.Header, a step.Action)  { r.publish(h, progress{Action: &a}) }
func (r relay) Checked(h step.Header, c step.Check) { r.publish(h, progress{Check: &c}) }

func (r relay) Output(h step.Header, output []byte) {
	if r.presence.look().others[runKeys+h.ID.Run()].status.WantsOutput {
		for chunk := range slices.Chunk(output, firstChunk) {
			r.publish(h, progress{Output: chunk})
		}
	}
}

func (r relay) publish(h step.Header, p progress) {
	p.Step, p.Worker = h.ID, r.Name
	data, _ := json.Marshal(p)
	_ = r.server.conn.Publish(runSubject(h.ID.Run()), data)
}
