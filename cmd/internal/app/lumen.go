package app

import (
	"context"

	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
)

// Index returns the index of the work tree's structure.
func (p *Project) Index() (lumen.Index, error) {
	settings, _, err := p.Settings()
	x := lumen.Index{Files: storage.Folder(p.Root), Settings: settings.Lumen}
	// If the store cannot be created, the index still works, without a cache.
	if err == nil && p.Create() == nil {
		x.Dir = p.IndexDir()
	}
	return x, err
}

// Indexed returns the index, and the files that are not ignored.
func (p *Project) Indexed(ctx context.Context) (lumen.Index, []string, error) {
	x, err := p.Index()
	if err != nil {
		return x, nil, err
	}
	if !x.Settings.Enabled {
		return x, nil, &exit.Error{Code: exit.Usage, Err: lumen.ErrOff}
	}
	files, err := tree.List(ctx, p.Checkout)
	return x, files, err
}
