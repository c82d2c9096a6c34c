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

// lockShared takes a shared lock for a supervisor to inherit. It lasts until every process that
// has the file has closed it. Package flock cannot be used here, because it does not give out its file.
func (r Runner) lockShared() (*os.File, error) {
	// MkdirAll would bring back a checkout that has been renamed.
	if err := os.Mkdir(filepath.Dir(r.Lock), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	lock, err := os.OpenFile(r.Lock, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return lock, os.NewSyscallError("flock", syscall.Flock(int(lock.Fd()), syscall.LOCK_SH))
}
