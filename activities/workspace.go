package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// errWorkspaceLost means that a gate's workspace is gone, and with it whatever the checks built there.
var errWorkspaceLost = errors.New("the workspace is new")

// workspace is what this process knows of one workspace. It is kept only in memory, so that after a
// crash nothing outside the tree is trusted: the ignored files are copied, and set-up runs, again.
type workspace struct {
	ignored *tree.Mirror
	// refreshedFor is the input tree of the last pre-flight that copied in the user's ignored files.
	// refreshedAt is when it did so.
	refreshedFor step.Tree
	refreshedAt  time.Time
	// agentSince is when an agent began to work here. It is zero again once what the agent wrote to ignored
	// paths has been deleted.
	agentSince tree.Mark
	// discarded are the ignored paths at which the agent's writes were last deleted.
	discarded []string
	git       workspaceGit
	// verdicts are those of the last checks here, or nil if an ignored file has changed since.
	verdicts *check.Memo
	setUp
}

// workspaceGit describes the workspace's git repository as Tenaz last left it.
type workspaceGit struct {
	// base is the tree that the repository's HEAD was made from. written is when the repository last changed.
	base    step.Tree
	written tree.Mark
	// ownCommit says that base is a commit of Tenaz's own, on top of the user's.
	ownCommit bool
}

// enterWorkspace points a job at its workspace. It fills the workspace with the step's input tree, a copy
// of the user's ignored files, and the dependencies that set-up installs.
func enterWorkspace(ctx context.Context, j *job) error {
	e, called := j.executor, j.modelCall().begun()
	if (j.EmptyFirst || j.LastWorker != e.worker) && !called {
		if err := e.checkout.EmptyWorkspace(j.ID.Run(), j.Workspace); err != nil {
			return err
		}
	}
	var err error
	if j.checkout, err = e.checkout.Workspace(j.ID.Run(), j.Workspace); err != nil {
		return err
	}
	if j.repo, err = e.repo.In(j.checkout); err != nil {
		return err
	}
	if o := j.Origin; o != nil && o.Root != "" {
		j.repo.UseNotesOf(storage.StoreOf(o.Root, o.GitDir))
	}
	j.confine()

	// The marker's modification time says when the workspace was made, and bounds the times of copied files.
	marker := filepath.Join(j.checkout.Store, "laid-out")
	_, err = os.Stat(marker)
	fresh := err != nil
	if fresh && j.Kind.IsGate() {
		return errWorkspaceLost
	}
	if fresh {
		e.workspaces.Delete(j.checkout.Root)
		e.lastChecks.Delete(j.checkout.Root)
		j.workspaceLost = called
		if err := os.WriteFile(marker, nil, 0o600); err != nil {
			return err
		}
	}
	known, _ := e.workspaces.LoadOrStore(j.checkout.Root, &workspace{})
	j.workspace = known.(*workspace)
	switch {
	case called && !j.workspaceLost:
		return nil // leave the agent's edits as they are
	case j.Kind.IsGate():
		// The verify step before it has prepared the rest, and the gate needs what those checks built.
		return j.repo.LayOut(j.keep, j.Input, j.scope())
	}
	err = j.workspace.prepare(ctx, *j, marker)
	if errors.Is(err, errStaleInstall) {
		*j.workspace = workspace{discarded: j.workspace.discarded}
		err = j.workspace.prepare(ctx, *j, marker)
	}
	if err != nil {
		*j.workspace = workspace{}
		if j.workspaceLost {
			_ = os.Remove(marker) // so that the next try does not mistake these files for the agent's work
		}
		return err
	}
	return nil
}

