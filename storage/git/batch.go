package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// batchLifetime is how long a batch process is reused. Git keeps every pack open
// that it has ever read, so an old process grows slow and pins deleted files.
const batchLifetime = 30 * time.Second

// Batch keeps a subcommand such as `cat-file --batch` running between requests,
// which saves starting git for each one. It is safe for concurrent use: requests
// that overlap get a process each.
//
// A Batch need not be closed. Each process is stopped after batchLifetime, and
// exits by itself if Tenaz dies first, because its input closes.
type Batch struct {
	git  Runner
	args []string

	mu   sync.Mutex
	idle []*batchProcess
}

type batchProcess struct {
	cmd     *exec.Cmd
	stdin   io.Writer
	stdout  *bufio.Reader
	stderr  bytes.Buffer
	kill    context.CancelFunc
	expires time.Time
}

// Batch returns a Batch for the subcommand. Git is not started until the first request.
func (g Runner) Batch(args ...string) *Batch { return &Batch{git: g, args: args} }

// Ask sends a request that is not empty, and calls read to consume git's whole
// reply. If git dies meanwhile, Ask returns an *Error in place of read's error.
func (b *Batch) Ask(ctx context.Context, request string, read func(reply *bufio.Reader) error) error {
	for ctx.Err() == nil {
		p, reused, err := b.acquire()
		if err != nil {
			return failure(ctx, b.args, new(bytes.Buffer), err)
		}
		answered, err := p.ask(ctx, request, read)
		if err == nil {
			b.release(p)
			return nil
		}
		exit := p.stop()
		switch {
		case reused && !answered:
			// The process may have been killed while it was idle, so try another.
		case !answered || p.cmd.ProcessState.ExitCode() > 0:
			return failure(ctx, b.args, &p.stderr, exit)
		case ctx.Err() == nil:
			return err
		}
	}
	return ctx.Err()
}

// Reset stops the idle processes, so that the next request starts a fresh git.
func (b *Batch) Reset() { b.stopIdle(func(*batchProcess) bool { return true }) }

// acquire returns an idle process, or else starts one.
func (b *Batch) acquire() (p *batchProcess, reused bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.idle) - 1; last >= 0 {
		p, b.idle = b.idle[last], b.idle[:last]
		return p, true, nil
	}
	ctx, kill := context.WithCancel(context.Background())
	p = &batchProcess{kill: kill, expires: time.Now().Add(batchLifetime)}
	p.cmd = b.git.command(ctx, &p.stderr, b.args)
	stdin, stdinErr := p.cmd.StdinPipe()
	stdout, stdoutErr := p.cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, false, err
	}
	p.stdin, p.stdout = stdin, bufio.NewReader(stdout)
	time.AfterFunc(batchLifetime, func() { b.stopIdle((*batchProcess).expired) })
	return p, false, p.cmd.Start()
}

func (b *Batch) release(p *batchProcess) {
	b.mu.Lock()
	b.idle = append(b.idle, p)
	b.mu.Unlock()
	b.stopIdle((*batchProcess).expired)
}

func (b *Batch) stopIdle(matches func(*batchProcess) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = slices.DeleteFunc(b.idle, func(p *batchProcess) bool {
		if !matches(p) {
			return false
		}
		_ = p.stop()
		return true
	})
}

// ask sends a request and calls read with git's reply. answered is false if git never began to reply.
func (p *batchProcess) ask(ctx context.Context, request string, read func(*bufio.Reader) error) (answered bool, err error) {
	defer context.AfterFunc(ctx, p.kill)()
	// Write while reading, or a long request and its reply would fill both pipes.
	go func() { _, _ = io.WriteString(p.stdin, request) }()
	if _, err := p.stdout.Peek(1); err != nil {
		return false, err
	}
	return true, read(p.stdout)
}

func (p *batchProcess) expired() bool { return !time.Now().Before(p.expires) }

// stop kills the process and returns how it ended, which is never nil.
func (p *batchProcess) stop() error {
	p.kill()
	if err := p.cmd.Wait(); err != nil {
		return err
	}
	return io.ErrUnexpectedEOF
}
