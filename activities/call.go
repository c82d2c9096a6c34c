package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const promptFile = "prompt"

// modelCall is the one model call that a step may make.
type modelCall struct {
	job
	// spool is the folder in which the call's supervisor process saves its output and a receipt, which
	// records how the call ended.
	spool   string
	session step.Session
}

func (j job) modelCall() modelCall {
	return modelCall{job: j, spool: j.executor.spool(j.ID)}
}

// begun reports whether this or an earlier process has started the call on this machine.
func (m modelCall) begun() bool {
	_, err := proc.Receipt(m.spool)
	return m.Kind.Paid() && !errors.Is(err, proc.ErrNeverStarted)
}

// run makes the call and returns its result. If an earlier process began the call, run reads
// the spooled answer instead, so that no step is paid for twice.
func (m modelCall) run(ctx context.Context, prompt func() (string, error)) (step.Result, provider.Outcome, error) {
	c := provider.Call{
		Step: m.ID, Task: m.TaskID, Attempt: m.Attempt, Role: m.Purpose, Session: m.session,
		Model: m.Model, Program: m.Settings.Program(m.Model.Provider), Pricing: m.Settings.Pricing,
		Tools: m.tools(), Dir: m.runner.Sandbox.Inside(m.checkout.Root), Scratch: filepath.Join(m.spool, "scratch"),
		Sandboxed: m.runner.Sandbox != nil,
	}
	reader := provider.NewReader(c, func(a step.Action) { m.executor.progress.Acted(m.Header, a) })

	exit, err := proc.Receipt(m.spool)
	switch {
	case errors.Is(err, proc.ErrNeverStarted):
		select {
		case <-ctx.Done():
			return step.Result{Interrupted: true, Called: &step.Called{}}, provider.Outcome{}, nil
		default:
		}
		exit, err = m.start(ctx, c, prompt, reader)
		if errors.Is(err, proc.ErrSpawn) {
			fault := &step.Fault{Kind: step.CannotStart, Message: err.Error()}
			return step.Result{Called: &step.Called{Fault: fault}}, provider.Outcome{}, nil
		}
	case err == nil, errors.Is(err, proc.ErrNoReceipt):
		err = copyFile(reader, filepath.Join(m.spool, proc.StdoutFile))
	}
	// If the checkout has been renamed, the answer stays in the spool for a resume in the new place.
	if err := errors.Join(err, m.executor.checkout.CheckRoot()); err != nil {
		return step.Result{}, provider.Outcome{}, err
	}
	return m.result(reader, exit)
}

// collect reports what a call that was begun earlier has spent. It never starts one.
func collect(ctx context.Context, j job) (step.Result, error) {
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	result, _, err := j.modelCall().run(cancelled, nil)
	result.Interrupted = true
	if err == nil {
		result.Tree, err = j.snapshot()
	}
	return result, err
}

// tools returns the MCP server to give to an agent. The server answers questions about the tree that the
// agent works in.
func (m modelCall) tools() provider.Tools {
	self, err := os.Executable()
	if err != nil || m.Purpose != step.Executing || !m.Settings.MCP.Injects(m.Model.Provider) {
		return provider.Tools{}
	}
	argv := []string{self, "mcp", "serve", "--repo-root", m.checkout.Root}
	if root := m.usersRoot(); root != "" && root != m.checkout.Root {
		argv = append(argv, "--runs-in", root)
	}
	return provider.Tools{Argv: argv, Settings: m.Settings.MCP}
}

