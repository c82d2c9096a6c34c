package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Await returns when no supervisor holds the lock, so that whatever an earlier
// process started is dead and its receipts are written. It waits for this
// process's commands too: call it before running any under the same lock.
func (r Runner) Await(ctx context.Context) error {
	if r.Lock == "" {
		return nil
	}
	f, err := os.Open(r.Lock)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("wait for earlier commands: %w", err)
	}
	defer f.Close()
	for {
		err := flock(f, syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return flock(f, syscall.LOCK_UN)
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// share takes the lock for a supervisor. The lock belongs to the open file, so
// it lasts until the last process that inherited the file has closed it.
func (r Runner) share() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(r.Lock), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(r.Lock, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock(f, syscall.LOCK_SH); err != nil {
		closeAll(f)
		return nil, err
	}
	return f, nil
}

func flock(f *os.File, how int) error {
	for {
		err := syscall.Flock(int(f.Fd()), how)
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
		}
	}
}
