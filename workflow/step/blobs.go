package step

import (
	"context"
	"io"
)

// Blob is the SHA-256, in hex, of content too large for a message.
type Blob string

// Blobs stores content by its hash.
type Blobs interface {
	// Put returns once the content is safe on disk.
	Put(ctx context.Context, content io.Reader) (Blob, error)
	// Open's reader ends with an error, not io.EOF, if the content was damaged.
	Open(ctx context.Context, id Blob) (io.ReadCloser, error)
}

// Stream is stored text, such as a transcript. Bytes is its full length, even if the blob was
// truncated.
type Stream struct {
	Blob  Blob  `json:"blob"`
	Bytes int64 `json:"bytes"`
}
