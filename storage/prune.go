package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenaz/tenaz/workflow/step"
)

// ErrPruned means that content is missing because the user had it removed.
var ErrPruned = errors.New("`tenaz state prune` has removed it")

// prunedDir holds an empty file for each transcript and snapshot that was pruned, named by its id.
func (c Checkout) prunedDir() string { return filepath.Join(c.Store, "pruned") }

// MarkPruned notes on disk that blobs or trees are about to be removed, so that their absence is never
// taken for damage.
func MarkPruned[ID step.Blob | step.Tree](c Checkout, ids []ID) error {
	if len(ids) == 0 {
		return nil
	}
	if err := makeSyncedDir(c.prunedDir(), private); err != nil {
		return err
	}
	for _, id := range ids {
		if err := os.WriteFile(filepath.Join(c.prunedDir(), filepath.Base(string(id))), nil, 0o600); err != nil {
			return err
		}
	}
	return SyncDir(c.prunedDir())
}

// WasPruned reports whether MarkPruned was given the id. The same content may have been stored again since.
func (c Checkout) WasPruned(id string) bool {
	info, err := os.Lstat(filepath.Join(c.prunedDir(), filepath.Base(id)))
	return err == nil && !info.IsDir()
}

// PruneBlobs removes blobs from the store.
func (c Checkout) PruneBlobs(ids []step.Blob) error {
	if err := MarkPruned(c, ids); err != nil {
		return err
	}
	for _, id := range ids {
		if err := os.Remove(filepath.Join(c.Blobs().dir, filepath.Base(string(id)))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// SizeOf returns the total size of the files under the folders. What cannot be read counts as empty.
func SizeOf(dirs ...string) (bytes int64) {
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				if info, err := d.Info(); err == nil {
					bytes += info.Size()
				}
			}
			return nil
		})
	}
	return bytes
}

// WorkspacesSize returns the total size of the files in a run's workspaces.
func (c Checkout) WorkspacesSize(run string) int64 {
	return SizeOf(filepath.Join(c.WorkspacesDir(), run))
}
