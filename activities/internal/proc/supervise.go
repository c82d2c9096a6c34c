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
	stdoutFD
	stderrFD
	lockFD
)

// canSupervise is set once SuperviseIfAsked has returned. A program that never
// calls it would, when started as a supervisor, run its own main or tests again.
var canSupervise bool

// SuperviseIfAsked runs this process as a supervisor and exits, if a Runner
// started it as one. Otherwise it returns at once. Every program that uses a
// Runner must call it first in main or TestMain.
func SuperviseIfAsked() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		// On Linux the command is killed when the thread that started it exits.
		runtime.LockOSThread()
		// os.Exit would run the exit hooks of race and coverage builds.
		syscall.Exit(supervise())
	}
	canSupervise = true
}

func supervise() int {
	lifeline, replies := inherit(lifelineFD), inherit(replyFD)
	stdout, stderr := inherit(stdoutFD), inherit(stderrFD)
	var req request
	if gob.NewDecoder(lifeline).Decode(&req) != nil {
		return 1
	}
	var lock *os.File
	if req.Locked {
		lock = inherit(lockFD)
		defer lock.Close()
	}

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		stop <- syscall.SIGHUP
	}()

	var answer reply
	exit, err := serve(job{request: req, lock: lock, stop: stop, stdout: &lenientWriter{to: stdout}, stderr: &lenientWriter{to: stderr}})
	if cause, ok := errors.AsType[spawnError](err); ok {
		answer.SpawnError = cause.Error()
	} else if err != nil {
		answer.SetupError = err.Error()
	}
	answer.Exit = exit
	if gob.NewEncoder(replies).Encode(answer) != nil {
		return 1
	}
	return 0
}

func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// serve runs the requested command, with its spool if it has one.
func serve(j job) (Exit, error) {
	if err := adoptOrphans(); err != nil {
		return Exit{}, fmt.Errorf("adopt orphans: %w", err)
	}
	if j.Sandbox != nil {
		if err := sandbox.Init(); err != nil {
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
// not cancelled when the lifeline closes, since the answer matters most after Tenaz has died.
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
