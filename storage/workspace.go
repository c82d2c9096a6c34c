package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// WorkspacesDir returns the folder of all workspaces. It is outside the checkout, because test
// runners would collect tests from a workspace inside it, or refuse to run in its git folder.
func (c Checkout) WorkspacesDir() string {
	return cmp.Or(c.Workspaces, filepath.Join(Cache(), "workspaces"))
}

// Cache returns Tenaz's part of the user's cache folder.
func Cache() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), "tenaz-"+strconv.Itoa(os.Getuid()))
	}
	return filepath.Join(cache, "tenaz")
}

// ownerFile, in the folder of a run's workspaces, contains the path of that run's store.
const ownerFile = "owner"

// Workspace makes, if need be, the folder of a run's nth workspace.
func (c Checkout) Workspace(run string, n int) (Checkout, error) {
	dir := filepath.Join(c.WorkspacesDir(), run)
	// The workspace is named after the checkout, and keeps its name if the checkout is renamed.
	name := filepath.Base(c.Root)
	if names, _ := Folder(dir).List(strconv.Itoa(n)); len(names) > 0 {
		name = names[0]
	}
	root := filepath.Join(dir, strconv.Itoa(n), name)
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
func (c Checkout) EmptyWorkspace(run string, n int) error {
	return RemoveTree(filepath.Join(c.WorkspacesDir(), run, strconv.Itoa(n)))
}

// RemoveWorkspaces removes a run's workspaces, and those of every run whose store has been deleted.
func (c Checkout) RemoveWorkspaces(run string) error {
	entries, _ := os.ReadDir(c.WorkspacesDir())
	var err error
	for _, e := range entries {
		dir := filepath.Join(c.WorkspacesDir(), e.Name())
		store, readErr := os.ReadFile(filepath.Join(dir, ownerFile))
		_, statErr := os.Stat(string(store))
		orphaned := readErr == nil && errors.Is(statErr, fs.ErrNotExist)
		if e.Name() == run || orphaned {
			err = errors.Join(err, RemoveTree(dir))
		}
	}
	return err
}

// RemoveTree is os.RemoveAll that also removes folders that are read-only, as module caches are.
func RemoveTree(dir string) error {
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
