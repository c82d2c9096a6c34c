package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/highwayhash"

	"github.com/tenaz/tenaz/storage"
)

// JetStream's block files are checked before the NATS server starts. Given a damaged block, the server
// silently truncates it, losing other runs' records too, and one wrong bit in a sequence number makes it
// allocate until it is killed. The check relies on this layout of a stored message:
//
//	length (4 bytes; the top bit says that there are headers)
//	sequence (8), time (8), subject length (2), subject
//	header length (4) and headers, if any
//	data, checksum (8)
const (
	messageHead = 22
	checksumLen = 8
	hasHeaders  = 1 << 31
)

// DamagedError reports that part of a run's history is missing or unreadable.
type DamagedError struct {
	// Detail says what is wrong.
	Detail string
	// Kept is the folder that holds the files as they were found.
	Kept string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the run's history is damaged: %s.\nThe files as they were found are in %s", e.Detail, e.Kept)
}

// Damaged returns a *DamagedError with the formatted detail.
func (s *Store) Damaged(format string, args ...any) error {
	kept := s.Dir
	if _, err := os.Stat(damagedDir(s.Dir)); err == nil {
		kept = damagedDir(s.Dir)
	}
	return &DamagedError{Detail: fmt.Sprintf(format, args...), Kept: kept}
}

func damagedDir(dir string) string { return filepath.Join(dir, "damaged") }

// scrub backs up each damaged JetStream block file, then rewrites it with only its intact messages. A run that
// lost messages finds that out when its history is loaded.
func scrub(dir string) error {
	blocks := filepath.Join(dir, "jetstream", "$G", "streams", HistoryStream, "msgs")
	entries, err := os.ReadDir(blocks)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, e := range entries {
		index, isBlock := strings.CutSuffix(e.Name(), ".blk")
		if !isBlock {
			continue
		}
		path := filepath.Join(blocks, e.Name())
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		whole := wholeMessages(content, index)
		if len(whole) == len(content) {
			continue
		}
		kept := filepath.Join(damagedDir(dir), time.Now().UTC().Format("20060102T150405Z-")+e.Name())
		if err := storage.WriteFile(kept, content); err != nil {
			return err
		}
		// Deleting the index makes the server rebuild it from the blocks.
		if err := os.Remove(filepath.Join(blocks, "index.db")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := storage.WriteFile(path, whole); err != nil {
			return err
		}
	}
	return nil
}

// wholeMessages returns the intact messages of a block file, dropping any damaged bytes between them.
func wholeMessages(block []byte, index string) []byte {
	key := sha256.Sum256([]byte(HistoryStream + "-" + index))
	sum, _ := highwayhash.New64(key[:]) // it fails only for a key of another size
	var whole []byte
	from := 0 // the start of the intact messages not yet copied
	for at := 0; at < len(block); {
		if n := messageLen(block[at:], sum); n > 0 {
			at += n
			continue
		}
		whole = append(whole, block[from:at]...)
		at++
		from = at
	}
	if from == 0 {
		return block
	}
	return append(whole, block[from:]...)
}

// messageLen returns the length of the message at the start of b, or zero if no intact message starts there.
func messageLen(b []byte, sum hash.Hash) int {
	if len(b) < messageHead+checksumLen {
		return 0
	}
	word := binary.LittleEndian.Uint32(b)
	length, subjectEnd := int(word&^hasHeaders), messageHead+int(binary.LittleEndian.Uint16(b[20:]))
	body := subjectEnd
	if word&hasHeaders != 0 {
		body += 4
	}
	if length > len(b) || body+checksumLen > length {
		return 0
	}
	// The checksum does not cover the header length.
	if word&hasHeaders != 0 {
		headersEnd := body + int(binary.LittleEndian.Uint32(b[subjectEnd:]))
		if headersEnd > length || !bytes.HasSuffix(b[body:headersEnd], []byte("\r\n\r\n")) {
			return 0
		}
	}
	sum.Reset()
	sum.Write(b[4:20])
	sum.Write(b[messageHead:subjectEnd])
	sum.Write(b[body : length-checksumLen])
	if !bytes.Equal(sum.Sum(nil), b[length-checksumLen:length]) {
		return 0
	}
	return length
}
