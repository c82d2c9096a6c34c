package views

import (
	"context"
	"io"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// Patch writes the changes in spans, each a pair of trees, as a patch for `git apply`. It leaves out the
// files that are withheld as private, such as .env, and copies of them that nobody has signed off.
func (v *Views) Patch(ctx context.Context, w io.Writer, spans ...report.Span) error {
	return v.eachPatch(ctx, spans, func(from, to step.Tree) error { return v.repo.Patch(ctx, w, from, to) })
}

// MaskedPatch is Patch for people to read. Secrets are masked and large files only named, so it may not apply.
func (v *Views) MaskedPatch(ctx context.Context, w io.Writer, spans ...report.Span) error {
	return activities.WriteMasked(ctx, w, v.repo, v.Rules(), func(w io.Writer) error {
		return v.eachPatch(ctx, spans, func(from, to step.Tree) error { return v.repo.Preview(ctx, w, from, to) })
	})
}

// Concealed returns the changed files that a patch of the spans leaves out.
func (v *Views) Concealed(ctx context.Context, spans ...report.Span) (paths []string, err error) {
	for _, span := range spans {
		if span.From == span.To {
			continue
		}
		shown, err := v.conceal(ctx, span)
		if err != nil {
			return nil, err
		}
		hidden, err := v.repo.ChangedPaths(ctx, shown, span.To)
		if err != nil {
			return nil, err
		}
		paths = lo.Union(paths, hidden)
	}
	return paths, nil
}

func (v *Views) conceal(ctx context.Context, span report.Span) (step.Tree, error) {
	return v.repo.Conceal(ctx, v.Rules(), span.From, span.To, v.run.State().AcceptedCopies()...)
}

// eachPatch merges the changes in spans into as few as it can, and calls write with each merged change's two
// trees.
func (v *Views) eachPatch(ctx context.Context, spans []report.Span, write func(from, to step.Tree) error) error {
	var joined []report.Span
	for _, span := range spans {
		if span.From == span.To {
			continue
		}
		err := v.repo.CheckNotPruned(ctx, span.From, span.To)
		if err != nil {
			return err
		}
		if span.To, err = v.conceal(ctx, span); err != nil {
			return err
		}
		if last := len(joined) - 1; last >= 0 {
			from, to, ok, err := v.repo.Join(ctx, joined[last].From, joined[last].To, span.From, span.To)
			if err != nil {
				return err
			}
			if ok {
				joined, span = joined[:last], report.Span{From: from, To: to}
			}
		}
		joined = append(joined, span)
	}
	for _, span := range joined {
		if err := write(span.From, span.To); err != nil {
			return err
		}
	}
	return nil
}
