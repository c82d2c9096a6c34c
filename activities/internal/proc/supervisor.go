package proc

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
)

// supervisor is Tenaz's end of one supervisor process.
type supervisor struct {
	cmd               *exec.Cmd
	lifeline, replies *os.File
	encoder           *gob.Encoder
	// decoder reads from buffered, which reads from replies.
	buffered *bufio.Reader
	decoder  *gob.Decoder
	// lock is Tenaz's copy of the lock file that the supervisor inherited, or nil.
	lock *os.File
	// isolated says that the supervisor is in namespaces of its own, and so can sandbox a command.
	isolated bool
	// expiry stops the supervisor if it stays idle in a Pool for too long.
	expiry *time.Timer
}

// dispatch sends the request to an idle supervisor, or else to a new one, and returns that supervisor.
func (r Runner) dispatch(req request) (*supervisor, error) {
	// If sending fails, the command has not started, so it is safe to try another.
	sup := r.Pool.take(func(idle *supervisor) bool { return idle.isolated == (r.Sandbox != nil) })
	if sup != nil && r.send(sup, req) == nil {
		return sup, nil
	}
	sup, err := r.startSupervisor()
	if err != nil {
		return nil, err
	}
	return sup, r.send(sup, req)
}

// send takes the lock on the supervisor's behalf and sends it the request. On an error it stops the supervisor.
func (r Runner) send(sup *supervisor, req request) (err error) {
	if sup.lock != nil {
		err = r.lockShared(sup.lock)
	}
	if err == nil {
		err = sup.encoder.Encode(req)
	}
	if err != nil {
		sup.stop()
	}
	return err
}

// startSupervisor starts a supervisor that waits for a request.
func (r Runner) startSupervisor() (*supervisor, error) {
	path, pathErr := executable()
	theirLifeline, lifeline, lifelineErr := os.Pipe()
	replies, theirReplies, repliesErr := os.Pipe()
	defer closeAll(theirLifeline, theirReplies)
	buffered := bufio.NewReader(replies)
	sup := &supervisor{
		lifeline: lifeline, encoder: gob.NewEncoder(lifeline),
		replies: replies, buffered: buffered, decoder: gob.NewDecoder(buffered),
		isolated: r.Sandbox != nil,
		cmd: &exec.Cmd{
			Path: path,
			Args: []string{supervisorName},
			// Avoid a garbage collection during start-up, which costs a fifth of the supervisor's time.
			Env:         append(os.Environ(), "GOGC=400"),
			ExtraFiles:  []*os.File{theirLifeline, theirReplies},
			SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		},
	}
	err := errors.Join(pathErr, lifelineErr, repliesErr)
	if err == nil && sup.isolated {
		err = sandbox.Isolate(sup.cmd.SysProcAttr)
	}
	if err == nil && r.Lock != "" {
		sup.lock, err = r.openLock()
		sup.cmd.ExtraFiles = append(sup.cmd.ExtraFiles, sup.lock)
	}
	if err == nil {
		err = sup.cmd.Start()
	}
	if err != nil {
		sup.stop()
		return nil, err
	}
	return sup, nil
}

// await passes the command's output on as it comes, and returns the supervisor's last reply.
func (s *supervisor) await(stdout, stderr io.Writer) (reply, error) {
	buffer := make([]byte, 32<<10)
	for {
		var r reply
		if err := s.decoder.Decode(&r); err != nil || r.Done {
			return r, err
		}
		to := stdout
		if r.IsStderr {
			to = stderr
		}
		_, _ = io.CopyBuffer(to, io.LimitReader(s.buffered, r.Length), buffer) // an error also fails the next Decode
	}
}

// unlock releases the lock that send took.
func (s *supervisor) unlock() error {
	if s.lock == nil {
		return nil
	}
	return syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN)
}

// stop ends a supervisor that has no command.
func (s *supervisor) stop() {
	closeAll(s.lifeline, s.replies, s.lock)
	_ = s.cmd.Wait()
}
