package activities

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxConsultation bounds a call that only has to answer.
const maxConsultation = 10 * time.Minute

// consult makes a call that may not edit. Only the command provider's is made
// in the tree, and whatever changes there meanwhile is put back.
func (j job) consult(ctx context.Context, ask func() (string, error)) (step.Result, string, error) {
	began := time.Now()
	result, outcome, err := j.call(ctx, request{role: j.Purpose, timeout: min(j.agentTimeout(), maxConsultation), prompt: ask})
	if err != nil {
		return result, "", err
	}
	result.Reasoned = &step.Reasoned{}
	reply := secret.Mask(outcome.Reply)
	if err := failure(result); err != nil {
		result.Reasoned.Discarded = err.Error()
	}
	if j.Model.Provider != config.Command {
		result.Tree, err = j.snapshot(j.Base.Rules)
		return result, reply, err
	}
	// If the call is from before a crash, what has been written since is the user's.
	users := func(path string) bool { return result.Ended.Before(began) && j.lastWritten(path).After(result.Ended) }
	result.Tree, result.Reasoned.Undone, err = j.undoEdits(users)
	return result, reply, err
}

func (j job) agentTimeout() time.Duration {
	return cmp.Or(j.Task.AgentTimeout, time.Duration(j.Settings.Timeouts.AgentSeconds)*time.Second)
}

// failure returns why a call's reply cannot be used, if it cannot.
func failure(result step.Result) error {
	switch c := result.Called; {
	case c.Fault != nil:
		return fmt.Errorf("%s: %s", c.Fault.Kind, c.Fault.Message)
	case result.Interrupted:
		return errors.New("the call was cut off")
	case c.TimedOut:
		return errors.New("the call ran out of time")
	case c.ExitCode != 0:
		return fmt.Errorf("its program exited with %d", c.ExitCode)
	}
	return nil
}

// undoEdits takes the tree back to the step's input, and returns the tree that
// results and a patch of what it undid.
func (j job) undoEdits(spare func(path string) bool) (step.Tree, step.Stream, error) {
	now, err := j.snapshot(j.Base.Rules)
	if err != nil || now == j.Input {
		return now, step.Stream{}, err
	}
	paths, err := j.changed(j.Input, now)
	if err != nil {
		return "", step.Stream{}, err
	}
	paths = slices.DeleteFunc(paths, spare)
	restored, err := j.repo.Take(j.keep, now, j.Input, paths)
	if err != nil || restored == now {
		return now, step.Stream{}, err
	}

	var patch bytes.Buffer
	if err := j.repo.Patch(j.keep, &patch, restored, now); err != nil {
		return "", step.Stream{}, err
	}
	undone := step.Stream{Bytes: int64(patch.Len())}
	if undone.Blob, err = j.blobs.Put(j.keep, &patch); err != nil {
		return "", step.Stream{}, err
	}
	if _, err := j.repo.Apply(j.keep, now, restored); err != nil {
		return "", step.Stream{}, err
	}
	now, err = j.snapshot(j.Base.Rules)
	return now, undone, err
}

// lastWritten returns a file's time, or for one that is gone, its folder's.
func (j job) lastWritten(path string) time.Time {
	for path = filepath.Join(j.checkout.Root, path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if at, err := storage.ChangedAt(path); err == nil {
			return at
		}
	}
	return time.Time{}
}

// diff returns the start of a patch for a prompt: a little more than that will
// show, with no withheld file and no secret. Any paths narrow it.
func (j job) diff(from, to step.Tree, paths ...string) (string, error) {
	to, err := j.repo.Conceal(j.keep, j.Base.Rules, from, to)
	if err != nil {
		return "", err
	}
	var start firstBytes
	err = j.repo.Patch(j.keep, &start, from, to, paths...)
	return secret.MaskRange(string(start), 0, min(len(start), prompt.MaxDiff+1)), err
}

type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), prompt.MaxDiff+secret.Reach-len(*b))]...)
	return len(p), nil
}
