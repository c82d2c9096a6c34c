package activities

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/activities/internal/guard"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage"
)

// errWorkspaceLost means that a gate's workspace is gone, and with it whatever the checks built there.
var errWorkspaceLost = errors.New("the workspace is new")

// workspace prepares the workspace of a job that has been moved into it.
type workspace struct{ job }

// enterWorkspace points an isolated job at its workspace, and makes the workspace hold the step's input tree.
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
	w := workspace{*j}
	fresh := !w.marked("laid-out")
	switch {
	case fresh && j.Kind.IsGate():
		return errWorkspaceLost
	case called && !fresh:
		return nil // leave the agent's edits as they are
	case called:
		j.workspaceLost = true
	}

	if j.Origin != nil {
		if err := j.repo.Exclude(j.keep, cmp.Or(j.Origin.Rules, j.Base.Rules)); err != nil {
			return err
		}
	}
	if err := guard.Undo(j.checkout.Root, j.checkout.Store); err != nil {
		return err
	}
	if !w.marked("set-up") && j.Settings.Workspace.Setup != "" && j.Base.Tree != "" && j.Base.Tree != j.Input {
		// The task has moved here from another worker. Run set-up on the tree from before the
		// agent's edits first, so that a fault of this machine is not blamed on the agent.
		before := w
		before.Input = j.Base.Tree
		if err := before.layOut(ctx, fresh); err != nil {
			return err
		}
	}
	return w.layOut(ctx, fresh)
}

func (w workspace) layOut(ctx context.Context, fresh bool) error {
	if err := w.repo.LayOut(w.keep, w.Input, w.scope()); err != nil {
		return err
	}
	if w.Preflight != nil || w.Agent != nil || fresh {
		if err := w.repo.CheckOut(w.keep, cmp.Or(w.Base.Tree, w.Input)); err != nil {
			return err
		}
	}
	if fresh {
		if err := errors.Join(w.copyIgnored(ctx), os.WriteFile(w.marker("laid-out"), nil, 0o600)); err != nil {
			return errors.Join(err, os.Remove(w.marker("laid-out")))
		}
	}
	return w.setUp(ctx)
}

func (w workspace) marker(name string) string { return filepath.Join(w.checkout.Store, name) }

func (w workspace) marked(name string) bool {
	_, err := os.Stat(w.marker(name))
	return err == nil
}

// copyIgnored copies the files that workspace.copy names from the user's checkout. They are ignored,
// so no tree has them.
func (w workspace) copyIgnored(ctx context.Context) error {
	from := w.usersRoot()
	if from == "" {
		return nil
	}
	for _, path := range matches(from, w.Settings.Workspace.Copy) {
		to := filepath.Join(w.checkout.Root, path)
		if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if err := w.runCommand(ctx, "workspace.copy", "cp", "-Rp", filepath.Join(from, path), to); err != nil {
			return errors.Join(err, os.RemoveAll(to))
		}
	}
	return nil
}

// setUp runs workspace.setup, unless it has been run here on the same inputs.
func (w workspace) setUp(ctx context.Context) error {
	settings := w.Settings.Workspace
	if settings.Setup == "" {
		return nil
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", settings.Setup)
	for _, path := range matches(w.checkout.Root, settings.SetupInputs) {
		content, _ := storage.ReadAtMost(filepath.Join(w.checkout.Root, path), 256<<20)
		fmt.Fprintf(sum, "%q %x", path, sha256.Sum256(content))
	}
	last, _ := os.ReadFile(w.marker("set-up"))
	if string(last) == string(sum.Sum(nil)) {
		return nil
	}
	w.doing("setting the workspace up")
	if err := w.runCommand(ctx, "workspace.setup", "sh", "-c", settings.Setup); err != nil {
		if w.Preflight != nil || last == nil || ctx.Err() != nil {
			return err
		}
		// Set-up worked here before, so the agent's edit broke it. Let the checks report that.
		return nil
	}
	// Undo what set-up wrote outside ignored folders, so that it does not count as the task's change.
	if err := w.repo.LayOut(w.keep, w.Input, w.scope()); err != nil {
		return err
	}
	return os.WriteFile(w.marker("set-up"), sum.Sum(nil), 0o600)
}

func (w workspace) runCommand(ctx context.Context, setting string, argv ...string) error {
	var output proc.Excerpt
	exit, err := w.executor.runner.Run(ctx, proc.Spec{
		Argv: argv, Dir: w.checkout.Root, Env: os.Environ(), Stdout: &output, Stderr: &output,
		Timeout: time.Duration(w.Settings.Timeouts.CompletionSeconds) * time.Second,
	})
	if err == nil && (exit.Code != 0 || exit.Cut) {
		w.learnNewSecrets()
		err = fmt.Errorf("%s exited with %d; mend it, and give the same command again:\n%s",
			setting, exit.Code, strings.TrimSpace(output.Output().Text))
	}
	return err
}

func matches(root string, globs []string) []string {
	var paths []string
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(root), filepath.Clean(glob), doublestar.WithNoFollow())
		paths = append(paths, found...)
	}
	return paths
}