func (m modelCall) start(ctx context.Context, c provider.Call, prompt func() (string, error), reader *provider.Reader) (proc.Exit, error) {
	text, err := prompt()
	if err != nil {
		return proc.Exit{}, err
	}
	stdin := filepath.Join(m.spool, promptFile)
	err = storage.Publish(stdin, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil {
		return proc.Exit{}, err
	}
	runner, err := m.writingTo(c.Scratch)
	if err != nil {
		return proc.Exit{}, err
	}
	if c.Sandboxed {
		runner.Sandbox = runner.Sandbox.With(sandbox.Write, provider.StatePaths(c)...)
	}
	if c.Sandboxed && c.Tools.Argv != nil {
		socket, stop, err := serveOutside(c.Tools.Argv)
		if err != nil {
			return proc.Exit{}, fmt.Errorf("offer the MCP server: %w", err)
		}
		defer stop()
		c.Tools.Argv = []string{c.Tools.Argv[0], "mcp", "connect", socket}
	}
	environ := m.environ()
	if m.Purpose != step.Executing && m.Purpose != step.Planning && m.Model.Provider != config.Command {
		// A CLI that only has to answer runs in an empty folder, away from the tree and the project's
		// hooks.
		if c.Dir, err = os.MkdirTemp("", "tenaz-call-"); err != nil {
			return proc.Exit{}, err
		}
		defer os.RemoveAll(c.Dir)
		environ = append(environ, "PWD="+c.Dir)
		if c.Sandboxed {
			runner.Sandbox.Code.Access = sandbox.Read
		}
		if path, err := FindProvider(m.checkout.Root, m.Settings, m.Model.Provider); err == nil {
			c.Program.CLI = path
		}
	}
	argv, env, err := provider.Command(c, environ)
	if err != nil {
		return proc.Exit{}, err
	}

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() {
		reader.Watch(ctx, time.Duration(m.Settings.Timeouts.AgentSilenceSeconds)*time.Second)
		cancel()
	})
	m.doing(filepath.Base(c.Program.CLI) + " is working")
	live := secret.NewWriter(rawOutput{m.job})
	defer live.Flush()
	spec := proc.Spec{
		Argv: argv, Dir: c.Dir, Env: env, Stdin: stdin, Timeout: m.CallLimit(),
		Stdout: io.MultiWriter(reader, live), Spool: m.spool,
	}
	if m.Workspace == 0 {
		spec.GitDir = m.checkout.GitDir
	}
	return runner.Run(ctx, spec)
}

// result builds the step's result from a call that has ended.
func (m modelCall) result(reader *provider.Reader, exit proc.Exit) (step.Result, provider.Outcome, error) {
	if m.Kind == step.Agent {
		m.learnNewSecrets()
	}
	var stderr proc.Excerpt
	if err := copyFile(&stderr, filepath.Join(m.spool, proc.StderrFile)); err != nil {
		return step.Result{}, provider.Outcome{}, err
	}
	outcome := reader.Outcome(exit, stderr.Output().Text)
	called := step.Called{
		ExitCode: exit.Code, TimedOut: exit.TimedOut && !outcome.Finished,
		Session: outcome.Session, Usage: outcome.Usage, Fault: outcome.Fault,
	}
	if outcome.Finished && (exit.Cut || exit.TimedOut) {
		called.ExitCode = 0 // the CLI had given its final result, and was killed for not exiting
	}
	if m.runner.Sandbox != nil {
		var stdout refusalFinder
		_ = copyFile(&stdout, filepath.Join(m.spool, proc.StdoutFile))
		called.WriteRefused = stdout.found || sandbox.RefusedWrite(stderr.Output().Text)
	}
	var errs [3]error
	called.Prompt, errs[0] = m.storeTranscript(filepath.Join(m.spool, promptFile), 0)
	called.Stdout, errs[1] = m.storeTranscript(filepath.Join(m.spool, proc.StdoutFile), exit.StdoutBytes)
	called.Stderr, errs[2] = m.storeTranscript(filepath.Join(m.spool, proc.StderrFile), exit.StderrBytes)
	// An agent that failed because the disk was full counts as cut off, which costs no attempt.
	cutOff := exit.Cut || (exit.SpoolError != "" && exit.Code != 0)
	result := step.Result{Started: exit.Started, Ended: exit.Ended, Called: &called}
	result.Interrupted = cutOff && !outcome.Finished && outcome.Fault == nil
	return result, outcome, errors.Join(errs[:]...)
}

// storeTranscript stores a spooled file as a blob, with its secrets masked. length is the size of the whole
// stream, which may be more than the file holds.
func (m modelCall) storeTranscript(path string, length int64) (step.Stream, error) {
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
	blob, err := m.executor.blobs.Put(m.keep, masked)
	if err != nil {
		return step.Stream{}, fmt.Errorf("keep the agent's transcript: %w", err)
	}
	return step.Stream{Blob: blob, Bytes: int64(kept) + max(0, length-info.Size())}, nil
}

// refusalFinder notes whether what is written to it shows a write that the sandbox refused.
type refusalFinder struct {
	found bool
	// tail is the end of what has been written, where a message may have begun.
	tail string
}

func (f *refusalFinder) Write(p []byte) (int, error) {
	const longestMessage = 256
	text := f.tail + string(p)
	f.found = f.found || sandbox.RefusedWrite(text)
	f.tail = text[max(0, len(text)-longestMessage):]
	return len(p), nil
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// copyFile copies a file to w. A missing file counts as empty.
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
	r.executor.progress.Output(r.Header, chunk)
	return len(chunk), nil
}
