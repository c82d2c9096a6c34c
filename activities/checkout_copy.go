package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/runnersettings"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// keptTrees is how many recent trees a worker remembers, so that the next tree can be sent as a
// difference from them.
const keptTrees = 8

// checkoutCopy implements step.CheckoutCopy. Its Executor has a store and workspaces, but no copy of
// the user's files.
type checkoutCopy struct {
	*Executor
	runnerSettings step.RunnerSettings
	remembering    sync.Mutex
}

func (c *checkoutCopy) Execute(ctx context.Context, s step.Step) (step.Result, error) {
	// Refuse the step if the disk is full, rather than pay for a call whose work could not be stored.
	if err := storage.CheckRoom(c.checkout.Store); err != nil {
		return step.Result{}, err
	}
	now := time.Now()
	for _, used := range []string{filepath.Dir(c.checkout.Store), filepath.Join(c.checkout.Workspaces, s.ID.Run())} {
		_ = os.Chtimes(used, now, now)
	}
	// The step names a record of the runner settings on the run's machine. Use this worker's own
	// record instead, and keep the first one for the whole run, even across restarts.
	id, err := readOrCreate(filepath.Join(c.checkout.Store, runnersettings.Folder, s.ID.Run()), string(c.runnerSettings))
	if err != nil {
		return step.Result{}, err
	}
	s.RunnerSettings = step.RunnerSettings(id)
	if s.Kind == step.Preflight {
		// If the runner settings have changed, no command's check can pass, so stop before paying for an agent.
		if err := c.newJob(ctx, s).checkRunnerSettings(); err != nil {
			return step.Result{}, err
		}
	}
	if s.Origin != nil && s.Origin.Root != "" {
		// An error can be ignored: if this worker cannot read the checkout, no check can print its
		// secrets.
		_ = learnSecretsAt(ctx, s.Origin.Root)
	}
	e := *c.Executor
	e.blobs = storage.NewBlobs(filepath.Join(e.spool(s.ID), "blobs"))
	result, err := e.Execute(ctx, s)
	if err == nil {
		c.remember(s.Input, result.Tree)
	}
	return result, err
}

// spooled reads the transcripts that a worker keeps in the spool folder of each model call. That folder is
// deleted once the run has the call's result.
type spooled struct{ dir string }

func (spooled) Put(context.Context, io.Reader) (step.Blob, error) {
	return "", errors.New("a worker is sent no transcripts")
}

func (s spooled) Open(ctx context.Context, id step.Blob) (io.ReadCloser, error) {
	for _, name := range names(s.dir) {
		if r, err := storage.NewBlobs(filepath.Join(s.dir, name, "blobs")).Open(ctx, id); err == nil {
			return r, nil
		}
	}
	return nil, fmt.Errorf("the transcript %s: %w", id, fs.ErrNotExist)
}

func (c *checkoutCopy) Lacks(ctx context.Context, wanted step.Artifacts) (step.Artifacts, error) {
	var lacks step.Artifacts
	for _, id := range wanted.Rules {
		if rules, err := c.repo.RuleBlobs().Open(ctx, step.Blob(id)); err != nil {
			lacks.Rules = append(lacks.Rules, id)
		} else {
			rules.Close()
		}
	}
	var err error
	if lacks.Trees, err = c.repo.Lacks(ctx, wanted.Trees); err != nil || lacks.Trees == nil {
		return lacks, err
	}
	c.remembering.Lock()
	known := slices.Concat(wanted.Trees, c.recent())
	c.remembering.Unlock()
	gone, err := c.repo.Lacks(ctx, known)
	lacks.Have = slices.DeleteFunc(known, func(t step.Tree) bool { return slices.Contains(gone, t) })
	return lacks, err
}

func (c *checkoutCopy) recentPath() string { return filepath.Join(c.checkout.Store, "recent") }

func (c *checkoutCopy) recent() []step.Tree {
	text, _ := os.ReadFile(c.recentPath())
	var trees []step.Tree
	for id := range strings.FieldsSeq(string(text)) {
		if len(id) == 40 || len(id) == 64 {
			trees = append(trees, step.Tree(id))
		}
	}
	return trees
}

// remember adds trees to the list of recent ones. Losing the list only makes the next transfer larger.
func (c *checkoutCopy) remember(trees ...step.Tree) {
	c.remembering.Lock()
	defer c.remembering.Unlock()
	recent := c.recent()
	known := len(recent)
	for _, t := range trees {
		if !slices.Contains(recent, t) {
			recent = append(recent, t)
		}
	}
	if len(recent) == known {
		return
	}
	var text []byte
	for _, t := range recent[max(0, len(recent)-keptTrees):] {
		text = fmt.Appendln(text, t)
	}
	_ = os.WriteFile(c.recentPath(), text, 0o600)
}
