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
	// transitTTL is when an object that nobody downloaded expires. The sender still has its own copy.
	transitTTL = time.Hour
	stallAfter = 10 * time.Second
)

// transit passes trees, blobs and large messages between a run and its workers through a NATS object store.
// Each object is read once. Failures of the object store wrap errAgain.
type transit struct {
	conn *nats.Conn
	// creates says to create the bucket if it is missing. Only a run does that, never a worker.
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

// Put implements step.Blobs, but names the object at random rather than by its content's hash.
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

// unlessStalled is a context whose deadline is always stallAfter from now, so only a stalled read times out.
// The NATS client would otherwise put one deadline on the whole download.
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

// watched remembers its Reader's error, which the code that reads from it may wrap or replace.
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

// parcel is an archive of trees and blobs, held in the object store or, if small, in the message itself to
// save round trips.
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
	// Read to the end, where the digest is checked, to tell a corrupt transfer from a bad archive.
	_, _ = io.Copy(io.Discard, source)
	return cmp.Or(source.err, err)
}
