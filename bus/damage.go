package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream answers damage by cutting a file short as it starts, and says
// nothing. So the files are copied first, unless they are as a clean stop left
// them, and the copy is kept if a run turns out shorter than its mark.

// DamagedError refuses a history that is not whole.
type DamagedError struct {
	// Detail says what is wrong.
	Detail string
	// Kept is the folder that holds the files as they were found.
	Kept string
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the run's history is damaged: %s.\nThe files as they were found are in %s", e.Detail, e.Kept)
}

func streamDir(dir string) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", historyStream)
}

func damagedDir(dir string) string { return filepath.Join(dir, "damaged") }

// listing describes the history's files closely enough to tell that one was written.
func listing(dir string) []byte {
	var out bytes.Buffer
	_ = filepath.WalkDir(streamDir(dir), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		fmt.Fprintln(&out, d.Name(), info.Size(), info.ModTime().UnixNano())
		if filepath.Ext(path) != ".blk" {
			// Damage to the small files makes the server read and cut the blocks.
			content, _ := os.ReadFile(path)
			fmt.Fprintln(&out, crc32.ChecksumIEEE(content))
		}
		return nil
	})
	return out.Bytes()
}

// seal notes a clean stop. Without the note, the next start makes a needless copy.
func seal(dir string) {
	_ = os.WriteFile(filepath.Join(dir, "sealed"), listing(dir), 0o600)
}

// saveBlocks copies the history's files if need be, and returns where to.
func saveBlocks(dir string) (string, error) {
	saved := filepath.Join(dir, "before-recovery")
	if _, err := os.Stat(saved); err == nil {
		// An earlier start died while recovering; its copy is the better one.
		return saved, nil
	}
	sealed, _ := os.ReadFile(filepath.Join(dir, "sealed"))
	if now := listing(dir); len(now) == 0 || bytes.Equal(sealed, now) {
		return "", nil
	}
	partial := saved + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.CopyFS(partial, os.DirFS(streamDir(dir))); err != nil {
		return "", errors.Join(err, os.RemoveAll(partial))
	}
	return saved, os.Rename(partial, saved)
}

// recoverHistory makes sure that the stream is there, and keeps or drops the
// saved copy.
func (h *host) recoverHistory(saved string) error {
	conn, err := nats.Connect("", nats.InProcessServer(h.server))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), persistFor)
	defer cancel()

	stream, err := js.Stream(ctx, historyStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		// This also finds the messages of a stream whose description is damaged.
		stream, err = js.CreateStream(ctx, historyConfig)
	}
	if err != nil {
		return fmt.Errorf("the history in %s cannot be opened (%w); move that folder away to start afresh", filepath.Join(h.dir, "jetstream"), err)
	}
	if saved == "" {
		return nil
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(historySubjects))
	if err != nil {
		return err
	}
	names, err := markedRuns(h.dir)
	if err != nil {
		return err
	}
	for _, name := range latest(names) {
		if count, err := readMark(h.dir, name); err != nil || info.State.Subjects[name.subject()] < count {
			if err := os.MkdirAll(damagedDir(h.dir), 0o700); err != nil {
				return err
			}
			return os.Rename(saved, filepath.Join(damagedDir(h.dir), time.Now().UTC().Format("20060102T150405.000Z")))
		}
	}
	return os.RemoveAll(saved)
}

func (s *Store) damaged(format string, args ...any) error {
	kept := streamDir(s.dir)
	if _, err := os.Stat(damagedDir(s.dir)); err == nil {
		kept = damagedDir(s.dir)
	}
	return &DamagedError{Detail: fmt.Sprintf(format, args...), Kept: kept}
}
