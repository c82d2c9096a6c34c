package check

import (
	"bytes"
	"context"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const grepLimit = 256 << 20

func (r *round) grep(ctx context.Context, h plan.Hint) step.Check {
	p, err := Compile(h.Pattern)
	if err != nil {
		return red(plan.InvalidRegex, "the pattern is not valid RE2: %v", err)
	}
	t, err := r.locate(h.Path)
	switch {
	case err != nil:
		return unusable(h.Path, err)
	case t.info == nil:
		return red(plan.FileUnreadable, "%s does not exist", h.Path)
	case !t.info.Mode().IsRegular():
		return red(plan.FileUnreadable, "%s is %s, and a %s hint reads one regular file", h.Path, describe(t.info), h.Kind)
	}
	var content bytes.Buffer
	evidence, err := r.read(ctx, t, &content, grepLimit)
	if err != nil && ctx.Err() == nil {
		return unusable(h.Path, err)
	}

	// A regexp search cannot be interrupted. On a timeout it is left to finish in the background.
	verdict := make(chan step.Check, 1)
	if err == nil {
		go func() { verdict <- p.judge(h, content.Bytes(), evidence) }()
	}
	select {
	case check := <-verdict:
		return check
	case <-ctx.Done():
		return r.late("searching " + h.Path)
	}
}
