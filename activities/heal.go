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
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// HealRequest is a red grep or no-grep hint that may be aimed wrongly.
type HealRequest struct {
	// PRD is the path of the task's PRD.
	PRD  string
	Task plan.Task
	Hint plan.Hint
	// Before is the tree that the task began with, and Left the one that it left.
	Before, Left step.Tree
	// Shelved says that Left is not in the work tree.
	Shelved bool
}

// ErrHolds means that a hint is no longer red, so that no model was asked about it.
var ErrHolds = errors.New("it holds on the tree as it is now")

// Proposal is the analyzer's new aim for a hint, once Tenaz has tried it.
type Proposal struct {
	// Hint is unset if the reply held none.
	Hint plan.Hint
	// Refused says why it must not be used.
	Refused string
	Usage   step.Usage
}

// Heal asks a model for a new aim, and refuses one that would prove nothing.
// Once the model has answered, it returns the proposal even if ctx has ended.
func (e *Executor) Heal(ctx context.Context, settings config.Config, model config.Role, p HealRequest) (Proposal, error) {
	j := e.aside(ctx, settings, model, step.Healing)
	j.TaskID = p.Task.ID
	// These keep the user's ignored files out of the prompt.
	var err error
	if j.Base.Rules, err = j.repo.Rules(ctx, ""); err != nil {
		return Proposal{}, err
	}
	if j.Base.Rules, err = j.repo.Withhold(ctx, j.Base.Rules, ""); err != nil {
		return Proposal{}, err
	}
	red, err := j.checkAfter(ctx, p, p.Hint)
	if err != nil {
		return Proposal{}, err
	} else if red.Passed {
		return Proposal{}, ErrHolds
	}
	diff, err := j.diff(p.Before, p.Left)
	if err != nil {
		return Proposal{}, err
	}
	library, _ := j.checkout.Lessons()
	lessons := lesson.Advice(library, lesson.Failed(p.Task, step.Feedback{Red: []step.Check{red}}))
	var target []byte
	if ignored, err := j.repo.WouldIgnore(j.keep, []string{p.Hint.Path}); err == nil && ignored == nil {
		target, _ = j.repo.ReadFile(j.keep, p.Left, p.Hint.Path)
	}

	reply, usage, err := j.ask(ctx, prompt.Heal(p.Task, red, string(target), diff, lessons[:min(len(lessons), settings.Reason.MaxLessonsInjected)]))
	proposal := Proposal{Usage: usage}
	if err == nil {
		proposal.Hint, err = j.vet(j.keep, p, reply)
	} else if ctx.Err() != nil {
		return Proposal{}, ctx.Err()
	}
	if err != nil {
		proposal.Refused = maskError(err).Error()
	}
	return proposal, nil
}

// spellsOut reports whether all that a pattern matches holds some text of its own.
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
	}
	return false
}

// vet returns the hint in a reply, and an error unless it tells the task's work from its absence.
func (j job) vet(ctx context.Context, p HealRequest, reply string) (plan.Hint, error) {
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

	after, err := j.checkAfter(ctx, p, h)
	if err != nil {
		return h, err
	} else if !after.Passed {
		return h, fmt.Errorf("it is red too: %s", after.Message)
	}
	before, err := j.checkOn(ctx, p.Before, h)
	if err != nil {
		return h, err
	}
	switch {
	case before.Passed:
		return h, errors.New("it held before the task began, so it proves nothing")
	case !j.exists(p, h.Path) && h.Path != p.Hint.Path:
		return h, errors.New("its file is no part of what the task left")
	case h.Kind == plan.NoGrep && h.Path != p.Hint.Path && j.exists(p, p.Hint.Path):
		return h, errors.New("it looks away from the file that still holds what is banned")
	case h.Kind == plan.NoGrep && before.Reason != plan.PatternFound && !j.mendsATypo(p, h):
		// A new file lacks nearly every pattern. Only a mistyped path is mended so.
		return h, errors.New("what it bans was never there, so it proves nothing")
	}
	return h, nil
}

func (j job) mendsATypo(p HealRequest, h plan.Hint) bool {
	_, near := plan.Nearest(filepath.Base(p.Hint.Path), []string{filepath.Base(h.Path)})
	return near && h.Pattern == p.Hint.Pattern && !j.exists(p, p.Hint.Path)
}

func (j job) exists(p HealRequest, path string) bool {
	_, err := j.repo.ReadFile(j.keep, p.Left, path)
	return err == nil
}

// checkAfter checks a hint on the task's work, wherever that is.
func (j job) checkAfter(ctx context.Context, p HealRequest, h plan.Hint) (step.Check, error) {
	if p.Shelved {
		return j.checkOn(ctx, p.Left, h)
	}
	return j.checkIn(ctx, j.checkout.Root, h)
}

// checkOn checks a hint on its one file as a tree has it.
func (j job) checkOn(ctx context.Context, t step.Tree, h plan.Hint) (step.Check, error) {
	dir, err := os.MkdirTemp("", "tenaz-heal-")
	if err != nil {
		return step.Check{}, err
	}
	defer os.RemoveAll(dir)
	content, err := j.repo.ReadFile(j.keep, t, h.Path)
	if err == nil {
		err = storage.WriteFile(filepath.Join(dir, h.Path), content)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return step.Check{}, err
	}
	return j.checkIn(ctx, dir, h)
}

func (j job) checkIn(ctx context.Context, dir string, h plan.Hint) (step.Check, error) {
	checker := j.checker()
	checker.Dir, checker.OnCheck = dir, nil
	checks, err := checker.Criteria(ctx, []plan.Criterion{{Hints: []plan.Hint{h}}})
	if err != nil {
		return step.Check{}, err
	}
	maskChecks(checks)
	return checks[0], nil
}
