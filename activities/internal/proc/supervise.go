package proc

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage/git"
)

// supervisorName, as the whole command line, turns this executable into a
// supervisor. An environment variable would not do, since children inherit those.
const supervisorName = "tenaz-supervisor"

// The files that a supervisor inherits.
const (
	lifelineFD = 3 + iota
	replyFD
	lockFD
)

// A process that a Runner started as a supervisor becomes one here, and never reaches main. That spares it
// the start-up of the packages that are initialised after this one, which is half of the program's.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		// On Linux the command is killed when the thread that started it exits.
		runtime.LockOSThread()
		// os.Exit would run the exit hooks of race and coverage builds.
		syscall.Exit(supervise())
	}
}

// supervise runs the commands that come over the lifeline, the pipe from Tenaz, until that closes.
func supervise() int {
	lifeline, replies := gob.NewDecoder(inherit(lifelineFD)), newReplier(inherit(replyFD))
	lock := sync.OnceValue(func() *os.File { return inherit(lockFD) })
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	closed, requests := make(chan struct{}), make(chan request)
	go func() {
		for {
			var req request
			if lifeline.Decode(&req) != nil {
				close(closed)
				close(requests)
				return
			}
			requests <- req
		}
	}()

	for req := range requests {
		for len(signals) > 0 {
			<-signals // it was meant for an earlier command
		}
		j := job{
			request: req, signals: signals, lifelineClosed: closed,
			stdout: stream{replies, false}, stderr: stream{replies, true},
		}
		if req.Locked {
			j.lock = lock()
		}
		exit, err := serve(j)
		answer := reply{Done: true, Exit: exit, Survivors: len(supervisedPIDs()) > 0}
		if cause, ok := errors.AsType[spawnError](err); ok {
			answer.SpawnError = cause.Error()
		} else if err != nil {
			answer.SetupError = err.Error()
		}
		replies.send(answer, nil)
	}
	return 0
}

// replier sends a supervisor's replies. It drops them once Tenaz has died, so that the command is not held up.
type replier struct {
	mu      sync.Mutex
	pipe    *os.File
	encoder *gob.Encoder
}

func newReplier(pipe *os.File) *replier { return &replier{pipe: pipe, encoder: gob.NewEncoder(pipe)} }

func (r *replier) send(message reply, output []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	message.Length = int64(len(output))
	if r.encoder.Encode(message) == nil {
		_, _ = r.pipe.Write(output)
	}
}

// stream sends what the command prints to Tenaz.
type stream struct {
	replies  *replier
	isStderr bool
}

func (s stream) Write(p []byte) (int, error) {
	s.replies.send(reply{IsStderr: s.isStderr}, p)
	return len(p), nil
}

func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

var initSandbox = sync.OnceValue(sandbox.Init)

// serve runs the requested command, with its spool if it has one.
func serve(j job) (Exit, error) {
	if err := adoptOrphans(); err != nil {
		return Exit{}, fmt.Errorf("adopt orphans: %w", err)
	}
	if j.Sandbox != nil {
		if err := initSandbox(); err != nil {
			return Exit{}, err
		}
	}
	if j.Spool == "" {
		return j.run()
	}

	sp, err := openSpool(j.Spool)
	if err != nil {
		return Exit{}, fmt.Errorf("keep its output: %w", err)
	}
	j.stdout, j.stderr = io.MultiWriter(sp.stdout, j.stdout), io.MultiWriter(sp.stderr, j.stderr)
	defer sp.close()
	go sp.heartbeat()
	exit, err := j.run()
	if err != nil {
		return Exit{}, errors.Join(err, sp.markNotStarted())
	}
	if j.GitDir != "" {
		exit.Witness = headCommit(j.Dir, j.GitDir)
	}
	return sp.finish(exit), nil
}

// headCommit returns the commit that is checked out, or "" if git cannot tell. It is
// not cancelled when the pipe from Tenaz closes, since the answer matters most after Tenaz has died.
func headCommit(dir, gitDir string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	head, _ := git.User(dir).WithOptions("--git-dir="+gitDir).Line(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return head
}

// Supervised reports whether this process descends from a supervisor.
func Supervised() bool {
	parents := map[int]int{}
	for _, p := range processes() {
		parents[p.pid] = p.parent
	}
	for pid := os.Getppid(); pid > 0; pid = parents[pid] {
		if isSupervisor(pid) {
			return true
		}
	}
	return false
}
