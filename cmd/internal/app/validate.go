package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
)

// ValidateOptions are the flags of the validate command.
type ValidateOptions struct {
	Strict bool
	// AuthoringState validates the PRD as it was first committed. At, if set, is a git revision whose
	// version of the PRD is validated.
	AuthoringState bool
	At             string
}

// Validation is the verdict on a PRD.
type Validation struct {
	Tasks int
	// Errors and Warnings are sorted by line.
	Errors, Warnings []plan.Problem
	// Version is the committed version of the PRD that was judged, or nil if the file on disk was.
	Version *storage.Version
}

// Validate judges a PRD. It runs nothing and creates nothing.
func (p *Project) Validate(ctx context.Context, doc Document, opts ValidateOptions) (Validation, error) {
	var v Validation
	settings, _, err := p.Settings()
	if err != nil {
		return v, err
	}
	var (
		source Source
		found  []plan.Problem
	)
	if opts.AuthoringState || opts.At != "" {
		past, err := p.readPast(ctx, doc, opts.At)
		if err == nil {
			source, v.Version = past.Source, &past.version
			found = p.lint(source, settings, lintOptions{tree: past.baseline})
			err = past.baseline.Err()
		}
		if err != nil {
			return v, &exit.Error{Code: exit.Usage, Err: err}
		}
	} else {
		if source, err = doc.Read(); err != nil {
			return v, err
		}
		found = p.lint(source, settings, lintOptions{})
	}

	v.Tasks, v.Errors = len(source.Plan.Tasks), slices.Concat(source.Problems, lint.Unrunnable(source.Plan, settings))
	for _, w := range slices.Concat(source.Warnings, found) {
		if opts.Strict && lint.Strict(w.Family) {
			v.Errors = append(v.Errors, w)
		} else {
			v.Warnings = append(v.Warnings, w)
		}
	}
	slices.SortStableFunc(v.Errors, byLine)
	slices.SortStableFunc(v.Warnings, byLine)
	return v, nil
}

func byLine(a, b plan.Problem) int { return a.Line - b.Line }

// pastSource is a PRD as a commit has it, and the tree before that commit.
type pastSource struct {
	Source
	version  storage.Version
	baseline *storage.Committed
}

// readPast reads the PRD at a revision, or without one as it was first committed.
func (p *Project) readPast(ctx context.Context, doc Document, rev string) (past pastSource, err error) {
	if rev == "" {
		past.version, err = p.FirstVersion(ctx, doc.Path)
	} else {
		past.version, err = p.VersionAt(ctx, rev, doc.Path)
	}
	if err != nil {
		return past, err
	}
	path := past.version.Path
	files, err := p.Committed(ctx, string(past.version.Commit))
	if err != nil {
		return past, err
	}
	if mode, err := files.Type(path); err != nil || !mode.IsRegular() {
		return past, fmt.Errorf("%s is not a regular file in %.12s; give the path of the PRD itself", path, past.version.Commit)
	}
	content, err := files.Read(path, plan.MaxBytes+1)
	if err != nil {
		return past, err
	}
	past.Source = parse(path, content)
	past.baseline, err = p.Committed(ctx, past.version.Baseline)
	return past, err
}
