// Package storage knows where Tenaz keeps things in a checkout, and how to
// write, lock and read them back so that a crash loses nothing.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Checkout is the user's folder of code, together with the store in which Tenaz keeps its runs.
type Checkout struct {
	// Root is the top of the work tree, with symlinks resolved.
	Root string
	// GitDir is this work tree's own git folder. It is empty outside git.
	GitDir string
	// Store holds the runs. It exists only after Create.
	Store string
	// Workspaces is the folder for the runs' workspaces. If it is empty, they go in the user's cache folder.
	Workspaces string
}

// Find returns the checkout that dir is in. It creates nothing.
func Find(ctx context.Context, dir string) (Checkout, error) {
	dir, err := realPath(dir)
	if err != nil {
		return Checkout{}, fmt.Errorf("find the checkout: %w", err)
	}
	if !isDir(dir) {
		return Checkout{}, fmt.Errorf("find the checkout: %s is not a folder", dir)
	}
	root, err := revParsePath(ctx, dir, "--show-toplevel")
	if errors.Is(err, errOutsideGit) {
		root, ok := nearest(dir, "/", ".tenaz", ".zurdo")
		if !ok {
			root = dir
		}
		return Checkout{Root: root, Store: plainStore(root)}, nil
	}
	if err != nil {
		return Checkout{}, err
	}
	gitDir, err := revParsePath(ctx, dir, "--absolute-git-dir")
	if err != nil {
		return Checkout{}, err
	}
	c := Checkout{Root: root, GitDir: gitDir, Store: filepath.Join(gitDir, "tenaz")}
	// Prefer a store in the git folder, so that an agent cannot substitute a forged one in the work tree.
	if isDir(c.Store) {
		return c, nil
	}
	// A store outside the git folder may date from before `git init` was run, in its folder or a parent.
	if older, ok := nearest(dir, root, plainStore("")); ok {
		if older != root {
			c = Checkout{Root: older}
		}
		c.Store = plainStore(older)
	}
	return c, nil
}

// StoreOf returns the store of a checkout that has one, from its Root and GitDir.
func StoreOf(root, gitDir string) string {
	if store := filepath.Join(gitDir, "tenaz"); gitDir != "" && isDir(store) {
		return store
	}
	return plainStore(root)
}

// Create makes the store's folder, which only the user may read.
func (c Checkout) Create() error {
	if err := c.create(); err != nil {
		return fmt.Errorf("create the store: %w", err)
	}
	return nil
}

func (c Checkout) create() error {
	if err := makeSyncedDir(filepath.Dir(c.Store), 0o777); err != nil {
		return err
	}
	if err := makeSyncedDir(c.Store, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(c.Store, 0o700); err != nil {
		return err
	}
	if c.Store != plainStore(c.Root) {
		return nil
	}
	const everything = "*\n"
	ignore := filepath.Join(c.Store, ".gitignore")
	if data, err := os.ReadFile(ignore); err == nil && string(data) == everything {
		return nil
	}
	return WriteFile(ignore, []byte(everything))
}

// ErrMoved means that the checkout is no longer where it was when the command began.
var ErrMoved = errors.New("the folder has been moved or deleted")

// CheckRoot returns ErrMoved, with advice for the user, if there is nothing at Root. Call it before a
// write that would make the old folder again.
func (c Checkout) CheckRoot() error {
	if _, err := os.Stat(c.Root); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w. If it has moved, nothing is lost: give the same command again in the new place", c.Root, ErrMoved)
	}
	return nil
}

// SetAside moves a damaged file or folder of the store into the store's folder "damaged".
func (c Checkout) SetAside(path string) error {
	damaged := filepath.Join(c.Store, "damaged")
	if err := os.MkdirAll(damaged, 0o700); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(damaged, time.Now().UTC().Format("20060102T150405.000Z-")+filepath.Base(path)))
}

// Views returns the folder of a run's reports, logs and transcripts, which can always be rebuilt from its
// history.
func (c Checkout) Views(slug string) string {
	return filepath.Join(c.Root, ".tenaz", slug)
}

// IndexDir returns the folder of the index of code structure, which can always be rebuilt.
func (c Checkout) IndexDir() string { return filepath.Join(c.Store, "lumen") }

// nearest returns the first folder from dir up to top that holds one of the
// named folders. The home folder and / count only if dir is that very folder,
// because a .tenaz there does not belong to the projects below it.
func nearest(dir, top string, names ...string) (string, bool) {
	home, err := os.UserHomeDir()
	if err == nil {
		home, _ = realPath(home)
	}
	for at := dir; ; at = filepath.Dir(at) {
		if at == dir || (at != home && at != "/") {
			for _, name := range names {
				if isDir(filepath.Join(at, name)) {
					return at, true
				}
			}
		}
		if at == top || at == "/" {
			return "", false
		}
	}
}

// plainStore returns the store of a checkout that is not a git repository.
func plainStore(root string) string { return filepath.Join(root, ".tenaz", "store") }

func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
