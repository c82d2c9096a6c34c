package tree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"

	"github.com/tenaz/tenaz/workflow/step"
)

// tempFor returns the name under which Apply writes a file before renaming it to path. The name is fixed, so that
// a repeated Apply removes the file that a killed one left.
func tempFor(path string) string {
	sum := sha256.Sum256([]byte(path))
	return join(dirOf(path), fmt.Sprintf(".tenaz-%x.tmp", sum[:8]))
}

var tempName = regexp.MustCompile(`^\.tenaz-[0-9a-f]{16}\.tmp$`)

// RemoveTempFiles deletes the untracked files that a killed Apply has left in the work tree. A snapshot would
// otherwise take them for the user's own.
func (r *Repo) RemoveTempFiles(ctx context.Context, rules step.Rules) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	found, err := r.walk(ctx, step.Scope{Rules: rules})
	if err != nil {
		return fmt.Errorf("list %s: %w", r.checkout.Root, err)
	}
	for _, path := range found.private {
		if tempName.MatchString(baseOf(path)) {
			if err := os.Remove(r.abs(path)); err != nil {
				return err
			}
		}
	}
	return nil
}
