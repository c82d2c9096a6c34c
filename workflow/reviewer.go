package workflow

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// The reviewer is a model that reads a task's change once the checks and the gates are green. Its objections
// go back to the agent once, within the same attempt, and those that remain become findings. It is never
// asked about red work, so no reply can pass a task.

// codeReview is what the reviewer has said of a task.
type codeReview struct {
	// tree is the work that the reviewer last read. current says that no agent has changed that work since.
	tree    step.Tree
	current bool
	// objections are from the reviewer's last usable reply.
	objections []step.Finding
	// sentBack says that the agent has had its one chance to answer the objections.
	sentBack bool
}

// objects reports whether the reviewer has objections to the present work.
func (r codeReview) objects() bool { return r.current && len(r.objections) > 0 }

// greenWork reports whether the task has a change of its own that has passed its checks, and is not landing yet.
func (s *State) greenWork(t *task) bool {
	return t.reason == "" && t.lastCheck != step.Preflight && !t.landing.underWay() && t.base.Tree != s.treeOf(t)
}

func (s *State) reviewDue(t *task) bool {
	return s.settings.Roles.Reviewer.Provider != "" && s.greenWork(t) && !t.codeReview.current
}

func (s *State) objectionsDue(t *task) bool {
	return s.greenWork(t) && t.codeReview.objects() && !t.codeReview.sentBack
}

// reviewed records the result of a call to the reviewer. If the call failed, earlier objections stand.
func (s *State) reviewed(t *task, r step.Result) {
	s.spent = s.spent.Plus(r.Called.Usage)
	if r.Interrupted {
		return
	}
	t.codeReview.tree, t.codeReview.current = r.Tree, true
	if r.Reasoned.Discarded == "" {
		t.codeReview.objections = r.Reasoned.Objections
	}
}

// doubts returns the findings about the task's latest work. They are kept only if the task passes.
func (t *task) doubts() []step.Finding {
	if t.codeReview.objects() {
		return slices.Concat(t.found, t.codeReview.objections)
	}
	return t.found
}
