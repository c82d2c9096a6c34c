package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrDiskFull means that there is no room to record anything more.
var ErrDiskFull = errors.New("the disk is full")

// minRoom is enough free space for one record of a run's history, so that no record is half written.
const minRoom = 1 << 20

// CheckRoom returns ErrDiskFull, with advice for the user, if dir's disk is nearly full.
func CheckRoom(dir string) error {
	if free, err := FreeBytes(dir); err == nil && free < minRoom {
		return fmt.Errorf("%w: %s has %d KB left. Nothing is lost; free some space and give the same command again",
			ErrDiskFull, dir, free>>10)
	}
	return nil
}

// FreeBytes returns the space that the user may still fill on dir's disk. The
// folder need not exist yet.
func FreeBytes(dir string) (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return FreeBytes(parent)
	}
	if err != nil {
		return 0, fmt.Errorf("measure the free space at %s: %w", dir, err)
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}
