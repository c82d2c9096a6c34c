package workflow

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// Amending is the event that hands a live run a changed plan or settings. The run cuts short the steps of the
// affected tasks, lets its other steps finish, and then applies the change as a resume with --amend would.
type Amending struct {
	Resumed
	Plan plan.Plan `json:"plan"`
}

// Amend asks a live run to apply a changed plan or settings. Of its Options, only Retry, Note and By are used.
type Amend Amending

// amendment is an Amending that the run has yet to apply.
type amendment struct {
	Amending
	affected map[plan.TaskID]bool
}

func (c Amend) decide(s *State, now time.Time) ([]Event, error) {
	if s.stopping != nil {
		return nil, usageErrorf("the live run is stopping; give the same command again once it has")
	}
	given := c.Options
	// This amendment replaces one that is still waiting, and must not lose that one's retries.
	if a := s.amendment; a != nil && len(given.Retry) == 0 {
		given = a.Options
	} else if a != nil && !lo.Every(given.Retry, a.Options.Retry) {
		return nil, usageErrorf("the live run has yet to take an earlier --retry; name all of the tasks at once, with --retry %s",
			strings.Join(text.Strings(lo.Union(a.Options.Retry, given.Retry)), ","))
	}
	c.Options = s.options
	c.Options.Retry, c.Options.Note, c.Options.By = given.Retry, given.Note, given.By
	if _, err := Amending(c).begin().decide(s, now); err != nil {
		return nil, err
	}
	return []Event{{Amending: new(Amending(c))}}, nil
}

func (a Amending) begin() Begin {
	started := Started{PRD: a.PRD, Plan: a.Plan, Settings: a.Settings, SettingsFile: a.SettingsFile, Options: a.Options}
	return Begin{Started: started, Amend: true, live: true}
}

// ChangePending reports whether the run has been handed another plan or other settings, and has yet to apply them.
func (s *State) ChangePending() bool {
	a := s.amendment
	return a != nil && (len(plan.Compare(s.plan, a.Plan)) > 0 || !s.settings.Equal(a.Settings))
}

func (s *State) amending(a Amending) {
	s.amendment = &amendment{Amending: a, affected: a.begin().affected(plan.Compare(s.plan, a.Plan))}
}

// takeAmendment returns the events that apply the pending amendment, or nil while any worker still has a step.
func (s *State) takeAmendment(now time.Time) []Event {
	if slices.ContainsFunc(s.live(), func(o *openStep) bool { return o.worker != "" }) {
		return nil
	}
	begin := s.amendment.begin()
	events, err := begin.decide(s, now)
	if err != nil {
		// Amend has checked the whole command, and only its --retry can have become invalid since. Go on without
		// that.
		begin.Options.Retry, begin.Options.Note = nil, ""
		events, _ = begin.decide(s, now)
	}
	return events
}

// handedOver reports whether a resume brings the same plan and pass rules as an amendment that the run accepted
// but stopped before applying.
func (s *State) handedOver(c Begin) bool {
	return s.amendment != nil && len(Changes(s.amendment.Plan, c.Plan, s.amendment.Settings, c.Settings)) == 0
}

// Request is a person's command, in a form that can be sent to a run's process. One of its fields is set.
type Request struct {
	Review *Review `json:"review,omitempty"`
	Steer  *Steer  `json:"steer,omitempty"`
	Amend  *Amend  `json:"amend,omitempty"`
}

func (r Request) decide(s *State, now time.Time) ([]Event, error) {
	switch {
	case r.Review != nil:
		return r.Review.decide(s, now)
	case r.Steer != nil:
		return r.Steer.decide(s, now)
	case r.Amend != nil:
		return r.Amend.decide(s, now)
	}
	return nil, usageErrorf("the request is empty")
}
