package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// Await returns when no supervisor holds the lock, so that whatever an earlier
// process started is dead and its receipts are written. It waits for this
// process's commands too: call it before running any under the same lock.
func (r Runner) Await(ctx context.Context) error {
	if _, err := os.Stat(r.Lock); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock := flock.New(r.Lock)
	free, err := lock.TryLock() // succeeds even if ctx is already cancelled
	if err == nil && !free {
		_, err = lock.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return fmt.Errorf("wait for earlier commands: %w", err)
	}
	return lock.Unlock()
}

// openLock opens the lock file for a supervisor to inherit, without locking it.
// A lock on this open file lasts until every process that inherited it has exited.
// Package flock cannot be used here, because it does not give out its file.
func (r Runner) openLock() (*os.File, error) {
	// MkdirAll would bring back a checkout that has been renamed.
	if err := os.Mkdir(filepath.Dir(r.Lock), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.OpenFile(r.Lock, os.O_RDWR|os.O_CREATE, 0o600)
}

// lockShared locks a file from openLock. It fails if r.Lock has since been removed
// or replaced, because Await would then not see the lock.
func (r Runner) lockShared(lock *os.File) error {
	opened, err := lock.Stat()
	if err != nil {
		return err
	}
	if now, err := os.Stat(r.Lock); err != nil || !os.SameFile(opened, now) {
		return fmt.Errorf("%s has been removed", r.Lock)
	}
	return os.NewSyscallError("flock", syscall.Flock(int(lock.Fd()), syscall.LOCK_SH))
}
