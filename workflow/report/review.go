package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// Signature is who gave a verdict on a task, when, and on which tree.
type Signature struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Tree step.Tree `json:"tree"`
	Note string    `json:"note"`
}

// ReviewItem is a manual criterion, a finding, or a rejection that has been worked on.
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
	return each(t.Items, func(i workflow.ReviewItem) ReviewItem {
		item := ReviewItem{Number: i.Number, Text: i.Text, Finding: i.Finding}
		if yes := i.SignedOff; yes != nil {
			item.SignedOff = &Signature{yes.By, yes.At, yes.Tree, yes.Note}
		}
		return item
	})
}

// RejectedBy returns the task's latest, or nil. It stands until it is signed off.
func (t *Task) RejectedBy() *Signature {
	no := t.Rejection
	if no == nil {
		return nil
	}
	return &Signature{no.By, no.At, no.Tree, no.Note}
}

// OpenFindings returns the findings and the rejection that nobody has signed off.
func (t *Task) OpenFindings() []ReviewItem {
	return slices.DeleteFunc(t.ReviewItems(), func(i ReviewItem) bool { return !i.Finding || i.SignedOff != nil })
}

// Changes returns what the task changed, in order: before each rejection, and since.
func (t *Task) Changes() []Span { return slices.Compact(append(slices.Clip(t.rejectedSpans), t.Span)) }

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

func (i ReviewItem) String() string { return fmt.Sprintf("%d. %s", i.Number, i.Text) }
