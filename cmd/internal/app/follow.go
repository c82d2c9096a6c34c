package app

import (
	"context"
	"time"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
)

// FollowEvery is the interval at which to poll Follower.Next.
const FollowEvery = 100 * time.Millisecond

// Follower reads a PRD's run from another process as it goes, without slowing it. It is not safe for
// concurrent use, and neither is its Record while Next runs.
type Follower struct {
	project *Project
	doc     Document
	tail    *bus.Tail
	heldOut bool
	// Record is nil until there is a run, and is replaced after a reset.
	Record *Record
}

// Follow returns a follower that has read nothing yet.
func (p *Project) Follow(doc Document) *Follower {
	return &Follower{project: p, doc: doc, tail: bus.NewTail(p.Store, doc.Path)}
}

// FollowWithHeldOut is Follow for a terminal or the dashboard. Its Record has the output of held-out tests,
// which no other Record has.
func (p *Project) FollowWithHeldOut(doc Document) *Follower {
	f := p.Follow(doc)
	f.heldOut = true
	return f
}

// Next applies the events since the last call to f.Record, and returns them. It does not wait for more.
func (f *Follower) Next(ctx context.Context) ([]workflow.Event, error) {
	// Look at the lock before reading events, so that a run that is reported as not live has been read to its end.
	pid, live := storage.Holder(f.project.liveLock(f.doc.Path))
	events, err := f.tail.Next(ctx)
	if err != nil {
		return nil, withCure(err, f.doc)
	}
	for _, e := range events {
		if e.Started != nil {
			repo, err := tree.Open(ctx, f.project.Checkout)
			if err != nil {
				return nil, err
			}
			f.Record = f.project.blankRecord(repo)
			f.Record.WithHeldOut = f.heldOut
		}
		if _, err := f.Record.Apply(e); err != nil {
			return nil, withCure(err, f.doc)
		}
	}
	if f.Record != nil {
		f.Record.PID, f.Record.Live = pid, live
	}
	return events, nil
}
