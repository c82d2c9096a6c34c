package storage

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ReadAtMost returns the start of a regular file, so that its reader can refuse
// one that is too long. It never blocks on a pipe or a device.
func ReadAtMost(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// ChangedAt returns when a file last changed, by the time that no program can set.
func ChangedAt(path string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}
