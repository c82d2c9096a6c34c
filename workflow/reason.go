package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// A reasoner can add words to a prompt or end a task early. Nothing in this
// file touches a check's result, so no reply can pass anything.

// reasoning is what a task's stalls have led to.
type reasoning struct {
	// actions are its last agent's, and stall is what was red at its last stall.
	actions []step.Action
	stall   *step.Feedback

	diagnoses int
	// diagnosedAt is the attempt that the last diagnosis came after.
	diagnosedAt int
	// guide is the last diagnosis that gave guidance, about the failure guidedOn,
	// after attempt guidedAt.
	guide    *step.Diagnosis
	guidedOn string
	guidedAt int
	// postMortems are the failures that have had a post-mortem.
	postMortems []string
	halted      bool
}

func (s *State) mayReason() bool {
	r := s.settings.Reason
	return r.Enabled && s.reasonerCalls < r.MaxReasonerCallsPerRun && !s.overBudget()
}

// diagnosisDue returns what the reasoner is to be asked about a red task, if anything.
func (s *State) diagnosisDue(t *task) step.Purpose {
	switch {
	case !t.stallNoted || t.halted || !s.mayReason():
		return ""
	case t.followed() != nil && !slices.Contains(t.postMortems, t.fingerprint):
		return step.PostMortem
	case s.mayRetry(t) && !s.overIterations() && t.diagnosedAt < t.attempts && t.diagnoses < s.settings.Reason.MaxDiagnosesPerTask:
		return step.Diagnosing
	}
	return ""
}

// followed returns a diagnosis of the task's present failure that an attempt
// has had the guidance of.
func (t *task) followed() *step.Diagnosis {
	if t.guidedOn == t.fingerprint && t.guidedAt < t.attempts {
		return t.guide
	}
	return nil
}

// guidance is for the one attempt that follows a diagnosis.
func (t *task) guidance() *step.Diagnosis {
	if t.guidedAt == t.attempts {
		return t.guide
	}
	return nil
}

// lessonDue returns a task that stalled and then passed, and has yet to be learnt from.
func (s *State) lessonDue() *task {
	if len(s.recovered) == 0 || !s.settings.Reason.ExtractLessons || !s.mayReason() {
		return nil
	}
	return s.recovered[0]
}

// noteAccepted has a lesson written for each proposed heal that a new plan makes.
func (s *State) noteAccepted(amended plan.Plan, at time.Time) {
	if r := s.settings.Reason; !r.Enabled || !r.ExtractLessons {
		return
	}
	for _, h := range s.heals {
		if t := s.tasks[h.Task]; t != nil && t.HasHint(h.Old) && !t.HasHint(h.New.Text) && includesHeal(amended, h) {
			s.acceptedHeals, s.Unpublished = append(s.acceptedHeals, step.AcceptedHeal{Heal: h, PRD: s.prd, At: at}), true
		}
	}
}

// includesHeal reports whether a plan has a heal's new hint.
func includesHeal(p plan.Plan, h plan.Heal) bool {
	return slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.ID == h.Task && t.HasHint(h.New.Text) })
}

// reasoned folds in the result of a call to the reasoner.
func (s *State) reasoned(t *task, role step.Purpose, r step.Result) {
	s.spent = s.spent.Plus(r.Called.Usage)
	if r.Called.Prompt.Blob != "" || !r.Interrupted { // or else it never began
		s.reasonerCalls++
	}
	switch {
	case r.Interrupted:
	case role == step.Learning:
		s.recovered = without(s.recovered, t)
		s.Unpublished = s.Unpublished || r.Reasoned.Lesson != nil && !r.Reasoned.Lesson.Duplicate
	case role == step.PostMortem:
		t.postMortems = append(t.postMortems, t.fingerprint)
	default:
		t.diagnoses, t.diagnosedAt = t.diagnoses+1, t.attempts
		if d := r.Reasoned.Diagnosis; d != nil && d.Verdict == step.HaltTask {
			t.halted = true
		} else if d != nil {
			t.guide, t.guidedOn, t.guidedAt = d, t.fingerprint, t.attempts
		}
	}
}
