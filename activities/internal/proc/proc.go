// Package proc runs commands so that none of their processes is left behind.
//
// Each command runs under a supervisor, which is this same executable started
// again in a session of its own (see supervise.go). The supervisor ends the
// command and all its descendants when the command exits, when its time is up,
// or when the lifeline closes. The lifeline is a pipe from Tenaz, so it closes
// even if Tenaz dies of SIGKILL. A supervisor runs one command at a time.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
)

// ErrSpawn matches the error for a command that could not be started.
var ErrSpawn = errors.New("cannot start the command")

// Runner runs commands. Its zero value is ready to use.
type Runner struct {
	// Lock is the path of an optional lock file for Await. Each supervisor holds a shared
	// lock on it until the command's processes are dead and the receipt is written.
	Lock string
	// Sandbox, if set, confines each command.
	Sandbox *sandbox.Spec
	// Pool, if set, keeps a command's supervisor for the next one.
	Pool *Pool
}

// Spec describes a command.
type Spec struct {
	// Argv[0] is looked up on Env's PATH, or relative to Dir if it has a slash.
	Argv []string
	Dir  string
	// Env is the whole environment, so nil is an empty one. Of two entries
	// with one name, the later wins.
	Env []string
	// Stdin is the path of a file. Empty means no input.
	Stdin string
	// Stdout and Stderr get the whole streams, live, and may be nil. They are
	// never called at the same time. A writer that fails is not called again.
	Stdout, Stderr io.Writer
	// Timeout is zero for none.
	Timeout time.Duration
	// Spool is an optional folder in which the supervisor saves both streams and a
	// receipt, which records the Exit. They replace those of any earlier command.
	Spool string
	// GitDir, together with Spool, asks for Exit.Witness to be recorded for this repository.
	GitDir string
}

// Exit says how a command ended.
type Exit struct {
	// Code is 128+n for signal n.
	Code     int  `json:"code"`
	TimedOut bool `json:"timed_out"`
	// Cut means that the command was ended from outside, as by cancellation or
	// Tenaz's death, so Code does not say whether it succeeded.
	Cut         bool      `json:"cut"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended"`
	StdoutBytes int64     `json:"stdout_bytes"`
	StderrBytes int64     `json:"stderr_bytes"`
	// Witness is the commit that was checked out in Spec.GitDir when the command's last
	// process ended. It is recorded even if Tenaz has died by then.
	Witness string `json:"witness,omitempty"`
	// SpoolError says why the spool is incomplete, as on a full disk.
	SpoolError string `json:"spool_error,omitempty"`
}

// request is the part of a Spec that is sent to the supervisor, over the lifeline.
type request struct {
	Argv, Env                 []string
	Dir, Stdin, Spool, GitDir string
	Timeout                   time.Duration
	Locked                    bool
	Sandbox                   *sandbox.Spec
}

// reply is a message from the supervisor: a piece of the command's output, or with Done, how it ended.
type reply struct {
	// Length is how many bytes of raw output follow this message. They are not gob-encoded, since gob
	// would allocate for each piece.
	Length   int64
	IsStderr bool

	Done bool
	Exit Exit
	// Survivors says that some process could not be killed, so the supervisor is unfit for another command.
	Survivors bool
	// SpawnError is why the command could not start.
	SpawnError string
	// SetupError is why the supervisor could not prepare to run it.
	SetupError string
}

// Run returns once the command and all that it started are dead. Cancelling
// ctx ends them and gives an Exit that is Cut, with no error. If the supervisor
// is killed, Run ends them too, and returns both a Cut exit and an error.
func (r Runner) Run(ctx context.Context, s Spec) (Exit, error) {
	started := time.Now()
	select {
	case <-ctx.Done():
		return Exit{Cut: true, Started: started, Ended: started}, nil
	default:
	}
	if len(s.Argv) == 0 {
		return Exit{}, fmt.Errorf("%w: it is empty", ErrSpawn)
	}
	sup, err := r.dispatch(request{
		Argv: s.Argv, Env: s.Env, GitDir: s.GitDir,
		Sandbox: r.Sandbox,
		Dir:     s.Dir, Stdin: s.Stdin, Spool: s.Spool,
		Timeout: s.Timeout, Locked: r.Lock != "",
	})
	if err != nil {
		return Exit{}, fmt.Errorf("start a supervisor for %s: %w", s.Argv[0], err)
	}
	keepLifeline := context.AfterFunc(ctx, func() { closeAll(sup.lifeline) })
	answer, replyErr := sup.await(&lenientWriter{s.Stdout}, &lenientWriter{s.Stderr})
	if replyErr != nil {
		// Until stop reaps the supervisor, nothing else can take its id, so
		// every process in the session with that id is the command's.
		killSession(sup.cmd.Process.Pid)
	}
	if keepLifeline() && replyErr == nil && answer.SetupError == "" && !answer.Exit.Cut && !answer.Survivors {
		r.Pool.put(sup)
	} else {
		sup.stop()
	}

	switch {
	case replyErr != nil:
		return Exit{Code: 128 + int(syscall.SIGKILL), Cut: true, Started: started, Ended: time.Now()},
			fmt.Errorf("the supervisor of %s died (%s), so the command was ended", s.Argv[0], sup.cmd.ProcessState)
	case answer.SpawnError != "":
		return Exit{}, fmt.Errorf("%w: %s", ErrSpawn, answer.SpawnError)
	case answer.SetupError != "":
		return Exit{}, fmt.Errorf("supervise %s: %s", s.Argv[0], answer.SetupError)
	}
	return answer.Exit, nil
}

// TrySandbox returns why commands cannot be sandboxed on this machine, or nil if they can.
// It tries once, since kernels, containers and security modules refuse in many different ways.
var TrySandbox = sync.OnceValue(func() error {
	r := Runner{Sandbox: &sandbox.Spec{Code: sandbox.Mount{Path: os.TempDir(), Access: sandbox.Write}}}
	_, err := r.Run(context.Background(), Spec{Argv: []string{"/bin/sh", "-c", ":"}, Dir: "/"})
	return err
})

// lenientWriter discards its input once the underlying writer has failed, so that
// a broken consumer of a stream cannot stall the command.
type lenientWriter struct{ to io.Writer }

func (l *lenientWriter) Write(p []byte) (int, error) {
	if l.to == nil {
		return len(p), nil
	}
	if _, err := l.to.Write(p); err != nil {
		l.to = nil
	}
	return len(p), nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
