package storage

import (
	"errors"
	"fmt"
)

// ErrDiskFull means that there is no room to record anything more.
var ErrDiskFull = errors.New("the disk is full")

// minRoom is enough for one record, so that a write is not begun and cut off.
const minRoom = 1 << 20

// CheckRoom returns ErrDiskFull, with the cure, if dir's disk is nearly so.
func CheckRoom(dir string) error {
	if free, err := FreeBytes(dir); err == nil && free < minRoom {
		return fmt.Errorf("%w: %s has %d KB left. Nothing is lost; free some space and give the same command again", ErrDiskFull, dir, free>>10)
	}
	return nil
}
