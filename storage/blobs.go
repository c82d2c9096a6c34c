package storage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/tenaz/tenaz/workflow/step"
)

// ErrDamaged means that stored content is no longer what was put there.
var ErrDamaged = errors.New("stored content is damaged")

// Blobs keeps content in files named by their SHA-256.
type Blobs struct {
	dir string
}

var _ step.Blobs = (*Blobs)(nil)

// NewBlobs returns a blob store in dir. The first Put creates the folder.
func NewBlobs(dir string) *Blobs { return &Blobs{dir: dir} }

// Blobs returns the blob store of the checkout's runs.
func (c Checkout) Blobs() *Blobs { return NewBlobs(filepath.Join(c.Store, "blobs")) }

// Put returns once the content is safe on disk. It replaces any copy that is
// there already, which repairs a damaged one.
func (b *Blobs) Put(ctx context.Context, content io.Reader) (step.Blob, error) {
	var id step.Blob
	// The file's final name is known only once all of it has been read.
	err := withTempFile(filepath.Join(b.dir, "new"), private, makeSyncedDir, func(temp *renameio.PendingFile) error {
		r := &hashingReader{ctx: ctx, from: content, hash: sha256.New()}
		if _, err := io.Copy(temp, r); err != nil {
			return err
		}
		if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
			return err
		}
		id = r.sum()
		if err := os.Rename(temp.Name(), filepath.Join(b.dir, string(id))); err != nil {
			return err
		}
		return SyncDir(b.dir)
	})
	if err != nil {
		return "", fmt.Errorf("store a blob in %s: %w", b.dir, errors.Unwrap(err))
	}
	return id, nil
}

// Open returns a reader that ends with ErrDamaged, not io.EOF, if the content
// does not match its id. An unknown id gives fs.ErrNotExist.
func (b *Blobs) Open(ctx context.Context, id step.Blob) (io.ReadCloser, error) {
	if len(id) != 2*sha256.Size || strings.Trim(string(id), "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%q is not a blob id: want a SHA-256 in lower-case hex", id)
	}
	f, err := os.Open(filepath.Join(b.dir, string(id)))
	if err != nil {
		return nil, fmt.Errorf("read a blob: %w", err)
	}
	return &blobReader{file: f, id: id, content: hashingReader{ctx: ctx, from: f, hash: sha256.New()}}, nil
}

type hashingReader struct {
	ctx  context.Context
	from io.Reader
	hash hash.Hash
}

func (r *hashingReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.from.Read(p)
	r.hash.Write(p[:n])
	return n, err
}

func (r *hashingReader) sum() step.Blob { return step.Blob(hex.EncodeToString(r.hash.Sum(nil))) }

type blobReader struct {
	file    *os.File
	id      step.Blob
	content hashingReader
}

func (r *blobReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if errors.Is(err, io.EOF) && r.content.sum() != r.id {
		err = fmt.Errorf("%s: %w", r.file.Name(), ErrDamaged)
	}
	return n, err
}

func (r *blobReader) Close() error { return r.file.Close() }
