package workflow

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Finding is a reason to doubt that a task really passed. It stays with its task through retries,
// amendments and resets, until a person signs it off.
type Finding struct {
	step.Finding
	// Edit is the change that the finding is about, if any. The finding does not count while that
	// change is out of the tree.
	Edit step.FindingEdit `json:"edit,omitzero"`

	signedOff *SignOff
}

// FindingRaised records a finding that the engine itself made, such as a flaky check or a description
// that changed after the task passed. Other findings arrive in a step's result.
type FindingRaised struct {
	Task    plan.TaskID  `json:"task"`
	Finding step.Finding `json:"finding"`
}

// withFinding adds f to a list, unless the list has the same finding open. Line numbers are not
// compared, since later work may have moved the code.
func withFinding(list []*Finding, f Finding) []*Finding {
	for _, old := range list {
		if old.Guard == f.Guard && old.Path == f.Path && old.Message == f.Message && old.signedOff == nil && !old.Edit.Gone {
			return list
		}
	}
	return append(list, &f)
}

func (t *task) addFinding(f Finding) { t.findings = withFinding(t.findings, f) }

// presentFindings returns the task's findings whose edit is still in the tree, followed by those that
// the gates found in its latest work.
func (t *task) presentFindings() []*Finding {
	list := slices.DeleteFunc(slices.Clone(t.findings), func(f *Finding) bool { return f.Edit.Gone })
	for _, f := range t.doubts() {
		list = withFinding(list, Finding{Finding: f})
	}
	return list
}

// keepFindings turns what the gates found into lasting findings, once the task has passed.
func (s *State) keepFindings(t *task) {
	for _, f := range t.doubts() {
		edit := step.FindingEdit{Base: t.base.Tree, Left: s.treeOf(t), Path: f.Path, Secret: f.Secret}
		t.addFinding(Finding{Finding: f, Edit: edit})
		if f.Guard == step.SecretInCode {
			s.copiedSecrets = append(s.copiedSecrets, f.Secret)
		}
	}
	t.found, t.codeReview = nil, codeReview{}
}

func (t *task) unsignedFindings() []*Finding {
	return slices.DeleteFunc(slices.Clone(t.findings), func(f *Finding) bool { return f.signedOff != nil })
}

// adopt moves the findings of a task that has left the plan to the plan's last task.
func (s *State) adopt(from plan.TaskID, findings []*Finding) {
	for _, f := range findings {
		orphan := *f
		orphan.Message += fmt.Sprintf(" (found in %s, which has left the plan)", from)
		s.lastTask().addFinding(orphan)
	}
}

// CopiedSecrets returns every secret that a passed task has copied into the code, even if the finding about
// it has since ended.
func (s *State) CopiedSecrets() []step.Excerpt { return s.copiedSecrets }

// AcceptedCopies returns the copies of ignored files whose findings a person has signed off. Such a finding is
// about a whole file, so unlike one about a secret value it has no line.
func (s *State) AcceptedCopies() (files []step.Excerpt) {
	for _, t := range s.order {
		for _, f := range t.findings {
			if f.Guard == step.SecretInCode && f.Line == 0 && f.signedOff != nil {
				files = append(files, f.Secret)
			}
		}
	}
	return files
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

// locateEdits records which of the findings' edits are gone from the tree, and which are back.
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

// redescribed returns a finding for each passed task whose description an amended plan changes. Its
// checks may pass although the work does not meet the new text.
func (s *State) redescribed(amended plan.Plan) []FindingRaised {
	var raised []FindingRaised
	for _, now := range amended.Tasks {
		if t := s.tasks[now.ID]; t != nil && t.best == Passed && !plan.SameBrief(t.Task, now) {
			raised = append(raised, FindingRaised{Task: t.ID, Finding: step.Finding{
				Guard: step.DescriptionAmended,
				Message: "its description or requirements changed after it passed, and no agent has worked on it since; " +
					"if the work falls short of the new text, hand it back with review --reject",
			}})
		}
	}
	return raised
}

// dropAmendedFinding drops the finding about an amended description, once an agent has worked from it.
func (t *task) dropAmendedFinding() {
	t.findings = slices.DeleteFunc(t.findings, func(f *Finding) bool { return f.Guard == step.DescriptionAmended })
}
