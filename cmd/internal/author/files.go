package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Proposed returns the path of the file that holds a proposed revision of the PRD until the user accepts it.
func Proposed(prd string) string {
	return strings.TrimSuffix(prd, filepath.Ext(prd)) + ".proposed.md"
}

// Heal applies corrected hints to the PRD and writes the result to the path `to`, which may be the PRD's
// own. It reads the PRD again, since the user may have edited it while the model worked.
func Heal(prd, to string, heals []plan.Heal) error {
	source, err := os.ReadFile(prd)
	if err != nil {
		return err
	}
	for _, heal := range heals {
		if source, err = plan.Rewrite(source, heal); err != nil {
			return err
		}
	}
	if target, err := filepath.EvalSymlinks(to); err == nil && to == prd {
		to = target
	}
	return storage.WriteFile(to, source)
}

// SetAside renames an existing proposal, which the user may have edited, so that it is not
// overwritten. It returns the new path, or "" if there was no proposal.
func SetAside(prd string) (string, error) {
	if _, err := os.Lstat(Proposed(prd)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for n := 1; ; n++ {
		path := fmt.Sprintf("%s.%d", Proposed(prd), n)
		if _, err := os.Lstat(path); err != nil {
			return path, os.Rename(Proposed(prd), path)
		}
	}
}

// CheckNew returns an error unless a new file can be made at path. It makes the file's folder.
func CheckNew(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and Tenaz does not overwrite it", path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, err)
	}
	return nil
}

// WriteNew writes a new file, and returns its path. If path exists, it uses the first free numbered name:
// for prd.md, that is prd.2.md, prd.3.md and so on.
func WriteNew(path string, content []byte) (string, error) {
	ext := filepath.Ext(path)
	stem := strings.TrimSuffix(path, ext)
	for n := 2; ; n++ {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			path = fmt.Sprintf("%s.%d%s", stem, n, ext)
			continue
		} else if err != nil {
			return "", err
		}
		_, err = f.Write(content)
		if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, storage.SyncDir(filepath.Dir(path))
	}
}
