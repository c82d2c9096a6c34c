package proc

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

var (
	// ErrNeverStarted means that no command was started in a spool.
	ErrNeverStarted = errors.New("no command was started")
	// ErrNoReceipt means that a command was started, but how it ended was not recorded.
	ErrNoReceipt = errors.New("the command left no receipt")
)

// Receipt reads how a command ended from its spool, the folder given as Spec.Spool. With ErrNoReceipt the
// Exit is still partly filled in: it is Cut, and Ended is when the spool was last written to.
func Receipt(spool string) (Exit, error) {
	content, err := os.ReadFile(filepath.Join(spool, receiptFile))
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return Exit{}, fmt.Errorf("read a receipt: %w", err)
	}
	if exit, ok := decodeReceipt(content); ok {
		return exit, nil
	}

	note, err := os.ReadFile(filepath.Join(spool, startedFile))
	if missing && errors.Is(err, fs.ErrNotExist) {
		return Exit{}, ErrNeverStarted
	}
	exit := Exit{Cut: true}
	// size also advances exit.Ended to the time of the file.
	size := func(name string) int64 {
		info, err := os.Stat(filepath.Join(spool, name))
		if err != nil {
			return 0
		}
		if info.ModTime().After(exit.Ended) {
			exit.Ended = info.ModTime()
		}
		return info.Size()
	}
	size(startedFile)
	exit.StdoutBytes, exit.StderrBytes = size(StdoutFile), size(StderrFile)
	exit.Started, err = time.Parse(time.RFC3339Nano, string(note))
	if err != nil {
		exit.Started = exit.Ended
	}
	if exit.Ended.Before(exit.Started) { // file times come from a coarser clock
		exit.Ended = exit.Started
	}
	return exit, ErrNoReceipt
}

// encodeReceipt gives a line of JSON and a line with its checksum.
func encodeReceipt(exit Exit) ([]byte, error) {
	body, err := json.Marshal(exit)
	return fmt.Appendf(nil, "%s\n%s", body, checksum(body)), err
}

func decodeReceipt(content []byte) (Exit, bool) {
	var exit Exit
	body, sum, _ := bytes.Cut(content, []byte("\n"))
	ok := string(sum) == checksum(body) && json.Unmarshal(body, &exit) == nil
	return exit, ok
}

func checksum(body []byte) string { return fmt.Sprintf("%x\n", sha256.Sum256(body)) }
