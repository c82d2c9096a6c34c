// Package app wires the engine, the bus, the activities and the views together
// for the commands.
package app

import (
	"context"
	"os"
	"path/filepath"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
)

// Project is the checkout that a command works in.
type Project struct {
	storage.Checkout
	// Warn prints a warning.
	Warn func(format string, args ...any)
}

// Find returns the checkout that contains root, or the working directory if root is empty. If that
// directory is in no repository and the PRD is, it returns the PRD's checkout.
func Find(ctx context.Context, root, prd string, warn func(string, ...any)) (*Project, error) {
	dir := "."
	if root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return nil, exit.Errorf(exit.Usage, "--repo-root %s: there is no such folder", root)
		}
		dir = root
	}
	checkout, err := storage.Find(ctx, dir)
	if err != nil {
		return nil, &exit.Error{Code: exit.CannotStart, Err: err}
	}
	if root == "" && prd != "" && checkout.GitDir == "" {
		if other, err := storage.Find(ctx, filepath.Dir(prd)); err == nil && other.GitDir != "" {
			checkout = other
		}
	}
	return &Project{Checkout: checkout, Warn: warn}, nil
}
