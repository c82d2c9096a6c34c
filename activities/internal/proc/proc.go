// Package proc runs commands so that none of their processes is left behind.
//
// Each command gets a supervisor: this same executable, started again in a
// session of its own and taken over by this package's init. The supervisor
// ends the command's whole family when the command exits, when its time is up,
// and when the pipe from Tenaz closes, which even SIGKILL brings about.
package proc

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// ErrSpawn matches the error for a command that could not be started.
var ErrSpawn = errors.New("cannot start the command")

// Runner runs commands. Its zero value is ready to use.
type Runner struct {
	// Lock is an optional file that each supervisor holds, shared, until its
	// last child is dead and its receipt is written.
	Lock string
	// Spare, if set, spares each command after the first the wait for a supervisor.
	Spare *Spare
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
	// never called at the same time. One that fails is not called again.
	Stdout, Stderr io.Writer
	// Timeout is zero for none.
	Timeout time.Duration
	// Spool is an optional folder in which the supervisor keeps both streams
	// and a receipt, replacing those of any earlier command.
	Spool string
	// GitDir, given a Spool, has the receipt name the commit that is checked out
	// once all children are dead, even if Tenaz is too.
	GitDir string
}

// Exit says how a command ended.
type Exit struct {
	// Code is 128+n for signal n.
	Code     int  `json:"code"`
	TimedOut bool `json:"timed_out"`
	// Cut means that the command was ended from outside, as by cancellation or
	// Tenaz's death, so Code is no verdict on it.
	Cut         bool      `json:"cut"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended"`
	StdoutBytes int64     `json:"stdout_bytes"`
	StderrBytes int64     `json:"stderr_bytes"`
	// Witness is that commit, as in Spec.GitDir.
	Witness string `json:"witness,omitempty"`
	// SpoolError says why the spool is incomplete, as on a full disk.
	SpoolError string `json:"spool_error,omitempty"`
}

// request goes down the lifeline to the supervisor.
type request struct {
	Argv, Env                 []string
	Dir, Stdin, Spool, GitDir string
	Timeout                   time.Duration
	Locked                    bool
}

// reply is the supervisor's last word.
type reply struct {
	Exit Exit
	// Unstarted is why the command could not start; Broken, why the supervisor
	// could not try.
	Unstarted, Broken string
}

// Run returns once the command and all that it started are dead. Cancelling
// ctx ends them and gives an Exit that is Cut, with no error. If the supervisor
// is killed, Run ends them too, and gives both a Cut and an error.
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
	sup, err := r.engage(request{
		Argv: s.Argv, Env: s.Env, GitDir: s.GitDir,
		Dir: s.Dir, Stdin: s.Stdin, Spool: s.Spool,
		Timeout: s.Timeout, Locked: r.Lock != "",
	})
	if err != nil {
		return Exit{}, fmt.Errorf("start a supervisor for %s: %w", s.Argv[0], err)
	}
	defer sup.close()

	var copies sync.WaitGroup
	var turn sync.Mutex
	copies.Go(func() { _, _ = io.Copy(&lenient{to: s.Stdout, turn: &turn}, sup.stdout) })
	copies.Go(func() { _, _ = io.Copy(&lenient{to: s.Stderr, turn: &turn}, sup.stderr) })

	defer context.AfterFunc(ctx, func() { closeAll(sup.lifeline) })()

	var answer reply
	lost := gob.NewDecoder(sup.replies).Decode(&answer)
	if lost != nil {
		// Until Wait reaps the supervisor, nothing else can take its id, so
		// every process in the session with that id is the command's.
		endSession(sup.cmd.Process.Pid)
	}
	_ = sup.cmd.Wait()
	copies.Wait()

	switch {
	case lost != nil:
		return Exit{Code: 128 + int(syscall.SIGKILL), Cut: true, Started: started, Ended: time.Now()},
			fmt.Errorf("the supervisor of %s died (%s), so the command was ended", s.Argv[0], sup.cmd.ProcessState)
	case answer.Unstarted != "":
		return Exit{}, fmt.Errorf("%w: %s", ErrSpawn, answer.Unstarted)
	case answer.Broken != "":
		return Exit{}, fmt.Errorf("supervise %s: %s", s.Argv[0], answer.Broken)
	}
	return answer.Exit, nil
}

// lenient never fails, so that a broken reader of a stream cannot stall the
// command that writes it.
type lenient struct {
	to   io.Writer
	turn *sync.Mutex // optional
}

func (l *lenient) Write(p []byte) (int, error) {
	if l.to == nil {
		return len(p), nil
	}
	if l.turn != nil {
		l.turn.Lock()
		defer l.turn.Unlock()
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
