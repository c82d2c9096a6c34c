package bus

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow/step"
)

const (
	transitBucket = "TENAZ_BLOBS"
	// transitTTL collects what was never picked up. Its sender still has it.
	transitTTL = time.Hour
	stallAfter = 10 * time.Second
)

// transit is the object store, through which goods and large messages pass.
// Each is read once. Whatever goes wrong with the store itself is an errAgain.
type transit struct {
	conn *nats.Conn
	// creates is set for a run, which makes the bucket whenever it is missing.
	creates bool
}

func again(err error) error {
	slog.Debug("a transfer failed", "error", err)
	return fmt.Errorf("%w: %w", errAgain, err)
}

func (t transit) bucket(ctx context.Context) (jetstream.ObjectStore, error) {
	js, err := jetstream.New(t.conn, jetstream.WithDefaultTimeout(stallAfter))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, absentAfter)
	defer cancel()
	bucket, err := js.ObjectStore(ctx, transitBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) && t.creates {
		bucket, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: transitBucket, TTL: transitTTL, Replicas: replicas(t.conn)})
	}
	if err != nil {
		return nil, again(err)
	}
	return bucket, nil
}

func replicas(conn *nats.Conn) int {
	if conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

// Put implements step.Blobs, under a name that is no hash.
func (t transit) Put(ctx context.Context, content io.Reader) (step.Blob, error) {
	bucket, err := t.bucket(ctx)
	if err != nil {
		return "", err
	}
	name, source := rand.Text(), &watched{Reader: content}
	if _, err := bucket.Put(ctx, jetstream.ObjectMeta{Name: name}, source); err != nil {
		return "", cmp.Or(source.err, again(err))
	}
	return step.Blob(name), nil
}

// Open implements step.Blobs. Closing the reader deletes the object.
func (t transit) Open(ctx context.Context, name step.Blob) (io.ReadCloser, error) {
	bucket, err := t.bucket(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	// A cluster that has just lost a node may never answer.
	unanswered := time.AfterFunc(absentAfter, cancel)
	object, err := bucket.Get(unlessStalled{ctx}, string(name))
	unanswered.Stop()
	if err != nil {
		cancel()
		return nil, again(err)
	}
	return &download{object: object, done: func() {
		cancel()
		go bucket.Delete(context.WithoutCancel(ctx), string(name)) //nolint:errcheck // it expires anyway
	}}, nil
}

// unlessStalled has a deadline that moves on with every read. The client would
// otherwise put one on the whole download, however well it is going.
type unlessStalled struct{ context.Context }

func (unlessStalled) Deadline() (time.Time, bool) { return time.Now().Add(stallAfter), true }

type download struct {
	object jetstream.ObjectResult
	done   func()
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.object.Read(p)
	if n == 0 && err == nil && len(p) > 0 {
		err = nats.ErrTimeout
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = again(err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.done()
	return d.object.Close()
}

// watched keeps its reader's error, which whoever reads it may put in other words.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// parcel is packed goods. A small one goes in the message itself, which spares
// it ten trips to the object store.
type parcel struct {
	Object step.Blob `json:"object,omitempty"`
	Inline []byte    `json:"inline,omitempty"`
}

const smallParcel = 32 << 10

func (t transit) send(ctx context.Context, from step.ArtifactStore, goods step.Artifacts) (parcel, error) {
	if goods.Empty() {
		return parcel{}, nil
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(from.Pack(ctx, w, goods)) }()
	start, err := io.ReadAll(io.LimitReader(r, smallParcel))
	if err != nil || len(start) < smallParcel {
		return parcel{Inline: start}, err
	}
	name, err := t.Put(ctx, io.MultiReader(bytes.NewReader(start), r))
	return parcel{Object: name}, err
}

func (t transit) receive(ctx context.Context, to step.ArtifactStore, goods step.Artifacts, p parcel) error {
	switch {
	case goods.Empty():
		return nil
	case p.Object == "":
		return to.Unpack(ctx, bytes.NewReader(p.Inline), goods)
	}
	object, err := t.Open(ctx, p.Object)
	if err != nil {
		return err
	}
	defer object.Close()
	source := &watched{Reader: object}
	if err = to.Unpack(ctx, source, goods); err == nil {
		return nil
	}
	// Only the end shows whether the parcel came as it was sent.
	_, _ = io.Copy(io.Discard, source)
	return cmp.Or(source.err, err)
}
