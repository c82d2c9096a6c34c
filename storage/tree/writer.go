package tree

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// writer stores files and then one tree, as a single synced pack of what the
// store lacks. Many may work at once. Its user defers close.
type writer struct {
	repo *Repo
	ctx  context.Context
	// unlock is set once there is something to store, and pack once that is new.
	unlock func()
	pack   *packWriter
}

// maxInMemory is the size above which a file is streamed.
const maxInMemory = 4 << 20

func (r *Repo) newWriter(ctx context.Context) *writer { return &writer{repo: r, ctx: ctx} }

func (w *writer) start() (err error) {
	if w.unlock == nil {
		w.unlock, err = w.repo.lockToAdd(w.ctx)
	}
	return err
}

func (w *writer) close() {
	if w.pack != nil {
		w.pack.close()
	}
	if w.unlock != nil {
		w.unlock()
	}
	w.pack, w.unlock = nil, nil
}

func (w *writer) has(id string) bool {
	if w.pack != nil && w.pack.objects[id] != (placed{}) {
		return true
	}
	p, _ := w.repo.objects.packed(id)
	return p != nil
}

func (w *writer) add(k kind, size int64, fill func(io.Writer) (string, error)) (err error) {
	if w.pack == nil {
		if w.pack, err = newPackWriter(w.repo.packs()); err != nil {
			return err
		}
	}
	return w.pack.add(k, size, fill)
}

// put stores an object under its id, unless it is there already.
func (w *writer) put(id string, k kind, data []byte) error {
	if err := w.start(); err != nil || w.has(id) {
		return err
	}
	return w.add(k, int64(len(data)), func(to io.Writer) (string, error) {
		_, err := to.Write(data)
		return id, err
	})
}

// file stores the file at the absolute path. The entry is zero if there is none.
func (w *writer) file(path string) (entry, error) {
	for range 10 {
		s, err := openSource(path)
		if errors.Is(err, errNoFile) {
			return entry{}, nil
		}
		if err != nil {
			return entry{}, err
		}
		e, whole, err := w.blob(s)
		_ = s.close()
		if whole || err != nil {
			return e, err
		}
	}
	return entry{}, fmt.Errorf("%s keeps shrinking as it is read: stop what writes it, or have git ignore it", path)
}

func (w *writer) blob(s *source) (e entry, whole bool, err error) {
	if s.size <= maxInMemory {
		data := bytes.NewBuffer(make([]byte, 0, s.size))
		if e, whole, err = s.copyTo(data, w.repo.newHash()); whole && err == nil {
			err = w.put(e.ID, blobKind, data.Bytes())
		}
		return e, whole, err
	}
	if err := w.start(); err != nil {
		return entry{}, false, err
	}
	err = w.add(blobKind, s.size, func(to io.Writer) (id string, err error) {
		if e, whole, err = s.copyTo(to, w.repo.newHash()); whole && !w.has(e.ID) {
			id = e.ID
		}
		return id, err
	})
	return e, whole, err
}

// tree returns base, which may be empty, with the edits made, once all that was
// stored is safe on disk. A zero entry removes a file, and any other displaces
// whatever is in its way.
func (w *writer) tree(base step.Tree, edits listing) (step.Tree, error) {
	defer w.close()
	if base != "" && len(edits) == 0 {
		return base, nil
	}
	if err := w.start(); err != nil {
		return "", err
	}
	id, err := w.folder(string(base), edits)
	if err == nil && id == "" {
		id = w.repo.objects.idOf(treeKind, nil)
		err = w.put(id, treeKind, nil)
	}
	if err == nil {
		err = w.finish()
	}
	if err != nil {
		return "", err
	}
	return step.Tree(id), nil
}

// folder stores a tree object with edits made under it. An empty one has the id "".
func (w *writer) folder(base string, edits listing) (string, error) {
	old, err := w.repo.objects.items(base)
	if err != nil {
		return "", err
	}
	var fresh []item
	below := map[string]listing{}
	for path, e := range edits {
		name, rest, deeper := strings.Cut(path, "/")
		switch {
		case deeper && below[name] == nil:
			below[name] = listing{rest: e}
		case deeper:
			below[name][rest] = e
		case e.exists():
			fresh = append(fresh, item{name, e})
		}
	}
	filled := map[string]bool{}
	for name, inside := range below {
		if edits[name].exists() {
			continue
		}
		id, err := w.folder(find(old, name, subtree).ID, inside)
		if err != nil {
			return "", err
		}
		if id != "" {
			fresh, filled[name] = append(fresh, item{name, entry{subtree, id}}), true
		}
	}
	slices.SortFunc(fresh, compareItems)

	var data []byte
	write := func(it item) {
		data = append(append(append(append(data, it.Mode...), ' '), it.name...), 0)
		data, _ = hex.AppendDecode(data, []byte(it.ID))
	}
	for _, it := range old {
		for ; len(fresh) > 0 && compareItems(fresh[0], it) < 0; fresh = fresh[1:] {
			write(fresh[0])
		}
		e, edited := edits[it.name]
		if it.Mode == subtree && !e.exists() && below[it.name] == nil || it.Mode != subtree && !edited && !filled[it.name] {
			write(it)
		}
	}
	for _, it := range fresh {
		write(it)
	}
	if len(data) == 0 {
		return "", nil
	}
	id := w.repo.objects.idOf(treeKind, data)
	return id, w.put(id, treeKind, data)
}

// finish returns once all that was stored is safe on disk.
func (w *writer) finish() error {
	if w.pack != nil && len(w.pack.objects) > 0 {
		name, err := w.pack.finish(w.repo.newHash())
		if err != nil {
			return err
		}
		if err := w.repo.addPack(name, w.pack.file.Name(), w.pack.index.Name()); err != nil {
			return err
		}
	}
	// Also with nothing new, since whoever stored it may not have come this far.
	return syncClose(os.Open(w.repo.packs()))
}

// edit is writer.tree for entries that are stored already.
func (r *Repo) edit(ctx context.Context, base step.Tree, edits listing) (step.Tree, error) {
	return r.newWriter(ctx).tree(base, edits)
}
