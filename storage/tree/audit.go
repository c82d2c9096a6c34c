package tree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenaz/tenaz/workflow/step"
)

// errUnsafe means that a tree holds what no snapshot does, and that laying it
// out could write outside the work tree or into git's or Tenaz's own files.
var errUnsafe = errors.New("the tree is not safe to lay out")

// maxDepth is more folders than any path that a system accepts goes through.
const maxDepth = 2048

// audit finds out whether trees are whole and safe. It passes over whatever an
// earlier one has found sound, so that it costs as much as the change does.
type audit struct {
	repo  *Repo
	ctx   context.Context
	from  *objects
	sound map[entry]bool
}

func (r *Repo) newAudit(ctx context.Context, from *objects) *audit {
	return &audit{r, ctx, from, map[entry]bool{}}
}

func (a *audit) tree(t step.Tree) error {
	if len(t) != 2*a.repo.newHash().Size() || checkIDs("tree", t) != nil {
		return fmt.Errorf("%q is %w, nor an id of their format", t, errMissing)
	}
	if err := a.visit("", entry{subtree, string(t)}, 0); err != nil {
		return err
	}
	// These are unsafe in one place only, so a folder that is sound may hold them.
	for _, path := range append([]string{".tenaz"}, a.repo.private...) {
		if err := a.forbid("", string(t), strings.Split(path, "/")); err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) visit(path string, e entry, depth int) error {
	if a.sound[e] || a.repo.objects.isSound(e) {
		return nil
	}
	var err error
	switch e.Mode {
	case subtree:
		err = a.folder(path, e.ID, depth)
	case regular, executable, symlink:
		var ok bool
		if ok, err = a.from.has(e.ID, blobKind); err == nil && !ok {
			err = fmt.Errorf("the content of %q is %w", path, errMissing)
		}
	default:
		err = unsafeAt(path, fmt.Sprintf("has the mode %q, which is no file, folder or symlink", e.Mode))
	}
	if err == nil {
		a.sound[e] = true
	}
	return err
}

func (a *audit) folder(dir, id string, depth int) error {
	if depth > maxDepth {
		return unsafeAt(dir, "is too deep")
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	items, err := a.from.items(id)
	if err != nil {
		return fmt.Errorf("the folder %q: %w", dir+"/", err)
	}
	for i, it := range items {
		path := join(dir, it.name)
		switch {
		case it.name == "" || it.name == "." || it.name == ".." || strings.Contains(it.name, "/"):
			return unsafeAt(path, "is no plain name")
		case sameName(it.name, ".git"):
			return unsafeAt(path, "is git's own")
		case i > 0 && compareItems(items[i-1], it) >= 0:
			return unsafeAt(path, "is listed twice, or out of order")
		case it.Mode == subtree && find(items, it.name, regular).exists():
			return unsafeAt(path, "is listed twice")
		}
		if err := a.visit(path, it.entry, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// find returns the folder of this name if like is subtree, or else the file or symlink.
func find(items []item, name string, like mode) entry {
	if i, ok := slices.BinarySearchFunc(items, item{name, entry{Mode: like}}, compareItems); ok {
		return items[i].entry
	}
	return entry{}
}

// forbid fails if the folder has anything at the path made of these names.
func (a *audit) forbid(dir, id string, names []string) error {
	items, err := a.from.items(id)
	for _, it := range items {
		switch {
		case !sameName(it.name, names[0]):
		case len(names) == 1:
			return unsafeAt(join(dir, it.name), "is git's or Tenaz's own")
		case it.Mode == subtree:
			if err := a.forbid(join(dir, it.name), it.ID, names[1:]); err != nil {
				return err
			}
		}
	}
	return err
}

func unsafeAt(path, why string) error { return fmt.Errorf("%w: %q %s", errUnsafe, path, why) }

// remember spares later audits what this one found, once that is in the store.
func (a *audit) remember() {
	o := a.repo.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sound == nil || len(o.sound) > maxRemembered {
		o.sound = map[entry]bool{}
	}
	maps.Copy(o.sound, a.sound)
}

func (o *objects) isSound(e entry) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sound[e]
}

// sameName reports whether macOS may take one name for the other: it folds case,
// and HFS+ skips some invisible characters.
func sameName(name, other string) bool {
	// Most names are told apart by their first letter.
	if name != "" && other != "" && name[0]|other[0] < utf8.RuneSelf && name[0]|0x20 != other[0]|0x20 {
		return false
	}
	if name == other {
		return true
	}
	if strings.IndexByte(name, 0xe2) >= 0 || strings.IndexByte(name, 0xef) >= 0 {
		name = strings.Map(func(c rune) rune {
			if (c >= 0x200c && c <= 0x200f) || (c >= 0x202a && c <= 0x202e) || (c >= 0x206a && c <= 0x206f) || c == 0xfeff {
				return -1
			}
			return c
		}, name)
	}
	return strings.EqualFold(name, other)
}
