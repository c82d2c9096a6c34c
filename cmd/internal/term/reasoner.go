package term

import (
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

var roleNames = map[step.Purpose]string{step.Diagnosing: "diagnosis", step.PostMortem: "post-mortem", step.Learning: "lesson", step.Reviewing: "review"}

func (p *Progress) reasoned(run *report.Run) {
	c := run.SideCalls[len(run.SideCalls)-1]
	switch {
	case c.Diagnosis != nil:
		p.say(Cyan, "    %s (%s confidence): %s", c.Diagnosis.Verdict, c.Diagnosis.Confidence, c.Diagnosis.Hypothesis)
	case c.Lesson != nil && c.Lesson.Duplicate:
		p.say(Dim, "    known already: %s", c.Lesson.Path)
	case c.Lesson != nil:
		p.say(Cyan, "    learnt %s, which is written when the run has finished", c.Lesson.Path)
	case c.Purpose == step.Reviewing && c.Discarded == "":
		if len(c.Objections) == 0 {
			p.say(Dim, "    the reviewer has no objection")
		}
		for _, objection := range c.Objections {
			p.say(Yellow, "    ⚠ the reviewer objects: %s", objection)
		}
	default:
		p.say(Yellow, "    no %s, and the run goes on: %s", roleNames[c.Purpose], c.Discarded)
	}
	if c.Undone.Blob != "" {
		patch := run.SideTranscripts(len(run.SideCalls) - 1)[0]
		p.say(Yellow, "    ⚠ files changed during the call, and were put back; the change is in %s", run.ViewPath(patch.Name))
	}
}

// reasoning prints the summary's notes on diagnoses, lessons, and paths outside the repository.
func (s *Screen) reasoning(run *report.Run) {
	for _, c := range run.HealRoutings() {
		s.paragraph(Yellow, "  the reasoner suspects a hint of %s:", c.Task)
		s.say(Normal, "    %s", c.Diagnosis.Hypothesis)
	}
	lessons := run.NewLessons()
	for i, c := range run.SideCalls {
		if c.Undone.Blob != "" {
			s.paragraph(Yellow, "  files changed during a call that was only to read, and were put back. If you changed them:")
			s.say(Normal, "    git apply %s", Word(run.ViewPath(run.SideTranscripts(i)[0].Name)))
		}
	}
	outside := report.IDs(lo.Filter(run.Tasks, func(t *report.Task, _ int) bool { return len(t.Outside()) > 0 }))
	if len(lessons)+len(outside) > 0 {
		s.print()
	}
	if len(lessons) > 0 {
		s.say(Normal, "  new lessons, to read and commit: %s", Few(lessons))
	}
	if len(run.Evicted) > 0 {
		s.say(Yellow, "  evicted %s to make room; git can bring them back", strings.Join(run.Evicted, ", "))
	}
	if len(outside) > 0 {
		s.say(Dim, "  the report lists paths outside the repository that the agent named in %s", Few(outside))
	}
}

// Proposal prints a model's proposed replacement for a failing hint, and whether it was refused.
func (s *Screen) Proposal(p workflow.Proposed) {
	s.Idle()
	s.say(Bold, "%s", p.Heal.Task)
	s.say(Red, "  - [%s]", p.Heal.Old)
	if p.Heal.New.Text != "" {
		s.say(Green, "  + [%s]", p.Heal.New.Text)
	}
	if p.Refused != "" {
		s.say(Yellow, "  refused: %s", p.Refused)
	} else {
		s.say(Dim, "  red before the task, and green after it")
	}
}