func (w *workspace) prepare(ctx context.Context, j job, marker string) error {
	// The user's ignored files are read when a task starts, unless that was just done for a task that changed nothing.
	refresh := j.Base.Tree == "" && (j.Input != w.refreshedFor || time.Since(w.refreshedAt) > 2*time.Second)
	var touched []string
	switch {
	case w.ignored == nil:
		info, err := os.Stat(marker)
		if err != nil {
			return err
		}
		if w.ignored, err = tree.NewMirror(ctx, j.users(), j.repo, j.scope(), info.ModTime()); err != nil {
			return err
		}
		refresh = true
	case j.Complete != nil:
		// A re-check must not see what earlier attempts built or installed.
		if _, err := w.ignored.Reset(ctx, j.scope()); err != nil {
			return err
		}
		w.setUp, w.agentSince, w.verdicts, refresh = setUp{}, 0, nil, true
	case w.agentSince != 0 && j.Kind != step.Agent:
		var err error
		if touched, err = w.ignored.TakeBack(ctx, j.scope(), w.agentSince); err != nil {
			return err
		}
		touched = slices.DeleteFunc(touched, tree.IsCache)
		if j.repo.GitWritten() != w.git.written {
			w.git = workspaceGit{} // make it anew, since the agent may have added a hook, a setting or a tag
		}
		w.agentSince, w.discarded = 0, touched
		refresh = true
	}

	if err := w.layOut(j); err != nil {
		return err
	}
	if refresh {
		copied, err := w.ignored.Refresh(ctx, j.scope())
		if err == nil && len(copied) > 0 {
			err = j.repo.LayOut(j.keep, j.Input, j.scope()) // a copy may have taken the place of a file of the tree
		}
		if err != nil {
			return err
		}
		w.ignored.MakeEmptyFolders()
		if j.Kind == step.Preflight {
			w.refreshedFor, w.refreshedAt = j.Input, time.Now()
		}
		w.forgetIfTouched(slices.Concat(touched, copied))
		w.forgetVerdicts(slices.Concat(touched, copied))
	}
	if err := w.install(ctx, j); err != nil {
		return err
	}
	if j.Kind == step.Agent && w.agentSince == 0 {
		var err error
		w.agentSince, err = w.ignored.Now()
		return err
	}
	return nil
}

// forgetVerdicts drops the cached test verdicts, unless every changed path is just a tool's cache.
func (w *workspace) forgetVerdicts(changed []string) {
	if slices.ContainsFunc(changed, func(path string) bool { return !tree.IsCache(path) && !tree.IsCache(path+"/") }) {
		w.verdicts = nil
	}
}

// layOut makes the workspace's files those of the step's input. If the step runs a command, the
// task's base is first committed to the workspace's git repository, unless that has been done.
func (w *workspace) layOut(j job) error {
	base := cmp.Or(j.Base.Tree, j.Input)
	if j.runsCommands() || j.Settings.Workspace.Setup != "" {
		// What a check writes to the repository stays until its task is over.
		if base != w.git.base || (j.Base.Tree == "" && j.repo.GitWritten() != w.git.written) {
			if err := w.commit(j, base); err != nil {
				return fmt.Errorf("commit the task's starting point in its workspace: %w", err)
			}
		}
	}
	return j.repo.LayOut(j.keep, j.Input, j.scope())
}

func (w *workspace) commit(j job, base step.Tree) (err error) {
	if err := j.repo.LayOut(j.keep, base, j.scope()); err != nil {
		return err
	}
	hidden := j.hiddenInTree()
	was, now := w.git, workspaceGit{base: base}
	if was.base != "" && j.repo.GitWritten() == was.written {
		now.ownCommit, err = j.repo.CommitAgain(j.keep, hidden, was.ownCommit)
	} else if err = j.repo.ResetGit(j.keep, j.users(), j.Base.Rules); err == nil {
		now.ownCommit, err = j.repo.CommitAll(j.keep, hidden)
	}
	now.written = j.repo.GitWritten()
	w.git = now
	return err
}

// discardedPaths returns the first few ignored paths that the agent wrote to. It is nil in the
// checkout.
func (w *workspace) discardedPaths() []string {
	if w == nil {
		return nil
	}
	const most = 20
	paths := slices.Sorted(slices.Values(w.discarded))
	// Shallow paths first, so that one installed package does not crowd out the rest.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return paths[:min(len(paths), most)]
}
