package report

import (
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

// ReviewItem is the JSON form of a workflow.ReviewItem.
type ReviewItem struct {
	// Number is the N of `review --sign-off TASK:N`.
	Number  int    `json:"number"`
	Text    string `json:"text"`
	Finding bool   `json:"finding"`
	// SignedOff is nil until a person has signed the item off.
	SignedOff *Signature `json:"signed_off"`
}

// ReviewItems returns the manual criteria and findings that a person must sign off once the task passes its
// checks.
func (t *Task) ReviewItems() []ReviewItem {
	return each(t.Items, func(i workflow.ReviewItem) ReviewItem {
		item := ReviewItem{Number: i.Number, Text: i.Text, Finding: i.Finding}
		if s := i.SignedOff; s != nil {
			item.SignedOff = &Signature{s.By, s.At, s.Tree, s.Note}
		}
		return item
	})
}

// RejectedBy returns the task's latest rejection, or nil.
func (t *Task) RejectedBy() *Signature {
	r := t.Rejection
	if r == nil {
		return nil
	}
	return &Signature{r.By, r.At, r.Tree, r.Note}
}

// ToReview returns the items that keep a task from counting as passed.
func (t *Task) ToReview() []workflow.ReviewItem {
	if t.Status != workflow.PendingReview {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Items), func(i workflow.ReviewItem) bool { return i.SignedOff != nil })
}
