package sandbox

import (
	"errors"
	"syscall"
)

var errUnsupported = errors.New("macOS has no namespaces")

// Isolate always fails on macOS.
func Isolate(*syscall.SysProcAttr) error { return errUnsupported }

// Enter always fails on macOS.
func (*Spec) Enter() error { return errUnsupported }

// Init always fails on macOS.
func Init() error { return errUnsupported }
