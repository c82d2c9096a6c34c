package tree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tenaz/tenaz/storage"
	gitcmd "github.com/tenaz/tenaz/storage/git"
)

// git runs the git program on one repository.
type git struct {
	dir     string
	options []string
	env     []string
}

// privateGit sees the private repository and nothing of the user's.
func privateGit(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	return git{
		dir: dir,
		options: []string{
			"--git-dir=" + dir, "--no-replace-objects", "--literal-pathspecs",
			"-c", "core.attributesFile=/dev/null",
			"-c", "core.fsync=objects,pack-metadata",
			"-c", "core.compression=1",
			// Names that only other systems forbid must not fail a snapshot.
			"-c", "core.protectNTFS=false", "-c", "core.protectHFS=false",
		},
		env: append(env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C"),
	}
}

// userGit sees the user's settings, less those that would run a hook, reach the
// network or write in their git folder.
func userGit(dir string, options ...string) git {
	return git{
		dir: dir,
		options: append(options,
			"--no-replace-objects", "--no-optional-locks",
			"-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "protocol.allow=never",
		),
		env: append(gitcmd.Env(), "GIT_NO_LAZY_FETCH=1", "LC_ALL=C"),
	}
}

// process is a run of git.
type process struct {
	*exec.Cmd
	ctx    context.Context
	verb   string
	stderr bytes.Buffer
}

func (g git) command(ctx context.Context, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, "git", slices.Concat(g.options, args)...), ctx: ctx, verb: args[0]}
	p.Dir, p.Env, p.Stderr = g.dir, g.env, &p.stderr
	// In a group of its own it misses the terminal's Ctrl-C. Only ctx ends it.
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error { return syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }
	p.WaitDelay = 10 * time.Second
	return p
}

// explain adds git's own words to the error of a process that has ended.
func (p *process) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case p.ctx.Err() != nil:
		return p.ctx.Err()
	case p.stderr.Len() == 0:
		return fmt.Errorf("git %s: %w", p.verb, err)
	}
	return fmt.Errorf("git %s: %s (%w)", p.verb, bytes.TrimSpace(p.stderr.Bytes()), err)
}

func (g git) output(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	p := g.command(ctx, args...)
	var out strings.Builder
	p.Stdin, p.Stdout = stdin, &out
	err := p.explain(p.Run())
	return out.String(), err
}

func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, nil, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// records runs a command that ends each record with a NUL.
func (g git) records(ctx context.Context, stdin io.Reader, args ...string) ([]string, error) {
	out, err := g.output(ctx, stdin, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func nulEnded(records []string) io.Reader {
	return strings.NewReader(strings.Join(records, "\x00") + "\x00")
}

// saidNo reports whether git exited with 1, its answer when it finds nothing.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// eachBlob calls use with the content of each blob in turn.
func (g git) eachBlob(ctx context.Context, ids []string, use func(i int, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	p := g.command(ctx, "cat-file", "--batch", "--buffer")
	p.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	pipe, err := p.StdoutPipe()
	if err != nil {
		return err
	}
	if err := p.Start(); err != nil {
		return p.explain(err)
	}
	out := bufio.NewReader(pipe)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = nextBlob(out, func(content io.Reader) error { return use(i, content) })
	}
	if err != nil {
		pipe.Close()
		_ = p.Wait()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return p.explain(err)
		}
		return err
	}
	return p.explain(p.Wait())
}

func nextBlob(out *bufio.Reader, use func(io.Reader) error) error {
	header, err := out.ReadString('\n')
	if err != nil {
		return io.ErrUnexpectedEOF
	}
	id, length, _ := strings.Cut(strings.TrimSpace(header), " blob ")
	size, err := strconv.ParseInt(length, 10, 64)
	if err != nil {
		return fmt.Errorf("git cat-file: %s: %w", id, storage.ErrDamaged)
	}
	content := &exactReader{io.LimitedReader{R: out, N: size}}
	if err := use(content); err != nil {
		return err
	}
	content.N++ // a newline follows the content
	_, err = io.Copy(io.Discard, content)
	return err
}

// exactReader fails if its source ends early, so that git's death cannot pass
// for the end of a file.
type exactReader struct{ io.LimitedReader }

func (r *exactReader) Read(p []byte) (int, error) {
	n, err := r.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && r.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// checkIDs keeps anything but a full object id from reaching git.
func checkIDs[ID ~string](what string, ids ...ID) error {
	for _, id := range ids {
		if (len(id) != 40 && len(id) != 64) || strings.Trim(string(id), "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a %s id", string(id), what)
		}
	}
	return nil
}
