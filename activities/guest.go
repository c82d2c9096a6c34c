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

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// keptTrees is how many recent trees a worker offers as a base for the next.
const keptTrees = 8

// checkoutCopy is an Executor whose home is only a store.
type checkoutCopy struct {
	*Executor
	runnerSettings step.RunnerSettings
	noting         sync.Mutex
}

func (g *checkoutCopy) Execute(ctx context.Context, s step.Step) (step.Result, error) {
	now := time.Now()
	for _, used := range []string{filepath.Dir(g.checkout.Store), filepath.Join(g.checkout.Workspaces, s.ID.Run())} {
		_ = os.Chtimes(used, now, now)
	}
	// The run's own record is of another machine. This one outlasts a restart.
	held, err := identity(filepath.Join(g.checkout.Store, "held", s.ID.Run()), string(g.runnerSettings))
	if err != nil {
		return step.Result{}, err
	}
	s.RunnerSettings = step.RunnerSettings(held)
	if s.Origin != nil && s.Origin.Root != "" {
		// A checkout that cannot be read from here has no file that a check could print.
		_ = learnSecretsAt(ctx, s.Origin.Root)
	}
	e := *g.Executor
	e.blobs = storage.NewBlobs(filepath.Join(e.spool(s.ID), "blobs"))
	result, err := e.Execute(ctx, s)
	if err == nil {
		g.note(s.Input, result.Tree)
	}
	return result, err
}

// spooled reads the transcripts that steps keep in their spools, where they go
// when the run has them.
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

func (g *checkoutCopy) Lacks(ctx context.Context, goods step.Artifacts) (step.Artifacts, error) {
	var lacks step.Artifacts
	for _, id := range goods.Rules {
		if rules, err := g.repo.RuleBlobs().Open(ctx, step.Blob(id)); err != nil {
			lacks.Rules = append(lacks.Rules, id)
		} else {
			rules.Close()
		}
	}
	var err error
	if lacks.Trees, err = g.repo.Lacks(ctx, goods.Trees); err != nil || lacks.Trees == nil {
		return lacks, err
	}
	known := slices.Concat(goods.Trees, g.recent())
	gone, err := g.repo.Lacks(ctx, known)
	lacks.Have = slices.DeleteFunc(known, func(t step.Tree) bool { return slices.Contains(gone, t) })
	return lacks, err
}

func (g *checkoutCopy) recentPath() string { return filepath.Join(g.checkout.Store, "recent") }

func (g *checkoutCopy) recent() []step.Tree {
	text, _ := os.ReadFile(g.recentPath())
	var trees []step.Tree
	for id := range strings.FieldsSeq(string(text)) {
		if len(id) == 40 || len(id) == 64 {
			trees = append(trees, step.Tree(id))
		}
	}
	return trees
}

// note remembers trees. To lose them only makes the next transfer larger.
func (g *checkoutCopy) note(trees ...step.Tree) {
	g.noting.Lock()
	defer g.noting.Unlock()
	recent := g.recent()
	known := len(recent)
	for _, t := range trees {
		if !slices.Contains(recent, t) {
			recent = append(recent, t)
		}
	}
	if len(recent) == known {
		return
	}
	_ = storage.Publish(g.recentPath(), func(w io.Writer) error {
		for _, t := range recent[max(0, len(recent)-keptTrees):] {
			fmt.Fprintln(w, t)
		}
		return nil
	})
}
