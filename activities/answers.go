package activities

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Answers makes the model calls of one command outside a run. It keeps each answer on disk, under a hash of
// the question, until Forget. So a command that is killed and run again does not pay for an answer twice.
// The zero value is ready to use, and safe for concurrent use.
type Answers struct {
	mu sync.Mutex
	// locks has the lock on each folder that this command has used, by the folder's path.
	locks map[string]*storage.Lock
}

// Forget deletes the answers. Call it once they have been put to use, so that the next command asks afresh.
func (a *Answers) Forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for dir, lock := range a.locks {
		_ = os.RemoveAll(dir) // what is left is removed by `tenaz state prune`
		_ = lock.Release()
	}
	a.locks = nil
}

// claim locks and returns a folder for a question's answer. It skips folders that are already locked, so a
// command that asks the same thing twice gets two answers, and two running commands never share a folder.
func (a *Answers) claim(j job, prompt string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	program := j.Settings.Program(j.Model.Provider)
	question := sha256.Sum256(fmt.Appendf(nil, "%q",
		[]any{j.Purpose, j.Model.Provider, j.Model.Model, program.CLI, program.ExtraArgs, j.TaskID, j.Input, prompt}))
	for n := 1; ; n++ {
		dir := j.executor.spool(step.ID(fmt.Sprintf("answer%x.%d", question[:12], n)))
		if a.locks[dir] != nil {
			continue
		}
		lock, err := storage.TryLock(filepath.Join(dir, "command.lock"))
		if _, held := errors.AsType[*storage.HeldError](err); held {
			continue
		} else if err != nil {
			return "", err
		}
		if a.locks == nil {
			a.locks = map[string]*storage.Lock{}
		}
		a.locks[dir] = lock
		return dir, nil
	}
}

// ask returns the reply to a prompt, and what it cost. If j.Input is set, the model works in a copy of that
// tree, which is then part of the question.
func (a *Answers) ask(ctx context.Context, j job, prompt string) (string, step.Usage, error) {
	dir, err := a.claim(j, prompt)
	if err != nil {
		return "", step.Usage{}, err
	}
	// If an earlier command was killed, the process that supervised its model call may still be stopping it.
	j.runner.Lock = filepath.Join(dir, "supervisor.lock")
	if err := j.runner.Await(ctx); err != nil {
		return "", step.Usage{}, err
	}
	m, question := modelCall{job: j, spool: filepath.Join(dir, "spool")}, func() (string, error) { return prompt, nil }
	if j.Input != "" {
		defer j.executor.checkout.RemoveWorkspaces(filepath.Base(dir)) //nolint:errcheck // it is only a copy, in the cache
	}
	if _, err := proc.Receipt(m.spool); !errors.Is(err, proc.ErrNeverStarted) {
		if result, outcome, err := m.run(ctx, question); err != nil || noAnswer(result, outcome) == nil {
			return outcome.Reply, outcome.Usage, maskError(err)
		}
	}
	if err := os.RemoveAll(m.spool); err != nil {
		return "", step.Usage{}, err
	}
	if j.Input != "" {
		if err := enterCopy(&m.job, filepath.Base(dir)); err != nil {
			return "", step.Usage{}, err
		}
	}
	result, outcome, err := m.run(ctx, question)
	if err == nil {
		err = noAnswer(result, outcome)
	}
	return outcome.Reply, outcome.Usage, maskError(err)
}

// noAnswer returns an error for a call that failed, was cut off or said nothing.
func noAnswer(result step.Result, outcome provider.Outcome) error {
	if err := failure(result); err != nil || strings.TrimSpace(outcome.Reply) != "" {
		return err
	}
	return errors.New("the reply is empty")
}

// recordRules gives a job outside a run the present ignore rules, which keep the user's ignored files from the model.
func (j *job) recordRules(ctx context.Context) (err error) {
	if j.Base.Rules, err = j.repo.Rules(ctx, ""); err == nil {
		j.Base.Rules, err = j.repo.Withhold(ctx, j.Base.Rules, "")
	}
	return err
}
