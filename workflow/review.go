package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Review is a person's verdict on a task that has passed its checks. It may come
// during an invocation of `tenaz run` or between two.
type Review struct {
	Task plan.TaskID `json:"task"`
	// Item is the number of the item to sign off, or zero for all that are left. The task's criteria
	// count from 1, then come its findings, and then any rejection.
	Item   int  `json:"item,omitempty"`
	Reject bool `json:"reject,omitempty"`
	Signature
}

// Signature says who reviewed a task, and on which tree.
type Signature struct {
	By   string `json:"by"`
	Note string `json:"note,omitempty"`
	// Tree is the user's tree at the time of the review. PassedOn is the tree on which the task passed.
	Tree     step.Tree `json:"tree"`
	PassedOn step.Tree `json:"passed_on"`
}

// SignedOff accepts some of a task's manual criteria and findings.
type SignedOff struct {
	Task  plan.TaskID `json:"task"`
	Items []int       `json:"items"`
	// Passes says that no item is left to sign off.
	Passes bool `json:"passes,omitempty"`
	Signature
}

// Rejected fails a task until the next `tenaz run`, which gives the task's agent the note.
type Rejected struct {
	Task plan.TaskID `json:"task"`
	Signature
}

// Rejection is a person's refusal of a task that passed its checks. It lasts through retries and resets until a
// person signs it off, since passing checks cannot show that the note was dealt with.
type Rejection struct {
	Signature
	At time.Time `json:"at,omitzero"`
	// Answered says that the task has passed its checks again since.
	Answered bool `json:"answered,omitempty"`

	signedOff *SignOff
}

// Stands reports whether there is a rejection, and nobody has signed it off.
func (o *Rejection) Stands() bool { return o != nil && o.signedOff == nil }

// SignOff is a person's acceptance of an item.
type SignOff struct {
	Signature
	At time.Time
}

// ReviewItem is something that a person has to sign off: a manual criterion, a finding, or an earlier
// rejection.
type ReviewItem struct {
	// Number is the N of `review --sign-off TASK:N`.
	Number int
	Text   string
	// Label names a finding by its kind and file. Unlike Text, it quotes no code or output.
	Label   string
	Finding bool
	// SignedOff is nil until a person has signed the item off.
	SignedOff *SignOff
}

// String returns the item's number and text.
func (i ReviewItem) String() string { return fmt.Sprintf("%d. %s", i.Number, i.Text) }

func (c Review) decide(s *State, _ time.Time) ([]Event, error) {
	t := s.tasks[c.Task]
	if t == nil || !slices.Contains(s.order, t) {
		return nil, usageErrorf("%s", noSuchTask(s.prd, s.plan, c.Task))
	}
	all := s.items(t)
	left := unsigned(all)
	signedAlready := slices.ContainsFunc(all, func(i ReviewItem) bool {
		return i.SignedOff != nil && (i.Number == c.Item || (c.Item == 0 && len(left) == 0))
	})
	switch {
	case c.Reject && t.rejected() && t.rejection.Note == c.Note, !c.Reject && signedAlready && !t.regressed():
		return nil, nil // a repeat of a review that is already recorded
	case !t.status.Green() && (!t.rejected() || !c.Reject):
		return nil, usageErrorf("%s is %s; only a task that has passed its checks can be reviewed", t.ID, t.status)
	case c.PassedOn != t.passedOn:
		return nil, usageErrorf("%s has been worked on again since you looked; review it afresh", t.ID)
	case c.Reject && strings.TrimSpace(c.Note) == "":
		return nil, usageErrorf("say what is wrong with --note, for the agent to act on")
	case c.Reject:
		return []Event{{Rejected: &Rejected{Task: t.ID, Signature: c.Signature}}}, nil
	case t.regressed():
		return nil, usageErrorf("%s is broken on the final tree; mend it and run again, or hand it back with --retry", t.ID)
	case len(left) == 0:
		return nil, usageErrorf("%s has passed, and has nothing to sign off", t.ID)
	}
	items := left
	if c.Item != 0 {
		items = []int{c.Item}
		if !slices.Contains(left, c.Item) {
			return nil, usageErrorf("item %d of %s needs no sign-off; those that wait are %s", c.Item, t.ID, strings.Trim(fmt.Sprint(left), "[]"))
		}
	}
	return []Event{{SignedOff: &SignedOff{Task: t.ID, Items: items, Passes: len(items) == len(left), Signature: c.Signature}}}, nil
}

