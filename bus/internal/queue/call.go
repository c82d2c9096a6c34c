package queue

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
)

// A call is a request to a run and its reply, each of any size. The caller sends and fetches one chunk at a time,
// sized to take a fraction of a second. That keeps a slow link from filling up and delaying pings and heartbeats,
// and lets a call go on where it stopped after a reconnection.
//
// JetStream's object store would not do. It sends as fast as it can write, which starves a slow link's
// pings, and it starts the object again after each reconnection.
const (
	smallestChunk = 8 << 10
	firstChunk    = 32 << 10
	largestChunk  = 512 << 10
	// keepIdleCall is how long a run remembers a call whose caller has gone quiet.
	keepIdleCall = 5 * time.Minute
	frameHeader  = "Tenaz-Frame"
)

// ErrNoAnswer means that the run was not reached, or has lost the call. Making the call again is safe.
var ErrNoAnswer = errors.New("the run does not answer")

// knownErrors are the errors that a caller can match with errors.Is. They are sent as text, and frame.err turns
// that text back into the same values.
var knownErrors = []error{ErrNoAnswer, workflow.ErrNotYours}

func runSubject(run string) string { return "tenaz.work.run." + run }

// frame is the header of one message of a call. The message's body is the chunk.
type frame struct {
	Call string `json:"call,omitempty"`
	// Sent is how many bytes of the request came before this message. Received is the same for the reply.
	Sent     int `json:"sent,omitempty"`
	Received int `json:"received,omitempty"`
	// Size is the largest chunk of the reply, in bytes, that the caller wants in answer to this message.
	Size int `json:"size,omitempty"`
	// End marks the last chunk of the request or the reply. If the call failed, the reply's last chunk has Error
	// set.
	End   bool   `json:"end,omitempty"`
	Error string `json:"error,omitempty"`
}

func (f frame) message(subject string, chunk []byte) *nats.Msg {
	header, _ := json.Marshal(f)
	return &nats.Msg{Subject: subject, Header: nats.Header{frameHeader: {string(header)}}, Data: chunk}
}

func frameOf(msg *nats.Msg) (f frame, err error) {
	err = json.Unmarshal([]byte(msg.Header.Get(frameHeader)), &f)
	return f, err
}

func (f frame) err() error {
	for _, known := range knownErrors {
		if f.Error == known.Error() {
			return known
		}
	}
	if f.Error != "" {
		return errors.New(f.Error)
	}
	return io.EOF
}

// call is the caller's side. Write the request to it, and then read the reply.
type call struct {
	ctx     context.Context
	conn    *nats.Conn
	subject string
	// patient makes the call keep trying while the run cannot be reached. Without it, a chunk is sent again only
	// after a timeout.
	patient bool

	next           frame
	unsent, unread []byte
	// err ends the call. It is io.EOF after a whole reply.
	err error
}

func (s Server) call(ctx context.Context, run string, patient bool) *call {
	return &call{ctx: ctx, conn: s.conn, subject: runSubject(run), patient: patient, next: frame{Call: rand.Text(), Size: firstChunk}}
}

func (c *call) Write(p []byte) (int, error) {
	c.unsent = append(c.unsent, p...)
	for len(c.unsent) > c.next.Size && c.err == nil {
		c.exchange()
	}
	return len(p), c.err
}

func (c *call) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		if c.err != nil {
			return 0, c.err
		}
		c.exchange()
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// exchange sends one chunk, and takes in the answer.
func (c *call) exchange() {
	chunk := c.unsent[:min(len(c.unsent), c.next.Size)]
	c.next.End = len(chunk) == len(c.unsent)
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	began := time.Now()
	var answer frame
	msg, err := c.conn.RequestMsgWithContext(ctx, c.next.message(c.subject, chunk))
	if err == nil {
		answer, err = frameOf(msg)
	}
	if err != nil {
		c.next.Size = smallestChunk
		if late := errors.Is(err, context.DeadlineExceeded); (!late && !c.patient) || !sleep(c.ctx, retryAfter) {
			c.err = ErrNoAnswer
		}
		return
	}
	c.unsent, c.unread = c.unsent[len(chunk):], msg.Data
	c.next.Sent += len(chunk)
	c.next.Received += len(msg.Data)
	switch took := time.Since(began); {
	case answer.End:
		c.err = answer.err()
	case took < heartbeat/5:
		c.next.Size = min(c.next.Size*2, largestChunk)
	case took > heartbeat:
		c.next.Size = max(c.next.Size/2, smallestChunk)
	}
}

