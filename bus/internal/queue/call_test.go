package queue

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func embedded(t *testing.T) Server {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return NewServer(s.Conn, true)
}

// serve answers calls to the run "r". filter sees each message first, and may change it.
func serve(t *testing.T, s Server, filter func(*nats.Msg), handle func(io.Reader, io.Writer) error) {
	t.Helper()
	r := &responder{calls: map[string]*openCall{}, handle: handle}
	t.Cleanup(r.close)
	if _, err := s.conn.Subscribe(runSubject("r"), func(msg *nats.Msg) { filter(msg); r.respond(msg) }); err != nil {
		t.Fatal(err)
	}
}

func TestACallGoesOnWhereAnAnswerWasLost(t *testing.T) {
	s := embedded(t)
	content := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	var messages, sent, handled int
	serve(t, s, func(msg *nats.Msg) {
		messages, sent = messages+1, sent+len(msg.Data)
		if messages == 3 || messages == 18 { // one of the request, and one of the reply
			_ = msg.Respond([]byte("garbled"))
			msg.Reply = "nowhere"
		}
	}, func(in io.Reader, out io.Writer) error {
		handled++
		got, err := io.ReadAll(in)
		if err == nil {
			_, err = out.Write(got)
		}
		return err
	})
	c := s.call(t.Context(), "r", true)
	_, _ = c.Write(content)
	if echo, err := io.ReadAll(c); err != nil || !bytes.Equal(echo, content) {
		t.Errorf("%d of %d bytes came back: %v", len(echo), len(content), err)
	}
	if handled != 1 || messages < 18 || sent > len(content)+largestChunk {
		t.Errorf("it was handled %d times, after %d bytes in %d messages", handled, sent, messages)
	}
}

func TestARefusalEndsAnUploadAtOnce(t *testing.T) {
	s, messages := embedded(t), 0
	serve(t, s, func(*nats.Msg) { messages++ }, func(io.Reader, io.Writer) error { return workflow.ErrNotYours })
	if _, err := s.call(t.Context(), "r", true).Write(make([]byte, 3<<20)); !errors.Is(err, workflow.ErrNotYours) || messages != 1 {
		t.Errorf("%v after %d messages", err, messages)
	}
}

func TestAWorkerIsToldOfARunOfAnotherVersion(t *testing.T) {
	s := embedded(t)
	bucket, err := s.Prepare(t.Context())
	if err == nil {
		_, err = bucket.PutString(t.Context(), runKeys+"r", `{"run": "r", "version": "9.9", "pools": [{}]}`)
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var warning error
	_ = Work(ctx, s, Worker{Name: "w", Jobs: 1, Warn: func(err error) { warning = err; stop() }})
	if !strings.Contains(warning.Error(), "another version of Tenaz") {
		t.Error(warning)
	}
}

func TestAForgedInvitationStartsNothing(t *testing.T) {
	s := embedded(t)
	if _, err := s.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	own := routeTo("w")
	for id, body := range map[step.ID]string{"r-1": "junk", "r-2": `{"step": "other.>-1"}`} {
		if _, err := s.js.Publish(ctx, own.subject(id), []byte(body)); err != nil {
			t.Fatal(err)
		}
	}
	s.publish(own, Invitation{Step: "r-3"})
	var asked []string
	var asking sync.Mutex
	_, _ = s.conn.Subscribe(runSubject(">"), func(msg *nats.Msg) {
		asking.Lock()
		defer asking.Unlock()
		asked = append(asked, string(msg.Data))
		stop()
	})
	_ = Work(ctx, s, Worker{Name: "w", Jobs: 1})
	asking.Lock()
	defer asking.Unlock()
	if len(asked) != 1 || !strings.Contains(asked[0], `"r-3"`) {
		t.Errorf("the worker asked for %q", asked)
	}
}

func TestASlowReplyIsNotMadeAgain(t *testing.T) {
	s, resent := embedded(t), make(chan struct{})
	var messages, handled int
	serve(t, s, func(msg *nats.Msg) {
		if messages++; messages == 1 {
			// The caller hears nothing of the first answer, and asks again only once that has been sent.
			caller := msg.Reply
			msg.Reply = "lost"
			_, _ = s.conn.Subscribe("lost", func(*nats.Msg) { _ = s.conn.Publish(caller, []byte("garbled")); close(resent) })
		}
	}, func(in io.Reader, out io.Writer) error {
		handled++
		_, _ = io.ReadAll(in)
		sleep(t.Context(), heartbeat)
		_, err := io.WriteString(out, `{"next": "r-1"}`)
		return err
	})
	r, err := s.call(t.Context(), "r", true).ask(request{})
	if <-resent; err != nil || r.Next != "r-1" || handled != 1 {
		t.Errorf("got %q, %v after %d tries", r.Next, err, handled)
	}
}
