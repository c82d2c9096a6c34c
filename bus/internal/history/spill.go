package history

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/tenaz/tenaz/workflow/step"
)

// maxInline is the largest payload sent in a message. It leaves room for headers under the server's 1 MiB
// limit.
const maxInline = 512 << 10

// spilled is sent in place of an oversized message, and names the blob that holds it.
type spilled struct {
	Blob step.Blob `json:"$blob"`
}

// encode returns value as JSON. JSON larger than maxInline is stored in blobs, and a reference to it is
// returned.
func encode(ctx context.Context, blobs step.Blobs, value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || len(data) <= maxInline {
		return data, err
	}
	id, err := blobs.Put(ctx, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return json.Marshal(spilled{Blob: id})
}

// expand returns data as it is, or the blob's content if data is a reference made by encode.
func expand(ctx context.Context, blobs step.Blobs, data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(`{"$blob":`)) {
		return data, nil
	}
	var ref spilled
	if err := json.Unmarshal(data, &ref); err != nil {
		return nil, err
	}
	r, err := blobs.Open(ctx, ref.Blob)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}
