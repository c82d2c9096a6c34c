package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	// lingerGrace is how long a CLI may take to exit after its final result.
	lingerGrace = 3 * time.Second
	// lastSignOfLife is how far a supervisor's last sign may be behind its death.
	lastSignOfLife = 2 * time.Second
	promptFile     = "prompt"
)

type request struct {
	role    step.Purpose
	session step.Session
	timeout time.Duration
	prompt  func() (string, error)
}

// call makes a step's one model call and returns what came of it. If an earlier
// process began that call, the answer is whatever its supervisor spooled: a
// step never starts a second.
func (j job) call(ctx context.Context, req request) (step.Result, provider.Outcome, error) {
	spool := j.spool(j.ID)
	c := provider.Call{
		Step: j.ID, Task: j.TaskID, Attempt: j.Attempt, Role: req.role, Session: req.session,
		Model: j.Model, Program: j.Settings.Program(j.Model.Provider), Pricing: j.Settings.Pricing,
		Tools: j.tools(req.role), Dir: j.checkout.Root, Scratch: spool,
	}
	reader := provider.NewReader(c, func(a step.Action) { j.progress.Acted(j.Header, a) })

	exit, err := proc.Receipt(spool)
	switch {
	case errors.Is(err, proc.ErrNeverStarted):
		select {
		case <-ctx.Done():
			return step.Result{Interrupted: true, Called: &step.Called{}}, provider.Outcome{}, nil
		default:
		}
		exit, err = j.start(ctx, c, req, reader)
		if errors.Is(err, proc.ErrSpawn) {
			return step.Result{Called: &step.Called{Fault: &step.Fault{Kind: step.CannotStart, Message: err.Error()}}}, provider.Outcome{}, nil
		}
	case err == nil, errors.Is(err, proc.ErrNoReceipt):
		err = copyFile(reader, filepath.Join(spool, proc.StdoutFile))
	}
	if err != nil {
		return step.Result{}, provider.Outcome{}, err
	}
	return j.answer(reader, exit)
}

// collect reports what a call spent, and starts none.
func (j job) collect() (step.Result, error) {
	stopped, stop := context.WithCancel(j.keep)
	stop()
	result, _, err := j.call(stopped, request{role: j.Purpose})
	if result.Interrupted = true; err == nil {
		result.Tree, err = j.snapshot(j.Base.Rules)
	}
	return result, err
}

func (j job) start(ctx context.Context, c provider.Call, req request, reader *provider.Reader) (proc.Exit, error) {
	text, err := req.prompt()
	if err != nil {
		return proc.Exit{}, err
	}
	stdin := filepath.Join(c.Scratch, promptFile)
	err = storage.Publish(stdin, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil {
		return proc.Exit{}, err
	}
	argv, env, err := provider.Command(c, os.Environ())
	if err != nil {
		return proc.Exit{}, err
	}

	if req.role != step.Executing && j.Model.Provider != config.Command {
		// A CLI that is only to answer has no need of the tree, or of its hooks.
		if c.Dir, err = os.MkdirTemp("", "tenaz-call-"); err != nil {
			return proc.Exit{}, err
		}
		defer os.RemoveAll(c.Dir)
		if path, err := FindProvider(j.checkout.Root, j.Settings, j.Model.Provider); err == nil {
			argv[0] = path
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-reader.Over():
			time.AfterFunc(lingerGrace, cancel)
		case <-ctx.Done():
		}
	}()
	j.progress.Doing(j.Header, filepath.Base(argv[0])+" is working")
	live := secret.NewWriter(rawOutput{j})
	defer live.Flush()
	spec := proc.Spec{
		Argv: argv, Dir: c.Dir, Env: env, Stdin: stdin, Timeout: req.timeout,
		Stdout: io.MultiWriter(reader, live), Spool: c.Scratch, GitDir: j.checkout.GitDir,
	}
	return j.runner.Run(ctx, spec)
}

// answer makes a result of a call that has ended.
func (j job) answer(reader *provider.Reader, exit proc.Exit) (step.Result, provider.Outcome, error) {
	spool := j.spool(j.ID)
	if j.Kind == step.Agent {
		j.learnNewSecrets()
	}
	var stderr proc.Excerpt
	if err := copyFile(&stderr, filepath.Join(spool, proc.StderrFile)); err != nil {
		return step.Result{}, provider.Outcome{}, err
	}
	outcome := reader.Outcome(exit, stderr.Output().Text)
	called := step.Called{
		ExitCode: exit.Code, TimedOut: exit.TimedOut && !outcome.Finished,
		Session: outcome.Session, Usage: outcome.Usage, Fault: outcome.Fault,
	}
	if outcome.Finished && (exit.Cut || exit.TimedOut) {
		called.ExitCode = 0 // it had finished, and was ended for lingering
	}
	var errs [3]error
	called.Prompt, errs[0] = j.keepFile(filepath.Join(spool, promptFile), 0)
	called.Stdout, errs[1] = j.keepFile(filepath.Join(spool, proc.StdoutFile), exit.StdoutBytes)
	called.Stderr, errs[2] = j.keepFile(filepath.Join(spool, proc.StderrFile), exit.StderrBytes)
	return step.Result{
		Started: exit.Started, Ended: exit.Ended, Called: &called,
		// An agent that failed on a full disk did not get its attempt.
		Interrupted: (exit.Cut || exit.SpoolError != "" && exit.Code != 0) && !outcome.Finished && outcome.Fault == nil,
	}, outcome, errors.Join(errs[:]...)
}

// keepFile stores a spooled file with its secrets masked. The file was cut from a stream of the given length.
func (j job) keepFile(path string, length int64) (step.Stream, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return step.Stream{}, nil
	} else if err != nil {
		return step.Stream{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return step.Stream{}, err
	}
	masked, w := io.Pipe()
	defer masked.Close()
	var kept byteCount
	go func() {
		masker := secret.NewWriter(io.MultiWriter(&kept, w))
		_, err := io.Copy(masker, f)
		w.CloseWithError(errors.Join(err, masker.Flush()))
	}()
	blob, err := j.blobs.Put(j.keep, masked)
	if err != nil {
		return step.Stream{}, fmt.Errorf("keep the agent's transcript: %w", err)
	}
	return step.Stream{Blob: blob, Bytes: int64(kept) + max(0, length-info.Size())}, nil
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// copyFile takes a missing file for an empty one.
func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

type rawOutput struct{ job }

func (r rawOutput) Write(chunk []byte) (int, error) {
	r.progress.Output(r.Header, chunk)
	return len(chunk), nil
}
