package check

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// structure checks a symbol, references or callers hint.
func (r *round) structure(ctx context.Context, h plan.Hint) step.Check {
	var evidence []step.Evidence
	for _, named := range []**plan.Definition{&h.Target, &h.Within} {
		if *named == nil {
			continue
		}
		d := **named
		t, err := r.locate(d.Path)
		if err != nil {
			return unusable(d.Path, err)
		}
		if t.info != nil && t.info.Mode().IsRegular() {
			e, err := r.read(ctx, t, io.Discard, math.MaxInt64)
			if err != nil {
				return unusable(d.Path, err)
			}
			evidence = append(evidence, e)
		}
		// The index does not follow symlinks, so give it the resolved path.
		d.Path, *named = t.path, &d
	}
	check := r.askIndex(ctx, h)
	if ctx.Err() != nil {
		return r.late("reading the code's structure")
	}
	if check.Passed {
		check.Evidence = slices.Compact(evidence)
	}
	return check
}

// askIndex judges a structural hint. To pass, the hint must also hold without the source files that
// git ignores, since no commit will have them. That rule is waived if the hint itself names an ignored
// file.
func (r *round) askIndex(ctx context.Context, h plan.Hint) step.Check {
	ask := func(files lumen.Files) step.Check {
		return lumen.Index{Files: files, Dir: r.Index, Settings: r.Settings.Lumen}.Check(ctx, h)
	}
	all := &sources{Folder: storage.Folder(r.root), hides: func(string) bool { return false }}
	check := ask(all)
	if !check.Passed || !slices.ContainsFunc(all.seen, func(name string) bool { return !slices.Contains(h.Paths(), name) }) {
		return check
	}
	ignored, err := r.ignored(ctx)
	if err != nil {
		return red(plan.FileUnreadable, "it cannot be told which files git ignores: %v", err)
	}
	if !slices.ContainsFunc(all.seen, ignored) || slices.ContainsFunc(h.Paths(), ignored) {
		return check
	}
	without := ask(&sources{Folder: all.Folder, hides: ignored})
	if !without.Passed {
		names := slices.DeleteFunc(all.seen, func(name string) bool { return !ignored(name) })
		slices.Sort(names)
		without.Message = fmt.Sprintf("it holds only through %.500s, which git ignores and so no commit will have; "+
			"move that code, or stop ignoring it. Otherwise %s", strings.Join(slices.Compact(names), " or "), without.Message)
	}
	return without
}

// ignored returns a function that reports whether git now ignores a file.
func (r *round) ignored(ctx context.Context) (func(name string) bool, error) {
	checkout, err := storage.Find(ctx, r.root)
	if err != nil {
		return nil, err
	}
	listed, err := tree.List(ctx, checkout)
	return func(name string) bool {
		_, found := slices.BinarySearch(listed, name)
		return !found
	}, err
}

// sources is a folder that records which of the project's own source files are read, and can hide some
// of them. It never hides dependencies or manifests.
type sources struct {
	storage.Folder
	hides func(name string) bool
	seen  []string
}

// Type is called for every file before the index reads it.
func (s *sources) Type(name string) (fs.FileMode, error) {
	mode, err := s.Folder.Type(name)
	if err != nil || !mode.IsRegular() || !lang.IsCode(name) || lang.RoleOf(name) == code.Vendored {
		return mode, err
	}
	if s.hides(name) {
		return 0, fs.ErrNotExist
	}
	s.seen = append(s.seen, name)
	return mode, nil
}
