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
// during an invocation or between two.
type Review struct {
	Task plan.TaskID `json:"task"`
	// Item is what to sign off, or zero for all that is left. The task's criteria
	// count from 1, then come its findings, and then any objection.
	Item   int  `json:"item,omitempty"`
	Reject bool `json:"reject,omitempty"`
	Signature
}

// Signature says who judged what.
type Signature struct {
	By   string `json:"by"`
	Note string `json:"note,omitempty"`
	// Tree is the user's at the time, and PassedOn the one that the task passed on.
	Tree     step.Tree `json:"tree"`
	PassedOn step.Tree `json:"passed_on"`
}

// SignedOff accepts some of a task's manual criteria and findings.
type SignedOff struct {
	Task  plan.TaskID `json:"task"`
	Items []int       `json:"items"`
	// Passes says that they were the last.
	Passes bool `json:"passes,omitempty"`
	Signature
}

// Rejected fails a task until the next invocation, which gives its agent the note.
type Rejected struct {
	Task plan.TaskID `json:"task"`
	Signature
}

// Rejection is a rejection that no person has withdrawn. It outlasts the task's
// rounds and a reset, and is itself an item to sign off, since green checks
// cannot show that it was met.
type Rejection struct {
	Signature
	At time.Time `json:"at,omitzero"`
	// Answered says that the task has passed its checks again since.
	Answered bool `json:"answered,omitempty"`

	signedOff *SignOff
}

// Stands reports whether there is an objection, and nobody has signed it off.
func (o *Rejection) Stands() bool { return o != nil && o.signedOff == nil }

// SignOff is a person's acceptance of an item.
type SignOff struct {
	Signature
	At time.Time
}

// ReviewItem is a manual criterion, a finding, or a rejection that the task has started over from.
type ReviewItem struct {
	// Number is the N of `review --sign-off TASK:N`.
	Number  int
	Text    string
	Finding bool
	// SignedOff is nil until a person has.
	SignedOff *SignOff
}

func (c Review) decide(s *State, _ time.Time) ([]Event, error) {
	refuse := func(format string, args ...any) ([]Event, error) {
		return nil, &UsageError{fmt.Sprintf(format, args...)}
	}
	t := s.tasks[c.Task]
	if t == nil || !slices.Contains(s.order, t) {
		return refuse("%s", noSuchTask(s.prd, s.plan, c.Task))
	}
	standing := s.View(t.ID)
	left := unsigned(standing.Items)
	signedAlready := slices.ContainsFunc(standing.Items, func(i ReviewItem) bool {
		return i.SignedOff != nil && (i.Number == c.Item || c.Item == 0 && len(left) == 0)
	})
	switch {
	case c.Reject && t.rejected() && t.rejection.Note == c.Note, !c.Reject && signedAlready && !t.regressed():
		return nil, nil // it is asked again, as when the first answer was lost
	case !t.status.Green() && (!t.rejected() || !c.Reject):
		return refuse("%s is %s; only a task that has passed its checks can be reviewed", t.ID, t.status)
	case c.PassedOn != t.passedOn:
		return refuse("%s has been worked on again since you looked; review it afresh", t.ID)
	case c.Reject && strings.TrimSpace(c.Note) == "":
		return refuse("say what is wrong with --note, for the agent to act on")
	case c.Reject:
		return []Event{{Rejected: &Rejected{Task: t.ID, Signature: c.Signature}}}, nil
	case t.regressed():
		return refuse("%s is broken on the final tree; mend it and run again, or hand it back with --retry", t.ID)
	case len(left) == 0:
		return refuse("%s has passed, and has nothing to sign off", t.ID)
	}
	items := left
	if c.Item != 0 {
		if items = []int{c.Item}; !slices.Contains(left, c.Item) {
			return refuse("item %d of %s needs no sign-off; those that wait are %s", c.Item, t.ID, strings.Trim(fmt.Sprint(left), "[]"))
		}
	}
	return []Event{{SignedOff: &SignedOff{Task: t.ID, Items: items, Passes: len(items) == len(left), Signature: c.Signature}}}, nil
}

// PassedOn returns the tree that a review of the task has to name.
func (s *State) PassedOn(id plan.TaskID) step.Tree {
	if t := s.tasks[id]; t != nil {
		return t.passedOn
	}
	return ""
}

// items numbers what a person has to accept of a task: criteria by their places,
// then findings, then any objection.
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
		items = append(items, ReviewItem{Number: n, Text: fmt.Sprintf("%s: %s", f.Guard, f.Finding), Finding: true, SignedOff: f.signedOff})
	}
	if no := t.rejection; no != nil && !t.rejected() {
		items = append(items, ReviewItem{Number: n + 1, Text: fmt.Sprintf("it was rejected by %s: %s", no.By, no.Note), Finding: true, SignedOff: no.signedOff})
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
	numbers, yes := e.Items, &SignOff{Signature: e.Signature, At: at}
	if e.Passes {
		numbers = unsigned(s.items(t))
		// Its doubted edits are accepted now.
		s.Leftovers = slices.DeleteFunc(slices.Clone(s.Leftovers), func(e step.Edits) bool { return e.Task == t.ID })
	}
	if t.signed == nil {
		t.signed = map[int]*SignOff{}
	}
	findings := t.presentFindings()
	for _, n := range numbers {
		switch i := n - len(t.Criteria) - 1; {
		case i < 0:
			t.signed[n] = yes
		case i < len(findings):
			findings[i].signedOff = yes
		case t.rejection != nil:
			t.rejection.signedOff = yes
		}
	}
}

func (t *task) rejected() bool { return t.failure == plan.Rejected }

func (s *State) reject(t *task, by Signature, at time.Time) {
	t.status, t.failure, t.rejection = Failed, plan.Rejected, &Rejection{Signature: by, At: at}
	t.signed, t.unmet, s.recovered = nil, nil, without(s.recovered, t)
	s.disownLeftovers()
	s.rebuildLists()
}

// disownLeftovers makes a failed task's edits of those that passed with a finding,
// once their task is rejected or has left the plan. No other task may pass on them.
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

// noteUnseen reports whether no agent has yet seen that note. The task's checks
// are green already, so they cannot be what sends it back.
func (t *task) noteUnseen() bool {
	return t.rejectionNote() != "" && !t.inAttempt && t.attempts == t.earlierAttempts
}
