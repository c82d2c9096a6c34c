package workflow

import (
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// The reasoner is a model that is asked why a task keeps failing. It can add advice to a prompt
// or end a task early. Nothing in this file touches a check's result, so no reply can pass a task.

// reasoning is what the reasoner has been asked, and has said, about a task.
type reasoning struct {
	// stall is the task's latest stall: too many attempts in a row that failed in the same way.
	stall *stall
	// stalls counts the task's stalls.
	stalls int

	diagnoses int
	// diagnosedAt is the attempt that the last diagnosis was about.
	diagnosedAt int
	advice      *advice
	// postMortems are the fingerprints of the failures that have had a post-mortem, which asks the reasoner why
	// its advice did not help.
	postMortems []string
	// halt is the diagnosis that ended the task before its attempts ran out.
	halt *step.Diagnosis
}

type stall struct {
	attempt  int
	feedback step.Feedback
}

// advice is the last diagnosis that gave guidance, with the attempt and the failure that it was about.
type advice struct {
	step.Diagnosis
	attempt     int
	fingerprint string
}

// justStalled reports whether a stall has been recorded for the task's latest attempt.
func (t *task) justStalled() bool { return t.stall != nil && t.stall.attempt == t.attempts }

func (s *State) mayReason() bool {
	r := s.settings.Reason
	return r.Enabled && s.reasonerCalls < r.MaxReasonerCallsPerRun && !s.overBudget()
}

// diagnosisDue returns what the reasoner should be asked about a failing task, or "" for nothing.
func (s *State) diagnosisDue(t *task) step.Purpose {
	if !t.justStalled() || t.halt != nil || !s.mayReason() {
		return ""
	}
	if t.followed() != nil && !slices.Contains(t.postMortems, t.fingerprint) {
		return step.PostMortem
	}
	anotherAttempt := s.mayRetry(t) && !s.overIterations()
	if anotherAttempt && t.diagnosedAt < t.attempts && t.diagnoses < s.settings.Reason.MaxDiagnosesPerTask {
		return step.Diagnosing
	}
	return ""
}

// followed returns the advice about the task's present failure, if an attempt has already tried it.
func (t *task) followed() *step.Diagnosis {
	if a := t.advice; a != nil && a.fingerprint == t.fingerprint && a.attempt < t.attempts {
		return &a.Diagnosis
	}
	return nil
}

// guidance returns the advice for the next prompt. Only the attempt right after a diagnosis gets it.
func (t *task) guidance() *step.Diagnosis {
	if a := t.advice; a != nil && a.attempt == t.attempts {
		return &a.Diagnosis
	}
	return nil
}

// lessonDue returns a task that stalled and then passed, to draw a lesson from.
// A pass with a finding teaches nothing, since it may not be honest.
func (s *State) lessonDue() *task {
	if !s.settings.Reason.ExtractLessons || !s.mayReason() {
		return nil
	}
	for _, t := range s.recovered {
		if len(t.presentFindings()) == 0 {
			return t
		}
	}
	return nil
}

// healsToLearn returns the hint corrections that the user has accepted and that should become lessons.
func (s *State) healsToLearn() []step.AcceptedHeal {
	if r := s.settings.Reason; !r.Enabled || !r.ExtractLessons {
		return nil
	}
	return s.acceptedHeals
}

// publishDue reports whether there are lessons to write into the user's tree.
func (s *State) publishDue() bool { return s.Unpublished || len(s.healsToLearn()) > 0 }

// noteAccepted records which of the proposed hint corrections the user has put in an amended plan.
func (s *State) noteAccepted(amended plan.Plan, at time.Time) {
	for _, h := range s.heals {
		if t := s.tasks[h.Task]; t != nil && t.HasHint(h.Old) && !t.HasHint(h.New.Text) && includesHeal(amended, h) {
			s.acceptedHeals = append(s.acceptedHeals, step.AcceptedHeal{Heal: h, PRD: s.prd, At: at})
		}
	}
}

// includesHeal reports whether a plan has the corrected hint that h proposes.
func includesHeal(p plan.Plan, h plan.Heal) bool {
	return slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.ID == h.Task && t.HasHint(h.New.Text) })
}

// reasoned records the result of a call to the reasoner.
func (s *State) reasoned(t *task, purpose step.Purpose, r step.Result) {
	s.spent = s.spent.Plus(r.Called.Usage)
	neverBegan := r.Interrupted && r.Called.Prompt.Blob == ""
	if !neverBegan {
		s.reasonerCalls++
	}
	switch {
	case r.Interrupted:
	case purpose == step.Learning:
		s.recovered = without(s.recovered, t)
		if l := r.Reasoned.Lesson; l != nil && !l.Duplicate {
			s.Unpublished = true
		}
	case purpose == step.PostMortem:
		t.postMortems = append(t.postMortems, t.fingerprint)
	default:
		t.diagnoses++
		t.diagnosedAt = t.attempts
		if d := r.Reasoned.Diagnosis; d != nil && d.Verdict == step.HaltTask {
			t.halt = d
		} else if d != nil {
			t.advice = &advice{Diagnosis: *d, attempt: t.attempts, fingerprint: t.fingerprint}
		}
	}
}
