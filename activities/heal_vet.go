package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// healer tries out the corrected hint that a model has proposed for a request.
type healer struct {
	HealRequest
	job job
}

// spellsOut reports whether a pattern can match only text that has one of its literals of two or more characters.
func spellsOut(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return len(strings.TrimSpace(string(re.Rune))) >= 2
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, spellsOut)
	case syntax.OpRepeat:
		return re.Min > 0 && spellsOut(re.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !spellsOut(sub) })
	default:
		return false
	}
}

// vet returns the hint in a model's reply. It is an error unless the hint passes with the task's work
// and fails without it.
func (p healer) vet(ctx context.Context, reply string) (plan.Hint, error) {
	pattern, file, err := prompt.ReadAim(reply)
	if err != nil {
		return plan.Hint{}, err
	}
	h, err := p.Hint.Aimed(pattern, file)
	if err != nil {
		return h, fmt.Errorf("%q in %q: %w", pattern, file, err)
	}
	re, err := syntax.Parse(pattern, syntax.Perl)
	switch {
	case err != nil:
		return h, fmt.Errorf("its pattern does not compile: %w", err)
	case p.Task.HasHint(h.Text):
		return h, errors.New("the task has that hint already")
	case !spellsOut(re):
		return h, errors.New("its pattern matches almost any text")
	case h.Path == p.PRD, strings.HasSuffix(h.Path, ".proposed.md"), strings.HasPrefix(h.Path, lesson.Dir+"/") && h.Path != p.Hint.Path:
		return h, errors.New("it is aimed at what describes the work, not at the work")
	}

	after, err := p.checkOnWork(ctx, h)
	if err != nil {
		return h, err
	} else if !after.Passed {
		return h, fmt.Errorf("it is red too: %s", after.Message)
	}
	before, err := p.checkOn(ctx, p.Before, h)
	if err != nil {
		return h, err
	}
	switch {
	case before.Passed:
		return h, errors.New("it held before the task began, so it proves nothing")
	case !p.job.has(p.Left, h.Path) && h.Path != p.Hint.Path:
		return h, errors.New("its file is no part of what the task left")
	case h.Kind == plan.NoGrep && h.Path != p.Hint.Path && p.job.has(p.Left, p.Hint.Path):
		return h, errors.New("it looks away from the file that still holds what is banned")
	case h.Kind == plan.NoGrep && before.Reason != plan.PatternFound && !p.mendsATypo(h):
		// Nearly any no-grep passes on a new file, so accept that only as the correction of a mistyped
		// path.
		return h, errors.New("what it bans was never there, so it proves nothing")
	}
	return h, nil
}

func (p healer) mendsATypo(h plan.Hint) bool {
	_, near := plan.Nearest(filepath.Base(p.Hint.Path), []string{filepath.Base(h.Path)})
	return near && h.Pattern == p.Hint.Pattern && !p.job.has(p.Left, p.Hint.Path)
}

// checkOnWork checks a hint on the task's work. That is in the work tree, unless it has been shelved (taken
// out), in which case the stored tree is used.
func (p healer) checkOnWork(ctx context.Context, h plan.Hint) (step.Check, error) {
	if p.Shelved {
		return p.checkOn(ctx, p.Left, h)
	}
	return p.checkIn(ctx, p.job.checkout.Root, h)
}

// checkOn checks a hint against the version of its file in the tree t.
func (p healer) checkOn(ctx context.Context, t step.Tree, h plan.Hint) (step.Check, error) {
	dir, err := os.MkdirTemp("", "tenaz-heal-")
	if err != nil {
		return step.Check{}, err
	}
	defer os.RemoveAll(dir)
	content, err := p.job.repo.ReadFile(p.job.keep, t, h.Path)
	if err == nil {
		err = storage.WriteFile(filepath.Join(dir, h.Path), content)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return step.Check{}, err
	}
	return p.checkIn(ctx, dir, h)
}

func (p healer) checkIn(ctx context.Context, dir string, h plan.Hint) (step.Check, error) {
	checker := p.job.checker()
	checker.Dir, checker.OnCheck = dir, nil
	checks, err := checker.Criteria(ctx, []plan.Criterion{{Hints: []plan.Hint{h}}})
	if err != nil {
		return step.Check{}, err
	}
	maskChecks(checks)
	return checks[0], nil
}
