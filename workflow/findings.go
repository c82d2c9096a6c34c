package workflow

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Finding is a reason to doubt a pass. It stays with its task through retries,
// amendments and resets, until a person signs it off.
type Finding struct {
	step.Finding
	// Edit is the change that it is about, if any. The finding does not count
	// while that is out of the tree.
	Edit step.FindingEdit `json:"edit,omitzero"`

	signedOff *SignOff
}

// FindingRaised gives a task a finding that no step reported.
type FindingRaised struct {
	Task    plan.TaskID  `json:"task"`
	Finding step.Finding `json:"finding"`
}

// withFinding adds f to a list, unless the same finding is open there. The line
// is no part of that, since later work may have moved it.
func withFinding(list []*Finding, f Finding) []*Finding {
	for _, old := range list {
		if old.Guard == f.Guard && old.Path == f.Path && old.Message == f.Message && old.signedOff == nil && !old.Edit.Gone {
			return list
		}
	}
	return append(list, &f)
}

// presentFindings returns the findings whose edit is in the tree. Those of the
// task's latest checks come last, and are kept only if it passes.
func (t *task) presentFindings() []*Finding {
	list := slices.DeleteFunc(slices.Clone(t.findings), func(f *Finding) bool { return f.Edit.Gone })
	for _, f := range t.found {
		list = withFinding(list, Finding{Finding: f})
	}
	return list
}

// keepFindings makes lasting findings of what the gates found in work that has passed.
func (s *State) keepFindings(t *task) {
	for _, f := range t.found {
		edit := step.FindingEdit{Base: t.base.Tree, Left: s.treeOf(t), Path: f.Path}
		t.findings = withFinding(t.findings, Finding{Finding: f, Edit: edit})
	}
	t.found = nil
}

func (t *task) unsignedFindings() []*Finding {
	return slices.DeleteFunc(slices.Clone(t.findings), func(f *Finding) bool { return f.signedOff != nil })
}

// adopt gives the plan's last task the findings of one that has left the plan.
func (s *State) adopt(from plan.TaskID, findings []*Finding) {
	for _, f := range findings {
		heir, orphan := s.lastTask(), *f
		orphan.Message += fmt.Sprintf(" (found in %s, which has left the plan)", from)
		heir.findings = withFinding(heir.findings, orphan)
	}
}

func (s *State) lastTask() *task { return s.order[len(s.order)-1] }

// findingEdits returns the edits that open findings are about.
func (s *State) findingEdits() []step.FindingEdit {
	var edits []step.FindingEdit
	for _, t := range s.order {
		for _, f := range t.unsignedFindings() {
			if f.Edit.Base != f.Edit.Left && !slices.Contains(edits, f.Edit) {
				edits = append(edits, f.Edit)
			}
		}
	}
	return edits
}

// locateEdits takes in which doubted edits are out of the tree.
func (s *State) locateEdits(edits []step.FindingEdit) {
	if len(edits) == 0 {
		return
	}
	for _, t := range s.order {
		for _, f := range t.unsignedFindings() {
			flipped := f.Edit
			flipped.Gone = !flipped.Gone
			if slices.Contains(edits, flipped) {
				f.Edit = flipped
			}
		}
	}
}

// redescribed returns a finding for each task that has passed, and that a new
// plan describes otherwise. Its checks may be green without the new text being met.
func (s *State) redescribed(amended plan.Plan) []FindingRaised {
	var doubts []FindingRaised
	for _, now := range amended.Tasks {
		if t := s.tasks[now.ID]; t != nil && t.hasPassed && !plan.SameBrief(t.Task, now) {
			doubts = append(doubts, FindingRaised{Task: t.ID, Finding: step.Finding{
				Guard:   step.DescriptionAmended,
				Message: "its description or requirements changed after it passed, and no agent has worked on it since; if the work falls short of the new text, hand it back with review --reject",
			}})
		}
	}
	return doubts
}

// dropAmendedFinding drops the finding about an amended description, once an agent has worked from it.
func (t *task) dropAmendedFinding() {
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool { return f.Guard == step.DescriptionAmended })
}
