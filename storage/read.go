package storage

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ReadAtMost returns up to limit bytes of a regular file. To detect a file that is too long,
// ask for one byte more than is allowed. It never blocks on a pipe or a device.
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

// ChangedAt returns a file's ctime. Unlike the modification time, no program can set it.
func ChangedAt(path string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}
