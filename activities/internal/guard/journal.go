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

// edit is a temporary change to one file. The journal is the list of edits in force, saved as JSON.
type edit struct {
	Path          string
	Before, After []byte
	// Inserted lists the texts that were added, if the edit only adds text.
	Inserted []string
	// Creates means that the file does not exist before the edit, and Removes that it does not exist
	// after. Mode is used to create the file.
	Creates, Removes bool
	Mode             fs.FileMode
	// Folders are those that the edit has to create, innermost first.
	Folders []string
}

// JournalPath returns the file that lists the edits in force.
func JournalPath(store string) string { return filepath.Join(store, "guard-journal.json") }

// workPath returns the folder for temporary files, which is deleted when the guards end.
func workPath(store string) string { return filepath.Join(store, "guard") }

var errMoved = errors.New("it changed while the guards were running; run again to check it as it is now")

// applyEdits makes edits in the tree. It saves the journal first, so that they can be undone after a crash.
func applyEdits(root, store string, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	edits = slices.Clone(edits)
	for i, e := range edits {
		now, err := os.ReadFile(filepath.Join(root, e.Path))
		if e.Creates != errors.Is(err, fs.ErrNotExist) || (!e.Creates && (err != nil || !bytes.Equal(now, e.Before))) {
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
		err = storage.WriteFile(JournalPath(store), journal)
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

// tempPath returns the temporary file through which path is written. Its name is fixed, so that one
// left by a crash can be found and deleted.
func tempPath(path string) string { return filepath.Join(filepath.Dir(path), ".tenaz-guard.tmp") }

// replace writes a file atomically. The new modification time tells cargo and make to rebuild. mode is
// used only if the file does not exist.
func replace(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(tempPath(path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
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
	_ = dir.Sync() // not every file system can sync a folder
	return dir.Close()
}

// Undo reverts the edits of guards that were killed. It keeps any changes made to those files since.
func Undo(root, store string) error {
	return errors.Join(restore(root, store), os.RemoveAll(workPath(store)))
}

// CheckJournal returns storage.ErrDamaged if there is a journal that cannot be understood.
func CheckJournal(store string) error {
	_, err := readJournal(store)
	return err
}

// readJournal returns no edits if there is no journal.
func readJournal(store string) ([]edit, error) {
	journal, err := os.ReadFile(JournalPath(store))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var edits []edit
	if json.Unmarshal(journal, &edits) != nil || len(edits) == 0 {
		return nil, fmt.Errorf("%s: %w; look over `git diff` for a guard's edit, then delete that file", JournalPath(store), storage.ErrDamaged)
	}
	return edits, nil
}

func restore(root, store string) error {
	edits, err := readJournal(store)
	if len(edits) == 0 {
		return err
	}
	var clashes []error
	for _, e := range edits {
		ok, err := e.undo(root, store)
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
			_ = os.Remove(filepath.Join(root, dir)) // this fails, as it should, if the folder is not empty
		}
	}
	return errors.Join(append(clashes, os.Remove(JournalPath(store)))...)
}

// undo undoes an edit. ok is false if someone has since changed the file in a way that conflicts.
func (e edit) undo(root, store string) (ok bool, err error) {
	path := filepath.Join(root, e.Path)
	_ = os.Remove(tempPath(path))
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

// without returns the file's present content with the edit taken out, and whether that was possible.
func (e edit) without(now []byte, store string) ([]byte, bool) {
	if bytes.Equal(now, e.After) || bytes.Equal(now, e.Before) {
		return e.Before, true
	}
	if text := string(now); len(e.Inserted) > 0 {
		for _, inserted := range e.Inserted {
			text = strings.Replace(text, inserted, "", 1)
		}
		return []byte(text), !stampPattern.MatchString(text)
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
