package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Lacks returns those of the trees that are missing, incomplete or unsafe to apply,
// each once. It ignores the id "". Results are cached by folder, so only the first
// call reads every folder.
func (r *Repo) Lacks(ctx context.Context, trees []step.Tree) ([]step.Tree, error) {
	if _, _, err := r.listPacks(); err != nil {
		return nil, fmt.Errorf("list the snapshots: %w", err)
	}
	var lacking []step.Tree
	a := r.newAudit(ctx, r.objects)
	for _, t := range distinct(trees) {
		switch err := a.tree(t); {
		case errors.Is(err, errMissing), errors.Is(err, errUnsafe), errors.Is(err, storage.ErrDamaged):
			lacking = append(lacking, t)
		case err != nil:
			return nil, fmt.Errorf("look for snapshot %s: %w", t, err)
		}
	}
	a.cacheResults()
	return lacking, nil
}

// distinct returns the trees in order, without repeats or the empty id.
func distinct(trees []step.Tree) []step.Tree {
	seen := map[step.Tree]bool{"": true}
	return slices.DeleteFunc(slices.Clone(trees), func(t step.Tree) bool {
		repeated := seen[t]
		seen[t] = true
		return repeated
	})
}

// Pack writes a git pack of the objects that the trees in want need and those in have
// do not contain. A tree in have that r lacks is ignored. Git computes deltas against
// the first ten trees in have, so put the most similar first.
func (r *Repo) Pack(ctx context.Context, w io.Writer, want, have []step.Tree) error {
	if err := r.pack(ctx, w, distinct(want), distinct(have)); err != nil {
		return fmt.Errorf("pack snapshots: %w", err)
	}
	return nil
}

func (r *Repo) pack(ctx context.Context, w io.Writer, want, have []step.Tree) error {
	if err := checkIDs("tree", want...); err != nil {
		return err
	}
	lacking, err := r.Lacks(ctx, have)
	if err != nil {
		return err
	}
	have = slices.DeleteFunc(have, func(t step.Tree) bool { return slices.Contains(lacking, t) })

	var revisions, bases strings.Builder
	for _, t := range have {
		fmt.Fprintf(&revisions, "^%s\n", t)
		fmt.Fprintf(&bases, "-%s\n", t)
	}
	for _, t := range want {
		fmt.Fprintln(&revisions, t)
	}
	// One git lists the objects and another packs them, since `pack-objects --thin` finds delta bases only
	// in commits. A listing that fails ends the pipe with its error, which fails the packing.
	needed, listing := io.Pipe()
	defer needed.Close()
	go func() {
		listing.CloseWithError(r.git.Run(ctx, strings.NewReader(revisions.String()), listing, "rev-list", "--objects", "--stdin"))
	}()
	return r.git.Run(ctx, io.MultiReader(strings.NewReader(bases.String()), needed), w,
		"pack-objects", "--stdout", "--quiet", "--delta-base-offset", "--depth=10", "--window-memory=256m")
}

// Unpack stores a pack that Pack wrote, and returns once it is safe on disk. It
// stores nothing unless every wanted tree is then complete and safe to apply.
func (r *Repo) Unpack(ctx context.Context, pack io.Reader, want []step.Tree) error {
	if err := r.unpack(ctx, pack, distinct(want)); err != nil {
		return fmt.Errorf("unpack snapshots: %w", err)
	}
	return nil
}

func (r *Repo) unpack(ctx context.Context, pack io.Reader, want []step.Tree) error {
	unlock, err := r.lockPacks(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// Until it has been audited, the pack stays in an object folder that the store does
	// not read. If this process dies, the "tmp_" prefix makes compact remove that folder.
	quarantine, err := os.MkdirTemp(r.packDir(), "tmp_incoming_")
	if err != nil {
		return err
	}
	defer os.RemoveAll(quarantine)
	// The store's objects are named by a relative path, since git would split an absolute one at any colon.
	inQuarantine := r.git.WithEnv("GIT_OBJECT_DIRECTORY="+quarantine, "GIT_ALTERNATE_OBJECT_DIRECTORIES=objects")
	incoming := newObjectReader(inQuarantine, r.newHash)
	defer incoming.catFile.Reset()
	// Starting git takes most of a small transfer's time, so start the git process for the audit while the pack is
	// being indexed.
	var starting sync.WaitGroup
	starting.Go(func() {
		_ = incoming.ask(ctx, "info", []string{"HEAD"}, func(int, objectHeader, io.Reader) error { return nil })
	})
	output, err := inQuarantine.Output(ctx, pack, "index-pack", "--stdin", "--fix-thin", "--threads=1")
	if starting.Wait(); err != nil {
		return err
	}

	a := r.newAudit(ctx, incoming)
	for _, t := range want {
		switch err := a.tree(t); {
		case errors.Is(err, storage.ErrDamaged):
			// Do not wrap the error: the sender is at fault, and this store is not damaged.
			return fmt.Errorf("tree %s is incomplete: %s", t, err.Error())
		case err != nil:
			return fmt.Errorf("tree %s: %w", t, err)
		}
	}

	// Index-pack printed "pack" and the pack's hash. Git ignores a pack until its index exists, so that moves last.
	name := "pack-" + strings.TrimSpace(strings.TrimPrefix(output, "pack"))
	for _, file := range []string{name + ".pack", name + ".idx"} {
		if err := os.Rename(filepath.Join(quarantine, "pack", file), filepath.Join(r.packDir(), file)); err != nil {
			return err
		}
	}
	if err := storage.SyncDir(r.packDir()); err != nil {
		return err
	}
	a.cacheResults()
	_, _, err = r.listPacks() // record the new pack, so that the caches are dropped if it later disappears
	return err
}
