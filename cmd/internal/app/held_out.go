package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// maxHeldOut limits a task's held-out files, which are stored with the plan and sent with its steps.
const maxHeldOut = 4 << 20

// addHeldOutFiles gives each held-out hint the files of its task.
func addHeldOutFiles(root string, p plan.Plan) (problems []plan.Problem) {
	for _, t := range p.Tasks {
		if !plan.HasHeldOut(t.Criteria) {
			continue
		}
		dir := path.Join(plan.HeldOutDir, string(t.ID))
		files, err := readHeldOut(filepath.Join(root, dir))
		if len(files) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			err = errors.New("there are none; put the tests there, each at the path that it should have in the tree")
		}
		if err != nil {
			problems = append(problems, plan.Problem{Line: t.Line, Message: fmt.Sprintf("%s needs held-out files from %s: %v", t.ID, dir, err)})
		}
		for _, c := range t.Criteria {
			for i, h := range c.Hints {
				if h.HeldOut {
					c.Hints[i].HeldOutFiles = files
				}
			}
		}
	}
	return problems
}

func readHeldOut(dir string) (files []plan.HeldOutFile, err error) {
	size := 0
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || tree.IsCache(name) {
			return err
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return errors.Join(err, fmt.Errorf("%s is not a plain file; put a copy in its place", name))
		}
		content, err := storage.ReadAtMost(filepath.Join(dir, name), maxHeldOut+1)
		if size += len(content); size > maxHeldOut {
			return fmt.Errorf("they are over %d MiB; keep large data in the tree", maxHeldOut>>20)
		}
		files = append(files, plan.HeldOutFile{Path: name, Content: content, Mode: 0o644 | info.Mode()&0o111})
		return err
	})
	return files, err
}

// checkHeldOut makes git ignore the held-out files, which are tests that the agent must not see. It
// returns an error if git's history has them, and warns if no sandbox hides them or no hint runs them.
func (p *Project) checkHeldOut(ctx context.Context, begin workflow.Begin) error {
	dir, used := filepath.Join(p.Root, plan.HeldOutDir), false
	if _, err := os.Stat(dir); err != nil {
		return nil //nolint:nilerr // the run has no such folder to protect
	}
	for _, t := range begin.Plan.Tasks {
		if plan.HasHeldOut(t.Criteria) {
			used = true
		} else if _, err := os.Stat(filepath.Join(dir, string(t.ID))); err == nil {
			p.Warn("no hint of %s is marked held-out, so its files in %s are not run", t.ID, plan.HeldOutDir)
		}
	}
	if !used {
		return nil
	}
	if begin.Options.NoSandbox != "" {
		p.Warn("the held-out tests are not hidden from an agent that looks for them, as %s", begin.Options.NoSandbox)
	}
	// The error is ignored: git fails outside a repository, where there is no history to leak the files.
	if commit, _ := git.User(p.Root).Line(ctx, "log", "--all", "-1", "--format=%h", "--", plan.HeldOutDir); commit != "" {
		return exit.Errorf(exit.Usage, "commit %s has files of %s, so an agent can read them in the history; "+
			"take them out of it, or move those tests into the tree and drop the held-out modifier", commit, plan.HeldOutDir)
	}
	return storage.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"))
}
