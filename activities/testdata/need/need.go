// Package need lets a test of any layer ask for a program that a fresh clone
// may not have. It is for Tenaz's own tests and is no part of its interface.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the named program. Without it the test is
// skipped, or fails under CI=true, where everything must be installed.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Missing ends a test that cannot run for want of what.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("CI must provide %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Have is Program for a script's condition.
func Have(name string) (bool, error) {
	_, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		return false, fmt.Errorf("CI must provide %s", name)
	}
	return err == nil, nil
}

// HaveSandbox is Have for the sandbox, given why this machine has none, if it has none.
func HaveSandbox(whyNot string) (bool, error) {
	if whyNot != "" && os.Getenv("CI") == "true" {
		return false, fmt.Errorf("CI must provide user namespaces: %s", whyNot)
	}
	return whyNot == "", nil
}
