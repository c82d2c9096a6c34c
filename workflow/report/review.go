package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Signature is who gave a verdict on a task, when, and on which tree.
type Signature struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Tree step.Tree `json:"tree"`
	Note string    `json:"note"`
}

// ReviewItem is a manual criterion, a guard's finding, or a rejection that has been worked on.
type ReviewItem struct {
	// Number is the N of `review --sign-off TASK:N`.
	Number  int    `json:"number"`
	Text    string `json:"text"`
	Finding bool   `json:"finding"`
	// SignedOff is nil until a person has.
	SignedOff *Signature `json:"signed_off"`
}

// ReviewItems returns what a person has to accept of a task that has passed its checks.
func (t *Task) ReviewItems() []ReviewItem {
	items := []ReviewItem{}
	for i, c := range t.Criteria {
		if c.Manual() {
			items = append(items, ReviewItem{Number: i + 1, Text: c.Text, SignedOff: t.signed[i+1]})
		}
	}
	for i, f := range t.Latest.Guarded().Findings {
		n := len(t.Criteria) + i + 1
		items = append(items, ReviewItem{Number: n, Text: fmt.Sprintf("%s: %s", f.Guard, f), Finding: true, SignedOff: t.signed[n]})
	}
	if no := t.Rejection; no != nil && t.Reason != plan.Rejected {
		n := len(t.Criteria) + len(t.Latest.Guarded().Findings) + 1
		items = append(items, ReviewItem{Number: n, Text: fmt.Sprintf("it was rejected by %s: %s", no.By, no.Note), Finding: true, SignedOff: t.signed[n]})
	}
	return items
}

// Changes returns what the task changed, in order: before each rejection, and since.
func (t *Task) Changes() []Span { return slices.Compact(append(slices.Clip(t.rejected), t.Span)) }

// ToReview returns the items that keep a task from counting as passed.
func (t *Task) ToReview() []ReviewItem {
	var left []ReviewItem
	for _, item := range t.ReviewItems() {
		if t.Status == workflow.PendingReview && item.SignedOff == nil {
			left = append(left, item)
		}
	}
	return left
}

func (t *Task) unsignedFindings() []step.Finding {
	var left []step.Finding
	for i, f := range t.Latest.Guarded().Findings {
		if t.signed[len(t.Criteria)+i+1] == nil {
			left = append(left, f)
		}
	}
	return left
}

// stillFound ignores the line, which later work may have moved.
func (t *Task) stillFound(old step.Finding) bool {
	return slices.ContainsFunc(t.Latest.Guarded().Findings, func(f step.Finding) bool { return f.Guard == old.Guard && f.Path == old.Path })
}

func (i ReviewItem) String() string { return fmt.Sprintf("%d. %s", i.Number, i.Text) }

func (r *Run) rejected(no workflow.Rejected, at time.Time) {
	r.UpdatedAt = at
	t := r.byID[no.Task]
	t.Status, t.Reason, t.passedAt, t.signed = workflow.Failed, plan.Rejected, time.Time{}, nil
	t.rejected = t.Changes()
	t.Rejection = &Signature{no.By, at, no.Tree, no.Note}
	if r.Ended != nil && r.Ended.Outcome == workflow.AllPassed {
		r.Ended = &workflow.Ended{Outcome: workflow.TasksFailed}
	}
}

func (r *Run) signedOff(yes workflow.SignedOff, at time.Time) {
	r.UpdatedAt = at
	t := r.byID[yes.Task]
	if t.signed == nil {
		t.signed = map[int]*Signature{}
	}
	for _, n := range yes.Items {
		t.signed[n] = &Signature{yes.By, at, yes.Tree, yes.Note}
	}
	if yes.Passes {
		t.Status = workflow.Passed
	}
}
