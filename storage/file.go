package storage

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// WriteFile replaces the file at path with data, making its folders. Even
// after a power cut the file is whole, and it is the new one once WriteFile has
// returned. A file that was there keeps its permissions.
func WriteFile(path string, data []byte) error {
	return replace(path, true, shared, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Publish replaces the file at path with what write produces, making its
// folders. Readers see the old file or the new, but nothing is synced, so it
// suits only what can be rebuilt. If write fails the old file stays.
func Publish(path string, write func(io.Writer) error) error {
	return replace(path, false, shared, write)
}

// PublishPrivate is Publish for a file, and any new folders, that only their owner may read.
func PublishPrivate(path string, write func(io.Writer) error) error {
	return replace(path, false, private, write)
}

// The most that the umask may allow of a new file or folder.
const (
	shared  fs.FileMode = 0o777
	private fs.FileMode = 0o700
)

func replace(path string, durable bool, perm fs.FileMode, write func(io.Writer) error) error {
	err := place(filepath.Dir(path), durable, perm, func(temp *os.File) (string, error) {
		if old, err := os.Lstat(path); err == nil && old.Mode().IsRegular() {
			if err := temp.Chmod(old.Mode() & perm); err != nil {
				return "", err
			}
		}
		w := bufio.NewWriter(temp)
		if err := write(w); err != nil {
			return "", err
		}
		return path, w.Flush()
	})
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// place has fill write a temporary file in dir, then renames it to the path
// that fill returns.
func place(dir string, durable bool, perm fs.FileMode, fill func(*os.File) (string, error)) (err error) {
	makeDir := os.MkdirAll
	if durable {
		makeDir = makeSyncedDir
	}
	if err := makeDir(dir, perm); err != nil {
		return err
	}
	// Unlike os.CreateTemp, this leaves the permissions to the umask.
	temp, err := os.OpenFile(filepath.Join(dir, ".tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm&0o666)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			temp.Close()
			os.Remove(temp.Name())
		}
	}()
	path, err := fill(temp)
	if err != nil {
		return err
	}
	if durable {
		if err := temp.Sync(); err != nil {
			return err
		}
	}
	if err := temp.Close(); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil || !durable {
		return err
	}
	return syncDir(dir)
}

// makeSyncedDir is os.MkdirAll for folders that must outlive a power cut.
func makeSyncedDir(dir string, perm fs.FileMode) error {
	parent := filepath.Dir(dir)
	if isDir(dir) || parent == dir {
		return nil
	}
	if err := makeSyncedDir(parent, perm); err != nil {
		return err
	}
	if err := os.Mkdir(dir, perm); err != nil && !isDir(dir) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some network and shared file systems cannot sync a folder.
	if err := f.Sync(); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
