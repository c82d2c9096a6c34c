// Package export arranges a run's passed work as one commit for each task.
package export

import (
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Exporter works out the commits of one run.
type Exporter struct {
	Run   *report.Run
	Repo  *tree.Repo
	Rules step.Rules
	// Check checks the given tasks on a tree, and returns the hints that are red. It is nil if checks can
	// run only in the checkout.
	Check func(step.Tree, []plan.TaskID) (red []string, err error)
	// WithFindings includes the tasks that have an open finding. WithMine includes the user's own changes
	// to a file where a task's change cannot be separated from them.
	WithFindings, WithMine bool
}

// Export is the commits of a run, and what a person should know about them.
type Export struct {
	tree.Series
	// LeftOut are the files that differ between the last commit and the tree that the run checked.
	LeftOut []string
	// Split are the tasks that have more than one commit, because their work could not be put together.
	Split []plan.TaskID
	// Unverified says that the run has not shown the passed tasks to be green together on the last commit.
	Unverified bool
	// Checked says that the export itself checked the passed tasks on the last commit. Red lists what failed.
	Checked bool
	Red     []string
	// HeadMoved says that HEAD is no longer the commit at which the run began.
	HeadMoved bool
}

// Tip returns the content of the last commit.
func (e Export) Tip() step.Tree { return e.Commits[len(e.Commits)-1].Tree }

// commit is one commit to export. It holds a task's work or, if task is nil, the user's own changes to the
// files that the field mine lists.
type commit struct {
	task *report.Task
	mine []string
	// verified is the tree on which the task's checks were green.
	tree, verified step.Tree
}

// Export returns the run's commits. The parent of the first is the commit at which the run began.
func (x Exporter) Export(ctx context.Context) (out Export, err error) {
	passed := lo.Filter(x.Run.Tasks, func(t *report.Task, _ int) bool { return t.Status.Green() })
	if doubted := lo.Filter(passed, func(t *report.Task, _ int) bool { return t.HasOpenFindings() }); len(doubted) > 0 && !x.WithFindings {
		return out, exit.Errorf(exit.Doubted, "there is an open finding in %s; sign it off or reject the task in `tenaz review`, "+
			"or add --with-findings to export it marked so", term.Few(report.IDs(doubted)))
	}
	if out.Parent = x.Run.State().StartHead(); out.Parent == "" {
		out.Base, err = x.Repo.Empty(ctx)
	} else {
		out.Base, err = x.Repo.CommitTree(ctx, out.Parent, x.Run.Span.From)
	}
	if err != nil {
		return out, err
	}
	kept, omitted := lo.FilterReject(x.Run.Landings, func(l report.Landing, _ int) bool { return slices.Contains(passed, l.Task) })
	commits, err := x.arrange(ctx, out.Base, kept, omitted)
	if err != nil {
		return out, err
	} else if len(commits) == 0 {
		return out, exit.Errorf(exit.Refused, "there is nothing to export: no task of the run has passed with a change")
	}
	if err := x.refuseRemovedSecrets(ctx, out.Base, commits); err != nil {
		return out, err
	}
	for i, c := range commits {
		again := c.task != nil && slices.ContainsFunc(commits[:i], func(earlier commit) bool { return earlier.task == c.task })
		if again {
			out.Split = append(out.Split, c.task.ID)
		}
		out.Commits = append(out.Commits, tree.NewCommit{Tree: c.tree, Message: c.message(again)})
	}
	head, err := x.Repo.Head(ctx)
	if err != nil {
		return out, err
	}
	out.HeadMoved = head != out.Parent
	if out.LeftOut, err = x.Repo.ChangedPaths(ctx, out.Tip(), x.Run.Verified); err != nil {
		return out, err
	}
	gateDue := x.Run.AllGreen() && x.Run.GateDue()
	out.Unverified = len(out.LeftOut)+len(x.Run.Unchecked(x.Run.Verified)) > 0 || gateDue || x.Run.GateFailed
	switch {
	case out.Unverified && x.Check != nil:
		out.Checked = true
		out.Red, err = x.Check(out.Tip(), report.IDs(passed))
	case x.Run.GateFailed:
		out.Red = []string{"the run's final check"}
	}
	return out, err
}

// arrange returns the commits for the kept changes. If a task landed work more than once, it tries to combine that
// work in one commit, at the place of the first landing or else of the last. It does so only if every commit that this
// alters is still green. Otherwise the changes stay in the order in which they landed.
func (x Exporter) arrange(ctx context.Context, base step.Tree, kept, omitted []report.Landing) ([]commit, error) {
	asLanded, err := x.stack(ctx, base, kept, omitted)
	if err != nil {
		return nil, err
	}
	trusted := asLanded
	if len(omitted) > 0 {
		trusted = nil // the run checked these commits with work that is now left out
	}
	tasks := lo.FilterMap(asLanded, func(c commit, _ int) (*report.Task, bool) { return c.task, c.task != nil })
	// Reorder only if no commit holds the user's own changes: in a new order, those could not be told from
	// another task's.
	if len(lo.Uniq(tasks)) < len(tasks) && len(tasks) == len(asLanded) && x.Check != nil {
		x.WithMine = false
		for _, order := range [][]report.Landing{gathered(kept), reversed(gathered(reversed(kept)))} {
			commits, err := x.stack(ctx, base, order, omitted)
			if err == nil {
				err = x.checkEach(commits, trusted)
			}
			if _, refused := errors.AsType[*exit.Error](err); !refused {
				return commits, err
			}
		}
	}
	return asLanded, x.checkEach(asLanded, trusted)
}

// gathered reorders landings so that each task's later ones directly follow its first.
func gathered(landings []report.Landing) []report.Landing {
	return lo.Flatten(lo.PartitionBy(landings, func(l report.Landing) *report.Task { return l.Task }))
}

func reversed(landings []report.Landing) []report.Landing {
	landings = slices.Clone(landings)
	slices.Reverse(landings)
	return landings
}

// checkEach checks each task on its own commit. It skips a commit with the same task and tree as one in trusted.
func (x Exporter) checkEach(commits, trusted []commit) error {
	for i, c := range commits {
		if c.task == nil || slices.ContainsFunc(trusted, func(t commit) bool { return t.task == c.task && t.tree == c.tree }) {
			continue
		}
		if x.Check == nil {
			return exit.Errorf(exit.Refused, "%s was checked beside work that is now left out, and cannot be checked without it "+
				"outside your checkout; run the PRD until every task has passed", c.task.ID)
		}
		red, err := x.Check(c.tree, []plan.TaskID{c.task.ID})
		if err != nil {
			return err
		} else if len(red) > 0 {
			return exit.Errorf(exit.Red, "without the work that is left out, this is red: %s; run the PRD until every task has passed", red[0])
		}
		commits[i].verified = c.tree
	}
	return nil
}

// stack applies the landings in order on top of the tree now, and returns the commits. Consecutive
// landings of one task share a commit.
func (x Exporter) stack(ctx context.Context, now step.Tree, landings, omitted []report.Landing) (commits []commit, err error) {
	for _, l := range landings {
		if l.To, err = x.Repo.Conceal(ctx, x.Rules, l.From, l.To, x.Run.State().AcceptedCopies()...); err != nil {
			return nil, err
		}
		// Drop any change to the PRD. It is no task's work, but if the user edits it while a step works in
		// the checkout, the edit is recorded as part of that step's change.
		if l.To, err = x.Repo.Take(ctx, l.To, l.From, []string{x.Run.PRD.Path}); err != nil {
			return nil, err
		}
		merged, conflicts, err := x.Repo.Merge(ctx, l.From, now, l.To)
		if err == nil && len(conflicts) > 0 {
			var mine commit
			if mine, err = x.usersPart(ctx, now, l, conflicts, omitted); err == nil {
				commits, now = append(commits, mine), mine.tree
				merged, conflicts, err = x.Repo.Merge(ctx, l.From, now, l.To)
			}
		}
		switch last := len(commits) - 1; {
		case err != nil:
			return nil, err
		case len(conflicts) > 0:
			return nil, exit.Errorf(exit.Refused, "the change of %s clashes with the commits before it, in %s; commit the run's work by hand", l.Task.ID, term.Few(conflicts))
		case merged == now:
		case last >= 0 && commits[last].task == l.Task:
			commits[last].tree, commits[last].verified = merged, l.PassedOn
		default:
			commits = append(commits, commit{task: l.Task, tree: merged, verified: l.PassedOn})
		}
		now = merged
	}
	return commits, nil
}

// usersPart returns a commit of the user's own changes to the conflicting files, which the landing l builds on.
func (x Exporter) usersPart(ctx context.Context, now step.Tree, l report.Landing, conflicts []string, omitted []report.Landing) (commit, error) {
	differing, err := x.Repo.ChangedPaths(ctx, now, l.From)
	if err != nil {
		return commit{}, err
	}
	files := lo.Intersect(conflicts, differing)
	for _, other := range slices.Concat(omitted, x.unpassedWork()) {
		if changed, err := x.Repo.ChangedPaths(ctx, other.From, other.To); err != nil {
			return commit{}, err
		} else if lo.Some(changed, files) {
			return commit{}, exit.Errorf(exit.Refused, "%s builds on the work of %s, which is left out; run the PRD until both have passed", l.Task.ID, other.Task.ID)
		}
	}
	if !x.WithMine {
		return commit{}, exit.Errorf(exit.Refused, "%s builds on changes of your own to %s, which the run's first commit lacks; "+
			"add --with-mine to give those a commit of their own", l.Task.ID, term.Few(files))
	}
	mine, err := x.Repo.Take(ctx, now, l.From, files)
	return commit{mine: files, tree: mine}, err
}

// unpassedWork returns the changes that tasks which have not passed have left in the checkout.
func (x Exporter) unpassedWork() (work []report.Landing) {
	for _, t := range x.Run.Tasks {
		if t.Status.Green() || t.Shelved || t.Unlanded {
			continue
		}
		for _, span := range t.Changes() {
			work = append(work, report.Landing{Span: span, Task: t})
		}
	}
	return work
}
