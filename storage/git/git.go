// Package git runs the git program. All of Tenaz starts git through it.
//
// Git runs in the C locale, so that its messages can be recognised, and in a
// process group of its own, so that Ctrl-C at the terminal does not reach it.
// Cancel the context to end a command.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Runner runs git in one folder, with fixed options and environment.
type Runner struct {
	dir     string
	options []string
	env     []string
}

// User returns a Runner that follows the user's git settings, except that git
// runs no hook, reaches no remote and does not refresh the index on disk.
func User(dir string) Runner {
	return Runner{
		dir: dir,
		options: []string{
			"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "protocol.allow=never",
		},
		env: append(Env(), "GIT_NO_LAZY_FETCH=1", "LC_ALL=C"),
	}
}

// Isolated returns a Runner that ignores the user's and the system's git
// settings, attributes and GIT_* variables.
func Isolated(dir string) Runner {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	return Runner{
		dir:     dir,
		options: []string{"-c", "core.attributesFile=/dev/null"},
		env:     append(env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C"),
	}
}

// Env returns this process's environment without the variables that would point
// git at another repository. Git sets such variables when it runs a hook.
func Env() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
			"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
			"GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_ATTR_SOURCE", "GIT_INTERNAL_SUPER_PREFIX":
			return true
		}
		return false
	})
}

// WithOptions returns a copy of g that passes more options ahead of the subcommand.
func (g Runner) WithOptions(options ...string) Runner {
	g.options = slices.Concat(g.options, options)
	return g
}

// WithEnv returns a copy of g that sets more NAME=value variables.
func (g Runner) WithEnv(entries ...string) Runner {
	g.env = slices.Concat(g.env, entries)
	return g
}

// Run runs a subcommand to its end. Both stdin and stdout may be nil. The error
// is ctx's own if ctx ended the command, and otherwise an *Error.
func (g Runner) Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.command(ctx, &stderr, args)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return failure(ctx, args, &stderr, cmd.Run())
}

// Output runs a subcommand and returns what it printed, even if it failed.
func (g Runner) Output(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := g.Run(ctx, stdin, &out, args...)
	return out.String(), err
}

// Line is Output with no input, and without the final newline.
func (g Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, nil, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Records runs a subcommand that ends each record with a NUL, as -z makes git do.
func (g Runner) Records(ctx context.Context, stdin io.Reader, args ...string) ([]string, error) {
	out, err := g.Output(ctx, stdin, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func (g Runner) command(ctx context.Context, stderr io.Writer, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...)
	cmd.Dir, cmd.Env = g.dir, g.env
	cmd.Stderr = stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Kill the whole group, to end any filter or helper that git started.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Error is a git command that failed or could not be started.
type Error struct {
	subcommand string
	// Stderr is git's own message, which may be empty.
	Stderr string
	Err    error
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.subcommand, e.Err)
	}
	return fmt.Sprintf("git %s: %s (%v)", e.subcommand, e.Stderr, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// failure returns the error to report for a command that has ended with err.
func failure(ctx context.Context, args []string, stderr *bytes.Buffer, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &Error{subcommand: args[0], Stderr: strings.TrimSpace(stderr.String()), Err: err}
}

// Git's exit codes.
const (
	// No is the exit code with which many subcommands give a negative answer, such as "not found" or "there are conflicts".
	No = 1
	// Fatal means that git gave up.
	Fatal = 128
)

// ExitCode returns the code with which git exited, or -1 if err is about anything else.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
