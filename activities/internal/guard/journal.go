package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage"
)

// edit is a passing change to one file.
type edit struct {
	Path          string
	Before, After []byte
	// Inserted are the texts that were put in, if that is all that was done.
	Inserted []string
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
	for _, e := range edits {
		if now, err := os.ReadFile(filepath.Join(root, e.Path)); err != nil || !bytes.Equal(now, e.Before) {
			return fmt.Errorf("%s: %w", e.Path, errMoved)
		}
	}
	journal, err := json.Marshal(edits)
	if err == nil {
		err = storage.WriteFile(journalPath(store), journal)
	}
	for _, e := range edits {
		if err == nil {
			err = replace(filepath.Join(root, e.Path), e.After)
		}
	}
	return err
}

// sibling has a fixed name, so that one left by a kill can be found.
func sibling(path string) string { return filepath.Join(filepath.Dir(path), ".tenaz-guard.tmp") }

// replace gives the file a new modification time as well, which is how cargo
// and make learn that what they built from it is stale.
func replace(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(sibling(path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(info.Mode().Perm()), f.Sync(), f.Close()); err == nil {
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
		path := filepath.Join(root, e.Path)
		_ = os.Remove(sibling(path))
		now, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("take back a guard's edit: %w", err)
		}
		content, ok := e.without(now, store)
		if !ok {
			saved := filepath.Join(store, "guard-saved", e.Path)
			if err := storage.WriteFile(saved, e.Before); err != nil {
				return err
			}
			clashes = append(clashes, fmt.Errorf("%s was edited on top of a guard's passing change, and is left as it is; "+
				"the file from before both is %s: merge the two, then run again", e.Path, saved))
		} else if !bytes.Equal(content, now) {
			if err := replace(path, content); err != nil {
				return fmt.Errorf("take back a guard's edit: %w", err)
			}
		}
	}
	return errors.Join(append(clashes, os.Remove(journalPath(store)))...)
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
	cmd := exec.Command("git", merge...)
	cmd.Env = storage.GitEnv()
	merged, err := cmd.Output()
	return merged, err == nil
}
