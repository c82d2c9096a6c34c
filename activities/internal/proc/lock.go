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

// openLock returns the lock for a supervisor, not yet taken. It belongs to the
// open file, so it lasts until the last process that inherited that has closed it.
func (r Runner) openLock() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(r.Lock), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(r.Lock, os.O_RDWR|os.O_CREATE, 0o600)
}

// share takes an open lock, if it is still the file that Await would look at.
func (r Runner) share(lock *os.File) error {
	opened, err := lock.Stat()
	if err != nil {
		return err
	}
	if now, err := os.Stat(r.Lock); err != nil || !os.SameFile(opened, now) {
		return fmt.Errorf("%s has been removed", r.Lock)
	}
	return flock(lock, syscall.LOCK_SH)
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