// items lists what a person has to sign off for a task: its manual criteria, which keep their own
// numbers, then its findings, then any rejection.
func (s *State) items(t *task) []ReviewItem {
	var items []ReviewItem
	for i, c := range s.withoutRetired(t).Criteria {
		if c.Manual() {
			items = append(items, ReviewItem{Number: i + 1, Text: c.Text, SignedOff: t.signed[i+1]})
		}
	}
	n := len(t.Criteria)
	for _, f := range t.presentFindings() {
		n++
		text, label := fmt.Sprintf("%s: %s", f.Guard, f.Finding), strings.TrimSpace(string(f.Guard)+" "+f.Path)
		items = append(items, ReviewItem{Number: n, Text: text, Label: label, Finding: true, SignedOff: f.signedOff})
	}
	if r := t.rejection; r != nil && !t.rejected() {
		text := fmt.Sprintf("it was rejected by %s: %s", r.By, r.Note)
		items = append(items, ReviewItem{Number: n + 1, Text: text, Label: string(plan.Rejected), Finding: true, SignedOff: r.signedOff})
	}
	return items
}

func unsigned(items []ReviewItem) []int {
	var numbers []int
	for _, item := range items {
		if item.SignedOff == nil {
			numbers = append(numbers, item.Number)
		}
	}
	return numbers
}

func (s *State) signedOff(t *task, e SignedOff, at time.Time) {
	numbers, signOff := e.Items, &SignOff{Signature: e.Signature, At: at}
	if e.Passes {
		numbers = unsigned(s.items(t))
		// The edits that had findings are accepted now.
		s.Leftovers = slices.DeleteFunc(slices.Clone(s.Leftovers), func(e step.Edits) bool { return e.Task == t.ID })
	}
	if t.signed == nil {
		t.signed = map[int]*SignOff{}
	}
	findings := t.presentFindings()
	for _, n := range numbers {
		switch i := n - len(t.Criteria) - 1; {
		case i < 0:
			t.signed[n] = signOff
		case i < len(findings):
			findings[i].signedOff = signOff
		case t.rejection != nil:
			t.rejection.signedOff = signOff
		}
	}
}

func (t *task) rejected() bool { return t.failure == plan.Rejected }

func (s *State) reject(t *task, by Signature, at time.Time) {
	t.status, t.failure = Failed, plan.Rejected
	t.rejection = &Rejection{Signature: by, At: at}
	t.signed, t.unmet = nil, nil
	s.recovered = without(s.recovered, t)
	s.disownLeftovers()
	s.rebuildLists()
}

// disownLeftovers finds edits that passed with a finding and whose task has since been rejected or
// removed. From now on they count as a failed task's edits, so no other task can pass because of them.
func (s *State) disownLeftovers() {
	s.Leftovers = slices.Clone(s.Leftovers)
	for i, e := range s.Leftovers {
		if t := s.tasks[e.Task]; e.HasFinding && (t == nil || t.rejected() || !slices.Contains(s.order, t)) {
			s.Leftovers[i].HasFinding = false
		}
	}
}

// rejectionNote returns what the task's agent has to mend, if a person has sent it back.
func (t *task) rejectionNote() string {
	if t.rejection == nil || t.rejection.Answered {
		return ""
	}
	return t.rejection.Note
}

// noteUnseen reports whether the task was rejected and no agent has seen the reviewer's note yet. The
// task then needs an attempt even though its checks pass.
func (t *task) noteUnseen() bool {
	return t.rejectionNote() != "" && !t.inAttempt && t.attempts == t.earlierAttempts
}
