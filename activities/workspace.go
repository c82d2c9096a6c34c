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

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// errCold means that what the checks built is gone, which a later gate may need.
var errCold = errors.New("the workspace is new")

// enter moves an isolated step into its workspace, and makes that hold its input.
func (j *job) enter(ctx context.Context) error {
	var err error
	if (j.EmptyFirst || j.LastWorker != j.name) && !j.called() {
		if err := j.checkout.EmptyWorkspace(j.ID.Run(), j.Workspace); err != nil {
			return err
		}
	}
	if j.checkout, err = j.checkout.Workspace(j.ID.Run(), j.Workspace); err != nil {
		return err
	}
	if j.repo, err = j.repo.In(j.checkout); err != nil {
		return err
	}
	_, err = os.Stat(j.marker("laid-out"))
	fresh := err != nil
	if fresh && (j.Kind == step.Coverage || j.Kind == step.Guard) {
		return errCold
	}
	if j.called() {
		if !fresh {
			return nil // it holds what the call did
		}
		j.lost = true
	}

	if j.Origin != nil {
		if err := j.repo.Exclude(j.keep, cmp.Or(j.Origin.Rules, j.Base.Rules)); err != nil {
			return err
		}
	}
	if err := j.undoGuards(); err != nil {
		return err
	}
	if _, err := os.Stat(j.marker("set-up")); err != nil && j.Settings.Workspace.Setup != "" && j.Base.Tree != "" && j.Base.Tree != j.Input {
		// A task that has moved here is set up as it was at first, so that a
		// fault of this machine's is not taken for the agent's.
		first := *j
		first.Input = j.Base.Tree
		if err := first.layOut(ctx, fresh); err != nil {
			return err
		}
	}
	return j.layOut(ctx, fresh)
}

func (j job) layOut(ctx context.Context, fresh bool) error {
	if err := j.repo.LayOut(j.keep, j.Input, j.scope(j.Base.Rules)); err != nil {
		return err
	}
	if j.Preflight != nil || j.Agent != nil || fresh {
		if err := j.repo.CheckOut(j.keep, cmp.Or(j.Base.Tree, j.Input)); err != nil {
			return err
		}
	}
	if fresh {
		if err := errors.Join(j.copyIgnored(ctx), os.WriteFile(j.marker("laid-out"), nil, 0o600)); err != nil {
			return errors.Join(err, os.Remove(j.marker("laid-out")))
		}
	}
	return j.setUp(ctx)
}

func (j job) marker(name string) string { return filepath.Join(j.checkout.Store, name) }

// copyIgnored brings along the files of workspace.copy, which no tree holds.
func (j job) copyIgnored(ctx context.Context) error {
	from := j.usersRoot()
	if from == "" {
		return nil
	}
	for _, path := range matches(from, j.Settings.Workspace.Copy) {
		to := filepath.Join(j.checkout.Root, path)
		if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if err := j.prepare(ctx, "workspace.copy", "cp", "-Rp", filepath.Join(from, path), to); err != nil {
			return errors.Join(err, os.RemoveAll(to))
		}
	}
	return nil
}

// setUp runs workspace.setup, unless it has been run here on the same inputs.
func (j job) setUp(ctx context.Context) error {
	settings := j.Settings.Workspace
	if settings.Setup == "" {
		return nil
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", settings.Setup)
	for _, path := range matches(j.checkout.Root, settings.SetupInputs) {
		content, _ := storage.ReadAtMost(filepath.Join(j.checkout.Root, path), 256<<20)
		fmt.Fprintf(sum, "%q %x", path, sha256.Sum256(content))
	}
	last, _ := os.ReadFile(j.marker("set-up"))
	if string(last) == string(sum.Sum(nil)) {
		return nil
	}
	j.progress.Doing(j.Header, "setting the workspace up")
	if err := j.prepare(ctx, "workspace.setup", "sh", "-c", settings.Setup); err != nil {
		if j.Preflight != nil || last == nil || ctx.Err() != nil {
			return err
		}
		// It is the agent's edit to an input that broke it, and the checks will say so.
		return nil
	}
	// What it writes outside ignored folders is no part of the task's change.
	if err := j.repo.LayOut(j.keep, j.Input, j.scope(j.Base.Rules)); err != nil {
		return err
	}
	return os.WriteFile(j.marker("set-up"), sum.Sum(nil), 0o600)
}

func (j job) prepare(ctx context.Context, setting string, argv ...string) error {
	var output proc.Excerpt
	exit, err := j.runner.Run(ctx, proc.Spec{
		Argv: argv, Dir: j.checkout.Root, Env: os.Environ(), Stdout: &output, Stderr: &output,
		Timeout: time.Duration(j.Settings.Timeouts.CompletionSeconds) * time.Second,
	})
	if err == nil && (exit.Code != 0 || exit.Cut) {
		j.learnNewSecrets()
		err = fmt.Errorf("%s exited with %d; mend it, and give the same command again:\n%s", setting, exit.Code, strings.TrimSpace(output.Output().Text))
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