// responder is the run's side of all calls on one server.
type responder struct {
	// handle must read all of a request before it writes a reply.
	handle func(request io.Reader, reply io.Writer) error

	mu      sync.Mutex
	calls   map[string]*openCall
	closed  bool
	running sync.WaitGroup
}

// openCall connects a call's chunks to the pipes of a running handler.
type openCall struct {
	request *io.PipeWriter
	reply   *io.PipeReader
	opened  time.Time
	idle    *time.Timer

	mu sync.Mutex
	// received counts the bytes of the request. unconfirmed holds the reply from offset confirmed on,
	// in case a chunk has to be sent again.
	received, confirmed int
	unconfirmed         bytes.Buffer
}

// respond answers one message without blocking.
func (r *responder) respond(msg *nats.Msg) {
	f, err := frameOf(msg)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || r.closed {
		return
	}
	c := r.calls[f.Call]
	switch {
	case c != nil:
		c.idle.Reset(keepIdleCall)
	case f.Sent+f.Received > 0:
		_ = msg.RespondMsg(frame{End: true, Error: ErrNoAnswer.Error()}.message("", nil))
		return
	default:
		c = r.open(f.Call)
	}
	r.running.Go(func() {
		answer, chunk := c.exchange(f, msg.Data)
		if answer.End && f.Sent+f.Received == 0 && time.Since(c.opened) < heartbeat {
			r.forget(f.Call) // a quick call of one chunk is cheap to make again
		}
		_ = msg.RespondMsg(answer.message("", chunk))
	})
}

func (r *responder) open(id string) *openCall {
	requestOut, requestIn := io.Pipe()
	replyOut, replyIn := io.Pipe()
	r.calls[id] = &openCall{request: requestIn, reply: replyOut, opened: time.Now(), idle: time.AfterFunc(keepIdleCall, func() { r.forget(id) })}
	r.running.Go(func() {
		err := r.handle(requestOut, replyIn)
		requestOut.Close()
		replyIn.CloseWithError(err)
	})
	return r.calls[id]
}

func (r *responder) forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.calls[id]; c != nil {
		c.abandon()
		delete(r.calls, id)
	}
}

// close abandons the calls under way, and waits for their handlers.
func (r *responder) close() {
	r.mu.Lock()
	r.closed = true
	for _, c := range r.calls {
		c.abandon()
	}
	r.mu.Unlock()
	r.running.Wait()
}

func (c *openCall) abandon() {
	c.idle.Stop()
	c.request.CloseWithError(ErrNoAnswer)
	c.reply.Close()
}

// exchange passes a chunk of the request to the handler, and returns the next chunk of the reply.
func (c *openCall) exchange(f frame, chunk []byte) (frame, []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.Sent < 0 || f.Sent > c.received || f.Received < c.confirmed || f.Size <= 0 {
		return frame{End: true, Error: ErrNoAnswer.Error()}, nil
	}
	var err error
	if repeated := c.received - f.Sent; repeated < len(chunk) {
		_, err = c.request.Write(chunk[repeated:]) // this fails only if the handler has ended
		c.received = f.Sent + len(chunk)
	}
	if err == nil && !f.End {
		return frame{}, nil
	}
	c.request.Close()

	size := min(f.Size, largestChunk)
	c.unconfirmed.Next(f.Received - c.confirmed)
	c.confirmed = f.Received
	_, err = io.CopyN(&c.unconfirmed, c.reply, int64(max(size-c.unconfirmed.Len(), 0)))
	answer := frame{End: err != nil}
	switch {
	case errors.Is(err, io.ErrClosedPipe):
		answer.Error = ErrNoAnswer.Error()
	case err != nil && err != io.EOF: //nolint:errorlint // a handler's error may wrap io.EOF
		answer.Error = err.Error()
	}
	return answer, bytes.Clone(c.unconfirmed.Bytes()[:min(size, c.unconfirmed.Len())])
}
