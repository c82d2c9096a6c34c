package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenaz/tenaz/storage"
)

// The files in a spool that hold the streams.
const (
	StdoutFile = "stdout"
	StderrFile = "stderr"
)

const (
	// startedFile holds the starting time, and its modification time is the heartbeat.
	startedFile = "started"
	receiptFile = "receipt"
	// reservedFile holds disk space for the receipt.
	reservedFile = ".receipt"

	reservedBytes = 4 << 10
	// A stream longer than spoolLimit keeps its start and its last spoolTail bytes.
	spoolLimit = 256 << 20
	spoolTail  = 4 << 20
)

// spool is the folder in which a supervisor records a command. The folder is kept open, so the receipt
// reaches it even if the checkout is renamed meanwhile.
type spool struct {
	dir            *os.Root
	stdout, stderr *cappedFile
	closed         chan struct{}
}

// openSpool notes on disk that a command is about to start. Noting it first
// means that a crash can never make a paid call look as if it was not made.
func openSpool(path string) (*spool, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	s := &spool{dir: dir, closed: make(chan struct{})}
	err = dir.Remove(receiptFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s.stdout, err = createCapped(filepath.Join(path, StdoutFile), spoolLimit, spoolTail)
	if err != nil {
		return nil, err
	}
	s.stderr, err = createCapped(filepath.Join(path, StderrFile), spoolLimit, spoolTail)
	if err != nil {
		return nil, err
	}
	// Room for the receipt is taken now, in case the disk is full by then.
	if err := dir.WriteFile(reservedFile, make([]byte, reservedBytes), 0o600); err != nil {
		return nil, err
	}
	if err := storage.WritePrivate(filepath.Join(path, startedFile), []byte(time.Now().Format(time.RFC3339Nano))); err != nil {
		return nil, err
	}
	return s, nil
}

// heartbeat touches startedFile every second until the spool is closed. If no
// receipt is written, that tells roughly when the command ended.
func (s *spool) heartbeat() {
	for ticks := time.Tick(time.Second); ; {
		select {
		case now := <-ticks:
			_ = s.dir.Chtimes(startedFile, now, now)
		case <-s.closed:
			return
		}
	}
}

func (s *spool) close() {
	close(s.closed)
	closeAll(s.stdout.file, s.stderr.file)
	_ = s.dir.Close()
}

// markNotStarted removes startedFile, for a command that could not be started.
func (s *spool) markNotStarted() error { return s.dir.Remove(startedFile) }

// finish syncs the streams and then writes the receipt. A failure only sets
// Exit.SpoolError, since the command's own result is still valid.
func (s *spool) finish(exit Exit) Exit {
	if err := errors.Join(s.stdout.close(), s.stderr.close()); err != nil {
		exit.SpoolError = err.Error()
	}
	if err := s.writeReceipt(exit); err != nil {
		exit.SpoolError = err.Error()
	}
	return exit
}

// writeReceipt overwrites the reserved file and renames it into place. Unlike
// storage.WriteFile this needs no new space, so it works on a full disk.
func (s *spool) writeReceipt(exit Exit) error {
	content, err := encodeReceipt(exit)
	if err != nil {
		return err
	}
	f, err := s.dir.OpenFile(reservedFile, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := errors.Join(err, f.Truncate(int64(len(content))), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := s.dir.Rename(reservedFile, receiptFile); err != nil {
		return err
	}
	return storage.SyncRoot(s.dir)
}

// cappedFile saves a stream in a file of at most limit bytes. Write never fails:
// after a disk error it only counts the bytes, and close returns the error.
type cappedFile struct {
	file  *os.File
	limit int64
	total int64
	tail  tail
	err   error
}

func createCapped(path string, limit int64, tailSize int) (*cappedFile, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &cappedFile{file: f, limit: limit, tail: tail{size: tailSize}}, nil
}

func (k *cappedFile) Write(p []byte) (int, error) {
	if room := k.limit - k.total; room > 0 && k.err == nil {
		_, k.err = k.file.Write(p[:min(room, int64(len(p)))])
	}
	k.total += int64(len(p))
	if k.total > k.limit-int64(k.tail.size) {
		k.tail.add(p)
	}
	return len(p), nil
}

// close syncs the file. If the stream was longer than the limit, it first overwrites
// the end of the file with a cut mark and the stream's tail.
func (k *cappedFile) close() error {
	if k.total > k.limit && k.err == nil {
		end := k.tail.bytes()
		// Leave room for the longest possible mark, since the real count depends on head.
		head := k.limit - int64(len(end)+len(cutMark(k.total)))
		end = append([]byte(cutMark(k.total-head-int64(len(end)))), end...)
		_, k.err = k.file.WriteAt(end, head)
		if k.err == nil {
			k.err = k.file.Truncate(head + int64(len(end)))
		}
	}
	if k.total == 0 { // no sync is needed, since a missing file also reads as empty
		return k.file.Close()
	}
	return errors.Join(k.err, k.file.Sync(), k.file.Close())
}
