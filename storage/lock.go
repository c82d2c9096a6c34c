package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// Lock is an exclusive file lock that can name its holder. It lasts until it is
// released or its process dies, and child processes do not inherit it.
//
// The holder's process id is stored as the length of the lock file. Setting a
// length needs no free space, so a full disk does not prevent it.
type Lock struct{ file *flock.Flock }

// openLocks keeps every held Lock reachable. Otherwise the garbage collector
// could close the lock's file, which would release it.
var openLocks sync.Map

// HeldError means that another process, or another Lock in this one, holds the lock.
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
	mutex := mutexFor(path)
	if err := mutex.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	defer mutex.Close()

	lock := &Lock{flock.New(path)}
	switch taken, err := lock.file.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", path, err)
	case !taken:
		return nil, &HeldError{PID: recordedPID(path)}
	}
	if os.Truncate(path, int64(os.Getpid())) != nil {
		_ = os.Truncate(path, 0) // do not leave the previous holder's id
	}
	openLocks.Store(lock, nil)
	return lock, nil
}

// Release gives the lock up. Calling it again does nothing. The file stays,
// because removing it would let two processes lock two different files.
func (l *Lock) Release() error {
	openLocks.Delete(l)
	return l.file.Unlock()
}

// Holder reports whether the lock at path is held, and by which process.
func Holder(path string) (pid int, held bool) {
	if _, err := os.Stat(path); err != nil {
		return 0, false
	}
	mutex := mutexFor(path)
	if mutex.Lock() != nil {
		return 0, false
	}
	defer mutex.Close()

	probe := flock.New(path)
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil {
		return 0, false
	}
	return recordedPID(path), true
}

// mutexFor returns a second lock, which TryLock and Holder hold while they run.
// Without it, Holder could read the process id before TryLock has stored it, and
// TryLock could mistake Holder's brief probe for a real holder.
func mutexFor(path string) *flock.Flock { return flock.New(path + ".gate") }

func recordedPID(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return int(info.Size())
}
