package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Workspaces are in the user's cache folder. Inside the checkout or its git
// folder, test runners would find them or refuse them.
func workspaces() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), "tenaz-"+strconv.Itoa(os.Getuid()), "workspaces")
	}
	return filepath.Join(cache, "tenaz", "workspaces")
}

// ownerFile names the store that a run's workspaces belong to.
const ownerFile = "owner"

// Workspace makes, if need be, the folder of a run's nth workspace.
func (c Checkout) Workspace(run string, n int) (Checkout, error) {
	dir := filepath.Join(workspaces(), run)
	root := filepath.Join(dir, strconv.Itoa(n), filepath.Base(c.Root))
	err := errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(root, 0o755))
	if owner, _ := os.ReadFile(filepath.Join(dir, ownerFile)); err == nil && string(owner) != c.Store {
		err = WriteFile(filepath.Join(dir, ownerFile), []byte(c.Store))
	}
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return Checkout{}, fmt.Errorf("make a workspace: %w", err)
	}
	return Checkout{Root: root, GitDir: filepath.Join(root, ".git"), Store: root + ".tenaz"}, nil
}

// EmptyWorkspace removes one workspace.
func EmptyWorkspace(run string, n int) error {
	return removeTree(filepath.Join(workspaces(), run, strconv.Itoa(n)))
}

// RemoveWorkspaces removes a run's, and those of every run whose store has gone.
func RemoveWorkspaces(run string) error {
	entries, _ := os.ReadDir(workspaces())
	var err error
	for _, e := range entries {
		dir := filepath.Join(workspaces(), e.Name())
		owner, unowned := os.ReadFile(filepath.Join(dir, ownerFile))
		_, gone := os.Stat(string(owner))
		if e.Name() == run || unowned == nil && errors.Is(gone, fs.ErrNotExist) {
			err = errors.Join(err, removeTree(dir))
		}
	}
	return err
}

// removeTree also removes folders that are read-only, as module caches are.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
