package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Lacks returns those of the trees that are not stored whole, each once. One that
// Unpack would refuse is among them, and the empty id never is. The first call
// lists every folder, and later ones only those that are new.
func (r *Repo) Lacks(ctx context.Context, trees []step.Tree) ([]step.Tree, error) {
	if _, err := r.objects.scan(); err != nil {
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
	a.remember()
	return lacking, nil
}

// distinct returns the trees in order, without repeats or the empty id.
func distinct(trees []step.Tree) []step.Tree {
	seen := map[step.Tree]bool{"": true}
	return slices.DeleteFunc(slices.Clone(trees), func(t step.Tree) bool {
		defer func() { seen[t] = true }()
		return seen[t]
	})
}

// Pack writes a git pack of what want needs and have does not hold. A tree of
// have that r lacks is passed over. Unless the change is small, its files and
// folders go as deltas against the first ten of the others, so the likeliest
// should come first.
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
	if few, ok := r.objects.gather(want, have); ok {
		_, err := w.Write(encodePack(few, r.newHash()))
		return err
	}

	var revisions, bases strings.Builder
	for _, t := range have {
		fmt.Fprintf(&revisions, "^%s\n", t)
		fmt.Fprintf(&bases, "-%s\n", t)
	}
	for _, t := range want {
		fmt.Fprintln(&revisions, t)
	}
	// In two steps, since pack-objects --thin finds its bases only in commits.
	needed, err := r.store.output(ctx, strings.NewReader(revisions.String()), "rev-list", "--objects", "--stdin")
	if err != nil {
		return err
	}
	p := r.store.command(ctx, "pack-objects", "--stdout", "--quiet", "--delta-base-offset", "--depth=10", "--window-memory=256m")
	p.Stdin, p.Stdout = strings.NewReader(bases.String()+needed), w
	return p.explain(p.Run())
}

// Unpack stores a pack that Pack wrote, and returns once it is safe on disk. It
// stores nothing unless every wanted tree is then whole and safe to lay out.
func (r *Repo) Unpack(ctx context.Context, pack io.Reader, want []step.Tree) error {
	if err := r.unpack(ctx, pack, distinct(want)); err != nil {
		return fmt.Errorf("unpack snapshots: %w", err)
	}
	return nil
}

func (r *Repo) unpack(ctx context.Context, pack io.Reader, want []step.Tree) error {
	if _, err := r.objects.scan(); err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(pack, 2*smallChange))
	if err != nil {
		return err
	}
	if few, ok := decodePack(start, r.newHash()); ok {
		return r.unpackSmall(ctx, few, want)
	}
	return r.unpackWithGit(ctx, io.MultiReader(bytes.NewReader(start), pack), want)
}

// admit audits trees that have been sent.
func (a *audit) admit(trees []step.Tree) error {
	for _, t := range trees {
		switch err := a.tree(t); {
		case errors.Is(err, storage.ErrDamaged):
			// The fault is the sender's, and must not pass for damage to this store.
			return fmt.Errorf("tree %s is incomplete: %s", t, err.Error())
		case err != nil:
			return fmt.Errorf("tree %s: %w", t, err)
		}
	}
	return nil
}

func (r *Repo) unpackSmall(ctx context.Context, few []object, want []step.Tree) error {
	held := &objects{newHash: r.newHash, behind: r.objects, inMemory: map[string]object{}}
	for _, o := range few {
		held.inMemory[held.idOf(o.kind, o.data)] = o
	}
	a := r.newAudit(ctx, held)
	if err := a.admit(want); err != nil {
		return err
	}
	w := r.newWriter(ctx)
	defer w.close()
	for id, o := range held.inMemory {
		if err := w.put(id, o.kind, o.data); err != nil {
			return err
		}
	}
	if err := w.finish(); err != nil {
		return err
	}
	a.remember()
	return nil
}

func (r *Repo) unpackWithGit(ctx context.Context, pack io.Reader, want []step.Tree) error {
	held, remove, err := r.quarantine(ctx)
	if err != nil {
		return err
	}
	defer remove()
	g := r.store
	g.env = append(slices.Clip(g.env), "GIT_OBJECT_DIRECTORY="+held.dir)
	if _, err := g.output(ctx, pack, "index-pack", "--stdin", "--fix-thin"); err != nil {
		return err
	}
	if _, err := held.scan(); err != nil {
		return err
	}
	a := r.newAudit(ctx, held)
	if err := a.admit(want); err != nil {
		return err
	}
	unlock, err := r.lockToAdd(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for name, p := range held.named {
		if p.file.Close(); p.count == 0 {
			continue
		}
		from := filepath.Join(held.packDir(), name)
		if err := r.addPack(name, from+".pack", from+".idx"); err != nil {
			return err
		}
	}
	// Also if the pack was empty: whoever stored the trees may not have synced yet.
	if err := syncClose(os.Open(r.packs())); err != nil {
		return err
	}
	a.remember()
	return nil
}

// quarantine returns a folder of objects that sees the store's and is not seen
// from it. It clears away those whose process has died.
func (r *Repo) quarantine(ctx context.Context) (held *objects, remove func(), err error) {
	incoming := filepath.Join(r.dir, "incoming")
	if err := os.MkdirAll(incoming, 0o700); err != nil {
		return nil, nil, err
	}
	// This keeps a sweep from finding a folder that is not locked yet.
	unlock, err := lockFile(ctx, filepath.Join(r.dir, "incoming.lock"))
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	others, _ := os.ReadDir(incoming)
	for _, other := range others {
		dir := filepath.Join(incoming, other.Name())
		owner := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if free, _ := owner.TryLock(); free {
			_ = os.RemoveAll(dir)
			_ = owner.Unlock()
		}
	}
	dir, err := os.MkdirTemp(incoming, "")
	if err != nil {
		return nil, nil, err
	}
	owner := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	remove = func() {
		_ = os.RemoveAll(dir)
		_ = owner.Unlock()
	}
	err = errors.Join(owner.Lock(), os.Mkdir(dir+"/pack", 0o700), os.Mkdir(dir+"/info", 0o700),
		os.WriteFile(dir+"/info/alternates", []byte("../../objects\n"), 0o600))
	if err != nil {
		remove()
		return nil, nil, err
	}
	return &objects{dir: dir, newHash: r.newHash, behind: r.objects}, remove, nil
}
