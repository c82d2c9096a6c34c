package storage

import (
	"fmt"
	"io"
	"os"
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
