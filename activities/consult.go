package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// consult asks the reasoner or the reviewer a question, and returns its reply with the result. Only the command
// provider runs in the work tree, and any edit that it makes there is reverted.
func consult(ctx context.Context, j job, prompt func() (string, error)) (step.Result, string, error) {
	began := time.Now()
	result, outcome, err := j.modelCall().run(ctx, prompt)
	if err != nil {
		return result, "", err
	}
	result.Reasoned = &step.Reasoned{}
	reply := secret.Mask(outcome.Reply)
	if err := failure(result); err != nil {
		result.Reasoned.Discarded = err.Error()
	}
	if j.Model.Provider != config.Command {
		result.Tree, err = j.snapshot()
		return result, reply, err
	}
	// If the call ended before a crash, files written after it are the user's and must be kept.
	users := func(path string) bool { return result.Ended.Before(began) && j.lastWritten(path).After(result.Ended) }
	result.Tree, result.Reasoned.Undone, err = undoEdits(j, users)
	return result, reply, err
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

// undoEdits reverts the work tree to the step's input, except at the paths for which spare returns true. It
// returns the resulting tree and a patch of what it reverted.
func undoEdits(j job, spare func(path string) bool) (step.Tree, step.Stream, error) {
	now, err := j.snapshot()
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

	shown, err := j.repo.Conceal(j.keep, j.Base.Rules, restored, now)
	if err != nil {
		return "", step.Stream{}, err
	}
	patch, w := io.Pipe()
	defer patch.Close()
	var size byteCount
	go func() { w.CloseWithError(j.repo.Patch(j.keep, io.MultiWriter(&size, w), restored, shown)) }()
	blob, err := j.executor.blobs.Put(j.keep, patch)
	if err != nil {
		return "", step.Stream{}, err
	}
	if _, err := j.repo.Apply(j.keep, now, restored); err != nil {
		return "", step.Stream{}, err
	}
	left, err := j.snapshot()
	return left, step.Stream{Blob: blob, Bytes: int64(size)}, err
}
