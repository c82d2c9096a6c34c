package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow/plan"
)

// retryAfter is how long to wait before reading again after an error.
const retryAfter = 5 * time.Second

// runs tracks a checkout's runs. It reads new events only when the page asks for them.
type runs struct {
	project *app.Project
	// only is set if the user named one PRD, and no others are shown.
	only bool

	mu       sync.Mutex
	followed []*followed
	// histories is how many histories the store had when its runs were last listed.
	histories int
	listing   lastError
	// version grows whenever there is something new to show.
	version int
}

type followed struct {
	doc      app.Document
	follower *app.Follower
	record   *app.Record
	live     bool
	lastError
}

// lastError is the error from the latest attempt to read something, if it failed.
type lastError struct {
	problem string
	at      time.Time
}

func (s *lastError) backingOff() bool { return s.problem != "" && time.Since(s.at) < retryAfter }

// set records the result of a read, and reports whether the message has changed.
func (s *lastError) set(err error) bool {
	before := s.problem
	*s = lastError{}
	if err != nil {
		*s = lastError{err.Error(), time.Now()}
	}
	return s.problem != before
}

func newRuns(p *app.Project, doc app.Document) *runs {
	rs := &runs{project: p, only: doc.Path != ""}
	if rs.only {
		rs.follow(doc)
	}
	return rs
}

func (rs *runs) follow(doc app.Document) {
	rs.followed = append(rs.followed, &followed{doc: doc, follower: rs.project.FollowWithHeldOut(doc)})
}

func (rs *runs) find(prd string) *followed {
	if i := slices.IndexFunc(rs.followed, func(f *followed) bool { return f.doc.Path == prd }); i >= 0 {
		return rs.followed[i]
	}
	return nil
}

// discover starts following any PRD that has had its first run. Listing runs reads every history, so it is
// done only when the number of histories has changed.
func (rs *runs) discover(ctx context.Context) {
	histories := bus.CountHistories(rs.project.Store)
	if rs.only || histories == rs.histories || rs.listing.backingOff() {
		return
	}
	listed, err := rs.project.List(ctx)
	for _, l := range listed {
		switch prd := l.Run().PRD.Path; {
		case prd == "":
			err = l.Err
		case rs.find(prd) == nil:
			rs.follow(app.Document{Name: prd, Path: prd})
		}
	}
	rs.listing.set(err)
	if err == nil {
		rs.histories = histories
	}
	rs.version++
}

// catchUp reads the run's new events, and reports whether the page needs updating.
func (f *followed) catchUp(ctx context.Context, p *app.Project) bool {
	if f.backingOff() {
		return false
	}
	events, err := f.follower.Next(ctx)
	if err != nil {
		f.follower = p.FollowWithHeldOut(f.doc) // start over, as the failed read may have skipped events
		return f.set(err)
	}
	wasLive := f.live
	f.record = f.follower.Record
	f.live = f.record != nil && f.record.Live
	changed := f.set(nil) || len(events) > 0 || f.live != wasLive
	if changed && f.record != nil {
		countCrashes(f.record.Run(), p.Activity(f.doc.Path))
	}
	return changed
}

// liveThenLatest orders live runs first, and then the most recently updated.
func liveThenLatest(a, b *followed) int {
	key := func(f *followed) (live int, at time.Time) {
		if f.live {
			live = 1
		}
		if f.record != nil {
			at = f.record.Run().UpdatedAt
		}
		return live, at
	}
	aLive, aAt := key(a)
	bLive, bAt := key(b)
	return cmp.Or(bLive-aLive, bAt.Compare(aAt))
}

// state returns the state of the PRD's run. If there is no such PRD, it shows the live or latest run. It
// returns nil if nothing has changed since the version that the page passed as seen.
func (rs *runs) state(ctx context.Context, prd, seen string) *state {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.discover(ctx)
	for _, f := range rs.followed {
		if f.catchUp(ctx, rs.project) {
			rs.version++
		}
	}
	s := &state{Version: fmt.Sprint(rs.version, " ", prd), Now: time.Now().UnixMilli(), Problem: rs.listing.problem}
	if s.Version == seen {
		return nil
	}
	slices.SortStableFunc(rs.followed, liveThenLatest)
	for _, f := range rs.followed {
		s.PRDs = append(s.PRDs, f.doc.Path)
	}
	if len(rs.followed) > 0 {
		f := cmp.Or(rs.find(prd), rs.followed[0])
		s.PRD, s.Problem = f.doc.Path, cmp.Or(f.problem, s.Problem)
		if f.record != nil {
			s.Run = summarise(f.record)
		}
	}
	return s
}

// task returns a task's details, or nil if there is no such task. The caller may use the Record only to read
// diffs, since the rest of it is guarded by rs.mu.
func (rs *runs) task(ctx context.Context, prd string, id plan.TaskID) (*app.Record, *taskDetail) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	f := rs.find(prd)
	if f == nil || f.record == nil || f.record.Run().Task(id) == nil {
		return nil, nil
	}
	return f.record, detail(ctx, f.record, f.record.Run().Task(id))
}

// activity returns what a PRD's run is doing, or nil if it has no run.
func (rs *runs) activity(prd string) *activity {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	f := rs.find(prd)
	if f == nil || f.record == nil {
		return nil
	}
	return activityOf(f.record.Run(), rs.project.Activity(prd))
}
