package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
)

// edit is a passing change to one file.
type edit struct {
	Path          string
	Before, After []byte
	// Inserted are the texts that were put in, if that is all that was done.
	Inserted []string
	// Creates means that there is no file before, and Removes that there is none
	// after. Mode is that of such a file.
	Creates, Removes bool
	Mode             fs.FileMode
	// Folders are those that are made for it, innermost first.
	Folders []string
}

func journalPath(store string) string { return filepath.Join(store, "guard-journal.json") }

// workPath is a folder for what is of no use once the guards have ended.
func workPath(store string) string { return filepath.Join(store, "guard") }

var errMoved = errors.New("it changed while the guards were running; run again to check it as it is now")

// lay makes edits in the tree, once the way back is safe on disk.
func lay(root, store string, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	edits = slices.Clone(edits)
	for i, e := range edits {
		now, err := os.ReadFile(filepath.Join(root, e.Path))
		if e.Creates != errors.Is(err, fs.ErrNotExist) || !e.Creates && (err != nil || !bytes.Equal(now, e.Before)) {
			return fmt.Errorf("%s: %w", e.Path, errMoved)
		}
		if info, err := os.Stat(filepath.Join(root, e.Path)); err == nil {
			edits[i].Mode = info.Mode()
		}
		for dir := filepath.Dir(e.Path); dir != "."; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(root, dir)); errors.Is(err, fs.ErrNotExist) {
				edits[i].Folders = append(edits[i].Folders, dir)
			}
		}
	}
	journal, err := json.Marshal(edits)
	if err == nil {
		err = storage.WriteFile(journalPath(store), journal)
	}
	for _, e := range edits {
		switch path := filepath.Join(root, e.Path); {
		case err != nil:
		case e.Removes:
			err = os.Remove(path)
		default:
			err = replace(path, e.After, e.Mode)
		}
	}
	return err
}

// sibling has a fixed name, so that one left by a kill can be found.
func sibling(path string) string { return filepath.Join(filepath.Dir(path), ".tenaz-guard.tmp") }

// replace gives the file a new modification time as well, which is how cargo
// and make learn that what they built from it is stale. The mode is for a file
// that is not there.
func replace(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(sibling(path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(mode.Perm()), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // not every file system can
	return dir.Close()
}

// Undo takes back the edits of guards that were killed, and keeps whatever
// has been done to those files since.
func Undo(root, store string) error {
	return errors.Join(restore(root, store), os.RemoveAll(workPath(store)))
}

func restore(root, store string) error {
	journal, err := os.ReadFile(journalPath(store))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var edits []edit
	if err == nil {
		err = json.Unmarshal(journal, &edits)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; look over `git diff` for a guard's edit, then delete that file", journalPath(store), err)
	}
	var clashes []error
	for _, e := range edits {
		ok, err := e.takeBack(root, store)
		if err != nil {
			return fmt.Errorf("take back a guard's edit: %w", err)
		}
		switch saved := filepath.Join(store, "guard-saved", e.Path); {
		case ok:
		case e.Creates:
			clashes = append(clashes, fmt.Errorf("%s was deleted by the task, brought back by a guard and then edited, "+
				"and is left as it is: keep it or delete it, then run again", e.Path))
		default:
			if err := storage.WriteFile(saved, e.Before); err != nil {
				return err
			}
			clashes = append(clashes, fmt.Errorf("%s was edited on top of a guard's passing change, and is left as it is; "+
				"the file from before both is %s: merge the two, then run again", e.Path, saved))
		}
	}
	for _, e := range edits {
		for _, dir := range e.Folders {
			_ = os.Remove(filepath.Join(root, dir)) // it stays if anything is in it
		}
	}
	return errors.Join(append(clashes, os.Remove(journalPath(store)))...)
}

// takeBack undoes an edit, or reports that a later one is in the way.
func (e edit) takeBack(root, store string) (ok bool, err error) {
	path := filepath.Join(root, e.Path)
	_ = os.Remove(sibling(path))
	now, err := os.ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && e.Removes:
		return true, replace(path, e.Before, e.Mode)
	case missing:
		return true, nil
	case err != nil:
		return false, err
	case e.Removes:
		return bytes.Equal(now, e.Before), nil
	case e.Creates && bytes.Equal(now, e.After):
		return true, os.Remove(path)
	case e.Creates:
		return false, nil
	}
	content, ok := e.without(now, store)
	if ok && !bytes.Equal(content, now) {
		err = replace(path, content, e.Mode)
	}
	return ok, err
}

// without returns a file's content less the edit, if the two can be told apart.
func (e edit) without(now []byte, store string) ([]byte, bool) {
	if bytes.Equal(now, e.After) || bytes.Equal(now, e.Before) {
		return e.Before, true
	}
	if text := string(now); len(e.Inserted) > 0 {
		for _, inserted := range e.Inserted {
			text = strings.Replace(text, inserted, "", 1)
		}
		return []byte(text), !stamps.MatchString(text)
	}
	merge := []string{"merge-file", "--stdout"}
	for i, content := range [][]byte{now, e.After, e.Before} {
		name := filepath.Join(workPath(store), fmt.Sprint("merge", i))
		if storage.WriteFile(name, content) != nil {
			return nil, false
		}
		merge = append(merge, name)
	}
	merged, err := git.User("").Output(context.Background(), nil, merge...)
	return []byte(merged), err == nil
}
