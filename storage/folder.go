package storage

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Folder is a directory on disk, whose methods refuse any path or symlink that leads outside it.
type Folder string

// Type returns the type bits of a file, or of a symlink itself.
func (f Folder) Type(name string) (fs.FileMode, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return 0, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

// Read returns up to limit bytes of a regular file, or a symlink's target. It
// never blocks on a pipe.
func (f Folder) Read(name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if target, err := root.Readlink(name); err == nil {
		return []byte(target), nil
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// List returns the names in a folder, sorted.
func (f Folder) List(dir string) ([]string, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}
