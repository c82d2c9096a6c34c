package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Check reads all that is stored, and returns storage.ErrDamaged unless it is
// intact and holds the given snapshots and rules. It is too slow for every run.
func (r *Repo) Check(ctx context.Context, trees []step.Tree, rules []step.Rules) error {
	err := r.check(ctx, trees, rules)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("the snapshots in %s: %w (%w)", r.dir, storage.ErrDamaged, err)
}

func (r *Repo) check(ctx context.Context, trees []step.Tree, rules []step.Rules) error {
	if _, err := r.git.Line(ctx, "count-objects"); err != nil {
		return err
	}
	packs, err := os.ReadDir(r.packDir())
	if err != nil {
		return err
	}
	for _, pack := range packs {
		if filepath.Ext(pack.Name()) == ".idx" {
			if _, err := r.git.Line(ctx, "verify-pack", filepath.Join(r.packDir(), pack.Name())); err != nil {
				return err
			}
		}
	}
	for _, t := range slices.Compact(slices.Sorted(slices.Values(trees))) {
		if t != "" {
			if _, err := r.git.Line(ctx, "rev-list", "--objects", "--quiet", string(t)); err != nil {
				return err
			}
		}
	}
	for _, id := range rules {
		if id != "" {
			if _, err := r.readRules(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetAside moves every snapshot to the store's folder of damaged files, and
// returns an empty Repo in place of this one.
func (r *Repo) SetAside(ctx context.Context) (*Repo, error) {
	if err := r.checkout.SetAside(r.dir); err != nil {
		return nil, err
	}
	return Open(ctx, r.checkout)
}
