package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenaz/tenaz/workflow/step"
)

// errUnsafe means that a tree has an entry that Snapshot would never produce, so that applying it could write
// outside the work tree or into git's or Tenaz's own files.
var errUnsafe = errors.New("the tree is not safe to lay out")

// maxDepth bounds the recursion. No system accepts a path with this many folders.
const maxDepth = 2048

// audit checks that trees are complete and safe to apply. It skips the entries that
// an earlier audit verified, so its cost follows the size of the change.
type audit struct {
	repo     *Repo
	ctx      context.Context
	from     *objectReader
	verified map[entry]bool
}

func (r *Repo) newAudit(ctx context.Context, from *objectReader) *audit {
	return &audit{r, ctx, from, map[entry]bool{}}
}

func (a *audit) tree(t step.Tree) error {
	if len(t) != 2*a.repo.newHash().Size() || checkIDs("tree", t) != nil {
		return fmt.Errorf("%q is %w, nor an id of their format", t, errMissing)
	}
	if err := a.verify("", []item{{"", entry{subtree, string(t)}}}, 0); err != nil {
		return err
	}
	// Check the reserved paths, such as .tenaz, separately. The verify method caches its results by object id,
	// so it cannot apply a rule that depends on an object's path.
	for _, path := range append([]string{".tenaz"}, a.repo.reservedDirs...) {
		if err := a.forbid("", string(t), strings.Split(path, "/")); err != nil {
			return err
		}
	}
	return nil
}

// verify checks that the items of dir are stored and have valid modes, and then checks each folder among them.
func (a *audit) verify(dir string, items []item, depth int) error {
	items = slices.DeleteFunc(slices.Clone(items), func(it item) bool { return a.isVerified(it.entry) })
	var ids []string
	for _, it := range items {
		if it.Mode != subtree && it.Mode != symlink && !it.Mode.isFile() {
			return unsafeAt(join(dir, it.name), fmt.Sprintf("has the mode %q, which is no file, folder or symlink", it.Mode))
		}
		ids = append(ids, it.ID)
	}
	types := make([]objectType, len(ids))
	err := a.from.ask(a.ctx, "info", ids, func(i int, h objectHeader, _ io.Reader) error {
		types[i] = h.objectType
		return nil
	})
	if err != nil {
		return err
	}
	for i, it := range items {
		switch path := join(dir, it.name); {
		case it.Mode == subtree && types[i] != treeType:
			return fmt.Errorf("the folder %q is %w", path+"/", errMissing)
		case it.Mode == subtree && !a.verified[it.entry]:
			if err := a.folder(path, it.ID, depth); err != nil {
				return err
			}
		case it.Mode != subtree && types[i] != blobType:
			return fmt.Errorf("the content of %q is %w", path, errMissing)
		}
		a.verified[it.entry] = true
	}
	return nil
}

func (a *audit) folder(dir, id string, depth int) error {
	if depth > maxDepth {
		return unsafeAt(dir, "is too deep")
	}
	items, err := a.from.items(a.ctx, id)
	if err != nil {
		return fmt.Errorf("the folder %q: %w", dir+"/", err)
	}
	for i, it := range items {
		switch path := join(dir, it.name); {
		case it.name == "" || it.name == "." || it.name == ".." || strings.Contains(it.name, "/"):
			return unsafeAt(path, "is no plain name")
		case sameName(it.name, ".git"):
			return unsafeAt(path, "is git's own")
		case i > 0 && compareItems(items[i-1], it) >= 0:
			return unsafeAt(path, "is listed twice, or out of order")
		case it.Mode == subtree && find(items, it.name, regular).exists():
			return unsafeAt(path, "is listed twice")
		}
	}
	return a.verify(dir, items, depth+1)
}

// forbid fails if the tree object id has anything at the relative path whose parts are names.
func (a *audit) forbid(dir, id string, names []string) error {
	items, err := a.from.items(a.ctx, id)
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

func (a *audit) isVerified(e entry) bool {
	o := a.repo.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	return a.verified[e] || o.verified[e]
}

// cacheResults lets later audits skip what this one verified. Call it only once those objects are in the store.
func (a *audit) cacheResults() {
	o := a.repo.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.verified == nil || len(o.verified) > maxCached {
		o.verified = map[entry]bool{}
	}
	maps.Copy(o.verified, a.verified)
}

// sameName reports whether macOS may take one name for the other: it folds case,
// and HFS+ skips some invisible characters.
func sameName(name, other string) bool {
	// Fast path: two names that start with different ASCII characters, ignoring case, differ.
	if name != "" && other != "" && name[0]|other[0] < utf8.RuneSelf && name[0]|0x20 != other[0]|0x20 {
		return false
	}
	if name == other {
		return true
	}
	// In UTF-8, every character that HFS+ skips starts with one of these two bytes.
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
