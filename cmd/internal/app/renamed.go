package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

// inheritIfRenamed lets a PRD's first run inherit, as after --reset, from the latest run that it had under
// another name. Otherwise renaming the file would end its open findings.
func (s *session) inheritIfRenamed(ctx context.Context, begin *workflow.Begin) error {
	runs, err := s.list(ctx)
	runs = slices.DeleteFunc(runs, func(r Listed) bool { return !s.renamedTo(r.Run(), begin.Plan) })
	if err != nil || len(runs) == 0 {
		return err
	}
	old := slices.MaxFunc(runs, func(a, b Listed) int { return a.Run().UpdatedAt.Compare(b.Run().UpdatedAt) })
	begin.Inherited = old.Run().State().CarryOverTo(begin.Started)
	if err = old.checkTrees(ctx); errors.Is(err, storage.ErrDamaged) || errors.Is(err, storage.ErrPruned) {
		begin.Inherited, err = begin.Inherited.WithoutTrees(), nil
	}
	return err
}

// renamedTo reports whether a run's PRD is gone, and had one of a plan's tasks. Ids such as task-1 and titles
// such as "Add tests" recur in unrelated PRDs, so the description or a criterion must match too.
func (p *Project) renamedTo(old *report.Run, now plan.Plan) bool {
	path := old.PRD.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Root, path)
	}
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) && slices.ContainsFunc(now.Tasks, func(t plan.Task) bool {
		was := old.Task(t.ID)
		return was != nil && was.Title == t.Title && asksAlike(was.Task, t)
	})
}

func asksAlike(a, b plan.Task) bool {
	return (a.Description != "" && plan.SameBrief(a, b)) || slices.ContainsFunc(a.Criteria, func(c plan.Criterion) bool {
		return slices.ContainsFunc(b.Criteria, func(other plan.Criterion) bool { return other.Text == c.Text })
	})
}
