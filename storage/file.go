package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// The permissions of new folders, before the umask. New files get the same, less the execute bits.
const (
	shared  fs.FileMode = 0o777
	private fs.FileMode = 0o700
)

// WriteFile replaces the file at path with data, making its folders. A power cut
// leaves either the old file or the new, and the new one once WriteFile has
// returned. A file that is replaced keeps its permissions.
func WriteFile(path string, data []byte) error { return writeSynced(path, data, shared) }

// WritePrivate is like WriteFile, but only the owner can read the file, even while it is being
// written.
func WritePrivate(path string, data []byte) error { return writeSynced(path, data, private) }

// Publish replaces the file at path with what write produces, making its
// folders. Readers see the old file or the new, but nothing is synced, so it
// suits only what can be rebuilt. If write fails the old file stays.
func Publish(path string, write func(io.Writer) error) error { return publish(path, shared, write) }

// PublishPrivate is Publish for a file, and any new folders, that only their owner may read.
func PublishPrivate(path string, write func(io.Writer) error) error {
	return publish(path, private, write)
}

func writeSynced(path string, data []byte, perm fs.FileMode) error {
	return withTempFile(path, perm, makeSyncedDir, func(temp *renameio.PendingFile) error {
		if _, err := temp.Write(data); err != nil {
			return err
		}
		if err := temp.CloseAtomicallyReplace(); err != nil {
			return err
		}
		return SyncDir(filepath.Dir(path))
	})
}

func publish(path string, perm fs.FileMode, write func(io.Writer) error) error {
	return withTempFile(path, perm, os.MkdirAll, func(temp *renameio.PendingFile) error {
		w := bufio.NewWriter(temp)
		if err := write(w); err != nil {
			return err
		}
		if err := errors.Join(w.Flush(), temp.Close()); err != nil {
			return err
		}
		// CloseAtomicallyReplace would sync the file, which is too slow for a cache or a view.
		return os.Rename(temp.Name(), path)
	})
}

// withTempFile calls use with a temporary file beside path, and afterwards removes
// that file unless use has renamed it.
func withTempFile(path string, perm fs.FileMode, makeDir func(string, fs.FileMode) error, use func(*renameio.PendingFile) error) error {
	dir := filepath.Dir(path)
	options := []renameio.Option{renameio.WithTempDir(dir), renameio.WithPermissions(perm &^ 0o111)}
	if perm == shared {
		options = append(options, renameio.WithExistingPermissions())
	}
	if err := makeDir(dir, perm); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	temp, err := renameio.NewPendingFile(path, options...)
	if err == nil {
		err = use(temp)
		_ = temp.Cleanup()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// removeTempFiles deletes what killed writes of the named file have left in dir. Their names are a dot, the
// file's name and a number.
func removeTempFiles(dir, name string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if number, ok := strings.CutPrefix(e.Name(), "."+name); ok && number != "" && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

// makeSyncedDir is os.MkdirAll for folders that must survive a power cut.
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
	return SyncDir(parent)
}

// SyncDir makes the names in a folder survive a power cut. Some network and
// shared file systems cannot sync a folder, which is not an error.
func SyncDir(dir string) error {
	return syncAndClose(os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0))
}

// SyncRoot is SyncDir for a folder that is open.
func SyncRoot(dir *os.Root) error { return syncAndClose(dir.Open(".")) }

func syncAndClose(f *os.File, err error) error {
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
