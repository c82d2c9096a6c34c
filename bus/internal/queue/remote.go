package queue

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// remoteClient is the client of a worker in another process than the run.
type remoteClient struct {
	*remoteWorker
	id      step.ID
	granted grant
	copy    step.CheckoutCopy
}

func (c *remoteClient) addressed(req request) request {
	req.Step, req.Worker = c.id, c.Name
	return req
}

// insist makes a call until the run has answered it or ctx ends.
func (c *remoteClient) insist(ctx context.Context, do func(*call) error) error {
	for {
		call := c.server.call(ctx, c.id.Run(), true)
		if err := call.cause(do(call)); !errors.Is(err, ErrNoAnswer) || !sleep(ctx, retryAfter) {
			return err
		}
	}
}

func (c *remoteClient) claim(ctx context.Context) (grant, error) {
	if !c.serves(c.id.Run()) {
		return grant{}, ErrNoAnswer
	}
	if err := c.server.call(ctx, c.id.Run(), false).ask(c.addressed(request{Claim: version}), &c.granted); err != nil {
		return grant{}, err
	}
	if c.granted.Step.Origin == nil {
		return grant{}, errOtherVersion
	}
	c.wantsOutput.Store(c.id, c.granted.Raw)
	c.Began(c.granted.Step.Header)
	return c.granted, nil
}

func (c *remoteClient) renew(ctx context.Context) error {
	if !sleep(ctx, heartbeat) {
		return ctx.Err()
	}
	return c.server.call(ctx, c.id.Run(), false).ask(c.addressed(request{Renew: true}), nil)
}

// prepare fetches the trees and rules that the step needs and this worker lacks.
func (c *remoteClient) prepare(ctx context.Context) (step.Executor, error) {
	s, keep := c.granted.Step, context.WithoutCancel(ctx)
	var err error
	if c.copy, err = c.Dir.CopyOf(keep, *s.Origin, relay{c.remoteWorker}); err != nil {
		return nil, err
	}
	lacks, err := c.copy.Lacks(keep, s.Artifacts())
	if err != nil || lacks.Empty() {
		return c.copy, err
	}
	return c.copy, c.insist(ctx, func(call *call) error {
		if err := json.NewEncoder(call).Encode(c.addressed(request{Fetch: &lacks})); err != nil {
			return err
		}
		if err := c.copy.Unpack(ctx, call, lacks); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, call)
		return err
	})
}

func (c *remoteClient) finish(ctx context.Context, r step.Result) (next step.ID, err error) {
	r.Step, r.Worker = c.id, c.Name
	s := c.granted.Step
	err = c.insist(ctx, func(call *call) error {
		err := json.NewEncoder(call).Encode(c.addressed(request{Finish: &handIn{Input: s.Input, Result: r}}))
		if artifacts := r.Artifacts(s); err == nil && !artifacts.Empty() {
			err = c.copy.Pack(ctx, call, artifacts)
		}
		if err != nil {
			return err
		}
		return call.readReply(&next)
	})
	return next, err
}

func (c *remoteClient) giveBack(ctx context.Context, f failure) error {
	return c.insist(ctx, func(call *call) error { return call.ask(c.addressed(request{GiveBack: &f}), nil) })
}

// relay implements step.Progress by publishing to the step's run. Delivery is not guaranteed, but the
// step's transcript keeps the full output.
type relay struct{ *remoteWorker }

func (r relay) Doing(h step.Header, what string)    { r.publish(h, progress{Doing: what}) }
func (r relay) Acted(h step.Header, a step.Action)  { r.publish(h, progress{Action: &a}) }
func (r relay) Checked(h step.Header, c step.Check) { r.publish(h, progress{Check: &c}) }

func (r relay) Output(h step.Header, output []byte) {
	if wanted, _ := r.wantsOutput.Load(h.ID); wanted == true {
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
