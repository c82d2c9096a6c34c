package tree

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// The content of a withheld file is private at any path, unless the code had that content first. It is noted before
// an agent can move or change the file. The notes are kept in the store and not with the rules, because those
// travel to other machines, and a short secret can be guessed from its hash.

// minPrivate is the size in bytes below which two files may well be identical by chance.
const minPrivate = 8

// privateNotes is what a checkout has noted of its withheld files.
type privateNotes struct {
	// Originals maps the blob id of each private content to the withheld file that had it.
	Originals map[string]string
	// Read holds the metadata that each withheld file had when it was last read.
	Read map[string]stamp
	// InCode maps the blob id of a withheld file's content to the paths at which the code had it first. It is never
	// private at those, even once the code has moved on from a stale build, or from the example that a .env began as.
	InCode map[string][]string
}

func notesIn(store string) string { return filepath.Join(store, "private") }

// UseNotesOf makes a worker's workspace follow what the checkout with this store has noted as private.
func (r *Repo) UseNotesOf(store string) { r.notes = notesIn(store) }

func (r *Repo) readNotes() (privateNotes, error) {
	notes := privateNotes{Originals: map[string]string{}, Read: map[string]stamp{}, InCode: map[string][]string{}}
	data, err := os.ReadFile(r.notes)
	if errors.Is(err, fs.ErrNotExist) {
		return notes, nil
	}
	if err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&notes) != nil {
		err = fmt.Errorf("%s: %w", r.notes, storage.ErrDamaged)
	}
	return notes, err
}

func (r *Repo) writeNotes(notes privateNotes) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(notes); err != nil {
		return err
	}
	return storage.WritePrivate(r.notes, data.Bytes())
}

// NotePrivate notes the present content of the files that the rules withhold, unless the tree code has it too.
// The caller must hold the checkout's lock.
func (r *Repo) NotePrivate(ctx context.Context, id step.Rules, code step.Tree) error {
	w, err := r.withheldBy(ctx, id)
	if err != nil || len(w.Paths) == 0 {
		return err
	}
	r.noting.Lock()
	defer r.noting.Unlock()
	notes, err := r.readNotes()
	if err != nil {
		return err
	}
	withheld, found := w.set(), map[string]string{}
	for _, path := range r.filesAt(withheld) {
		file, err := filepath.EvalSymlinks(r.abs(path))
		if err != nil {
			continue
		}
		s, err := stampOf(file)
		if err != nil || s.isDir() || s.Size < minPrivate || s.Size > MaxFileBytes || s == notes.Read[path] {
			continue
		}
		e, err := r.hashFile(file)
		if err != nil {
			return err
		}
		if e.exists() {
			notes.Read[path], found[e.ID] = s, path
		}
	}
	if len(found) == 0 {
		return nil
	}
	files, err := r.list(ctx, code)
	if err != nil {
		return err
	}
	private := maps.Clone(found)
	for path, e := range files {
		// A tree may hold a withheld file that is frozen, or a copy that an agent made.
		if found[e.ID] != "" && !within(path, withheld) && notes.Originals[e.ID] == "" {
			delete(private, e.ID)
			notes.InCode[e.ID] = lo.Union(notes.InCode[e.ID], []string{path})
		}
	}
	maps.Copy(notes.Originals, private)
	return r.writeNotes(notes)
}

// filesAt returns the withheld paths, and the first files of each folder among them, unless it is a tool's.
func (r *Repo) filesAt(withheld map[string]bool) (paths []string) {
	for _, path := range slices.Sorted(maps.Keys(withheld)) {
		if info, err := os.Lstat(r.abs(path)); err != nil || !info.IsDir() {
			paths = append(paths, path)
		} else if !isToolFolder(baseOf(path), false) {
			files, _ := r.filesUnder(path, maxSearched)
			paths = append(paths, files...)
		}
	}
	return paths
}

// RenewPrivate prepares the notes for a new run. It keeps only the contents of which a snapshot has a copy that the
// user has not committed. Damaged notes are set aside.
func (r *Repo) RenewPrivate(ctx context.Context) error {
	notes, err := r.readNotes()
	if errors.Is(err, storage.ErrDamaged) {
		return r.checkout.SetAside(r.notes)
	} else if err != nil || len(notes.Read)+len(notes.Originals) == 0 {
		return err
	}
	clear(notes.Read)
	ids := lo.Union(lo.Keys(notes.Originals), lo.Keys(notes.InCode))
	err = r.objects.ask(ctx, "info", ids, func(i int, h objectHeader, _ io.Reader) error {
		if h.objectType != blobType {
			delete(notes.Originals, ids[i])
			delete(notes.InCode, ids[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	head, err := r.Head(ctx)
	if err != nil {
		return err
	}
	if head != "" && len(notes.Originals) > 0 {
		user, _ := r.user()
		committed, err := user.list(ctx, string(head))
		if err != nil {
			return err
		}
		for _, e := range committed {
			delete(notes.Originals, e.ID)
		}
	}
	return r.writeNotes(notes)
}

// Copy is a file of a tree that has the content of a withheld file, Original.
type Copy struct {
	Path, Original string
	blob           string
}

// Copies returns the files that have private content in the tree to, and did not have it in the tree from.
func (r *Repo) Copies(ctx context.Context, from, to step.Tree) ([]Copy, error) {
	deltas, err := r.diff(ctx, from, to)
	if err != nil || len(deltas) == 0 {
		return nil, err
	}
	notes, err := r.readNotes()
	var copies []Copy
	for _, d := range deltas {
		if original, ok := notes.Originals[d.to.ID]; ok && d.from.ID != d.to.ID && !slices.Contains(notes.InCode[d.to.ID], d.path) {
			copies = append(copies, Copy{d.path, original, d.to.ID})
		}
	}
	return copies, err
}
