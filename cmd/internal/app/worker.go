package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Hub is the address of a hub or cluster, and the file of credentials for it. The zero value means no hub.
type Hub struct {
	URL, Creds string
}

func (h Hub) dial(ctx context.Context, role bus.Role) (*bus.Link, error) {
	link, err := bus.Dial(ctx, h.URL, h.Creds, role)
	if _, mistyped := errors.AsType[bus.AddressError](err); mistyped {
		err = &exit.Error{Code: exit.Usage, Err: err}
	} else if err != nil && ctx.Err() == nil {
		err = &exit.Error{Code: exit.CannotStart, Err: err}
	}
	return link, err
}

// Await connects to the hub, and keeps trying while it is unreachable. It calls waiting once, with the first error.
func (h Hub) Await(ctx context.Context, role bus.Role, waiting func(error)) (*bus.Link, error) {
	for first := true; ; first = false {
		link, err := h.dial(ctx, role)
		if !errors.Is(err, bus.ErrUnreachable) {
			return link, err
		}
		if first {
			waiting(err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// Workers lists the hub's workers and waiting steps. The credentials may be a run's or a worker's.
func (h Hub) Workers(ctx context.Context) (bus.Listing, error) {
	link, err := h.dialAsRunOr(ctx, bus.AsWorker)
	if err != nil {
		return bus.Listing{}, err
	}
	defer link.Close()
	return link.List(ctx)
}

// dialAsRunOr connects in a role, or as a run if the credentials are a run's.
func (h Hub) dialAsRunOr(ctx context.Context, role bus.Role) (*bus.Link, error) {
	if bus.AsRun.Owns(h.Creds) {
		role = bus.AsRun
	}
	return h.dial(ctx, role)
}

// OpenWorkerDir locks dir as a worker's folder. If dir is "", it takes the first free worker-N folder in the cache.
func OpenWorkerDir(dir string) (*activities.WorkerDir, error) {
	for n := 1; ; n++ {
		try := dir
		if dir == "" {
			try = filepath.Join(storage.Cache(), fmt.Sprint("worker-", n))
		}
		host, err := activities.OpenWorkerDir(try)
		held, isHeld := errors.AsType[*storage.HeldError](err)
		switch {
		case err == nil:
			return host, nil
		case !isHeld:
			return nil, exit.Errorf(exit.CannotStart, "a worker cannot use %s; name another folder with --dir: %w", try, err)
		case dir != "":
			return nil, exit.Errorf(exit.CannotStart, "another worker (pid %d) has %s; give each its own --dir", held.PID, dir)
		}
	}
}

// Join connects to the checkout's store, whether or not a run is live.
func (p *Project) Join(ctx context.Context) (*bus.Store, error) {
	if err := p.Create(); err != nil {
		return nil, p.explain(err)
	}
	return bus.Open(ctx, p.Store)
}

// checkIgnoredPaths looks for hints on paths that git ignores. It refuses one in a Runs-on task, whose
// worker would not have the user's copy of the file. It warns of one that only the agent could make pass,
// since a workspace discards what the agent writes to ignored paths.
func (s *session) checkIgnoredPaths(ctx context.Context, doc Document, begin workflow.Begin) error {
	var paths []string
	for _, t := range begin.Plan.Tasks {
		paths = append(paths, t.Paths()...)
	}
	ignored, err := s.repo.WouldIgnore(ctx, slices.Compact(slices.Sorted(slices.Values(paths))))
	if err != nil {
		return err
	}
	var problems []plan.Problem
	for _, t := range begin.Plan.Tasks {
		i := slices.IndexFunc(t.Paths(), func(path string) bool { return slices.Contains(ignored, path) })
		runsCommand := slices.ContainsFunc(t.Criteria, func(c plan.Criterion) bool {
			return slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return h.Kind == plan.Shell })
		})
		switch {
		case i < 0:
		case len(t.RunsOn) > 0:
			problems = append(problems, plan.Problem{Line: t.Line, Message: fmt.Sprintf(
				"%s has Runs-on, and a hint on %s, which git ignores and so no worker shares with you; "+
					"check what a build writes in a shell hint, or drop Runs-on", t.ID, t.Paths()[i])})
		case begin.Options.InPlace == "" && !runsCommand:
			s.Warn("%s has a hint on %s, which git ignores, so its checks will not see what an agent writes there; "+
				"if the agent has to, run with --in-place", t.ID, t.Paths()[i])
		}
	}
	return doc.Refuse(problems)
}
