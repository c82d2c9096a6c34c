package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
)

// tryHeldOut runs a held-out hint, whose tests are hidden from the agent, with the checks as they were
// before the task. A changed setting or script could keep those tests from running at all. The finding
// names no test, because an agent may see it.
func (r earlierRun) tryHeldOut(ctx context.Context, h plan.Hint) error {
	c, heldOut := r.newCriterion(h), editsFor(r.Root, h.HeldOutFiles)
	checks := slices.DeleteFunc(r.checksKeeping(r.keptFiles(c)), func(check earlierCheck) bool {
		return slices.ContainsFunc(heldOut, func(e edit) bool { return e.Path == check.Path })
	})
	if !slices.ContainsFunc(checks, r.mayAlterARun) {
		return nil
	}
	if err := r.prepare(ctx); err != nil || !r.mayEdit(c) {
		return err
	}
	out, err := r.run(ctx, c, experiment{purpose: "trying the held-out tests with the earlier checks", edits: append(editsOf(checks), heldOut...)})
	if err == nil && (out.Red() || c.fails(out)) {
		r.blame(checks, newIndex(nil), nil, fmt.Sprintf("the held-out `%s` fails with the checks as they were before the task", c.Command))
	}
	return err
}

// editsFor returns the edits that put held-out files into the tree at root.
func editsFor(root string, files []plan.HeldOutFile) (edits []edit) {
	for _, f := range files {
		before, err := os.ReadFile(filepath.Join(root, f.Path))
		edits = append(edits, edit{Path: f.Path, Before: before, After: f.Content, Creates: err != nil, Mode: f.Mode})
	}
	return edits
}

// WithFiles calls run while held-out files are written into a tree that has no sandbox. If the process
// is killed meanwhile, Undo takes them out.
func WithFiles(root, store string, files []plan.HeldOutFile, run func() error) (err error) {
	defer func() { err = errors.Join(err, restore(root, store)) }()
	if err := applyEdits(root, store, editsFor(root, files)); err != nil {
		return err
	}
	return run()
}
