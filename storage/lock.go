package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Lock is held until it is released or its process dies. Children do not
// inherit it.
//
// The holder's process id is the length of the lock file, which is all hole
// and so can be set on a full disk. Taking the lock and asking who has it both
// happen behind a second, momentary lock on path + ".gate". So nobody sees a
// holder that has not yet signed, or takes an asker for a holder.
type Lock struct {
	release func() error
}

// HeldError says that somebody else has the lock.
type HeldError struct {
	// PID is the holder's process id, or 0 if it could not be recorded.
	PID int
}

func (e *HeldError) Error() string {
	if e.PID == 0 {
		return "the lock is held by another process"
	}
	return fmt.Sprintf("the lock is held by process %d", e.PID)
}

// TryLock takes the lock at path, making its folders, or returns a *HeldError.
func TryLock(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	gate, err := flock(path+".gate", unix.O_CREAT, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer gate.unlock() //nolint:errcheck // closing drops the lock whatever it returns

	fd, err := flock(path, unix.O_CREAT, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, &HeldError{PID: signer(path)}
	}
	if err != nil {
		return nil, err
	}
	if unix.Ftruncate(int(fd), int64(os.Getpid())) != nil {
		// Better no name than the last holder's.
		_ = unix.Ftruncate(int(fd), 0)
	}
	return &Lock{release: sync.OnceValue(fd.unlock)}, nil
}

// Release gives the lock up. Calling it again does nothing. The file stays:
// removing it would let two processes lock two different files.
func (l *Lock) Release() error { return l.release() }

// Holder reports whether the lock at path is held, and by which process.
func Holder(path string) (pid int, held bool) {
	if _, err := os.Stat(path); err != nil {
		return 0, false
	}
	gate, err := flock(path+".gate", unix.O_CREAT, unix.LOCK_EX)
	if err != nil {
		return 0, false
	}
	defer gate.unlock() //nolint:errcheck // closing drops the lock whatever it returns

	fd, err := flock(path, 0, unix.LOCK_SH|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return signer(path), true
	}
	if err == nil {
		_ = fd.unlock()
	}
	return 0, false
}

func signer(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// lockedFD is no os.File, which the garbage collector would close.
type lockedFD int

func flock(path string, flags, how int) (lockedFD, error) {
	fd, err := unix.Open(path, flags|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return 0, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	for {
		err := unix.Flock(fd, how)
		if err == nil {
			return lockedFD(fd), nil
		}
		if !errors.Is(err, unix.EINTR) {
			_ = unix.Close(fd)
			return 0, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

// unlock does not rely on closing, since a child shares the descriptor between
// its fork and its exec.
func (fd lockedFD) unlock() error {
	return errors.Join(unix.Flock(int(fd), unix.LOCK_UN), unix.Close(int(fd)))
}
