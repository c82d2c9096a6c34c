package hub

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// hubPatience bounds a wait for something that should happen.
const hubPatience = time.Minute

// site is a hub or a cluster under test.
type site struct {
	urls, dir string
	replicas  int
}

func hubSite(t *testing.T) (*Hub, site) {
	t.Helper()
	dir := t.TempDir()
	h := must(Start(dir, "127.0.0.1:0"))
	t.Cleanup(h.Close)
	return h, site{h.URL(), dir, 1}
}

func (s site) dial(t *testing.T, role Role) *Link {
	t.Helper()
	l, err := Dial(t.Context(), s.urls, role.CredsFile(s.dir), role)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

// soon repeats try until it works, as a cluster needs while it elects leaders.
func soon(t *testing.T, what string, try func(context.Context) error) {
	t.Helper()
	for deadline := time.Now().Add(hubPatience); ; time.Sleep(20 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		err := try(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: %v", what, err)
		}
	}
}

// wantDenied relies on the server reporting a violation before it answers a ping.
func wantDenied(t *testing.T, conn *nats.Conn, publish, subscribe []string) {
	t.Helper()
	check := func(action, subject string, err error) {
		t.Helper()
		if err := errors.Join(err, conn.Flush()); err != nil {
			t.Fatal(err)
		}
		if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), action+` to "`+subject+`"`) {
			t.Errorf("%s: %s to %s was not denied: %v", conn.Opts.User, action, subject, err)
		}
	}
	for _, subject := range publish {
		check("Publish", subject, conn.Publish(subject, []byte("{}")))
	}
	for _, subject := range subscribe {
		_, err := conn.SubscribeSync(subject)
		check("Subscription", subject, err)
	}
}

func wantNoViolation(t *testing.T, conns ...*nats.Conn) {
	t.Helper()
	for _, conn := range conns {
		if err := errors.Join(conn.Flush(), conn.LastError()); err != nil {
			t.Errorf("%s: %v", conn.Opts.User, err)
		}
	}
}

func TestRightsOnAHub(t *testing.T) {
	t.Parallel()
	_, s := hubSite(t)
	testRights(t, s)
}

func testRights(t *testing.T, s site) {
	t.Run("steps", func(t *testing.T) { testStepRights(t, s) })
	t.Run("presence", func(t *testing.T) { testPresenceRights(t, s) })
	t.Run("feed", func(t *testing.T) { testFeedRights(t, s) })
	t.Run("denials", func(t *testing.T) { testDenials(t, s) })
}

// elsewhere dials another node first, if there is one.
func (s site) elsewhere() site {
	if first, rest, ok := strings.Cut(s.urls, ","); ok {
		s.urls = rest + "," + first
	}
	return s
}

func testStepRights(t *testing.T, s site) {
	ctx, cancel := context.WithTimeout(t.Context(), hubPatience)
	defer cancel()
	run, worker := s.dial(t, AsRun).Work, s.elsewhere().dial(t, AsWorker).Work
	ours := must(jetstream.New(run))
	soon(t, "create the queue", func(ctx context.Context) error {
		_, err := ours.CreateStream(ctx, jetstream.StreamConfig{
			Name: "TENAZ_STEPS", Subjects: []string{"tenaz.steps.>"}, Retention: jetstream.WorkQueuePolicy, Replicas: s.replicas,
		})
		return err
	})
	const subject = "tenaz.steps.pool.any.r1.r1-1"
	must(ours.Publish(ctx, subject, []byte("step")))
	var queue jetstream.Stream
	for _, conn := range []*nats.Conn{run, worker} {
		soon(t, "see a waiting step", func(ctx context.Context) (err error) {
			if queue, err = must(jetstream.New(conn)).Stream(ctx, "TENAZ_STEPS"); err == nil {
				_, err = queue.GetLastMsgForSubject(ctx, subject)
			}
			return err
		})
	}
	pool := must(queue.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "pool-any", FilterSubject: "tenaz.steps.pool.any.>"}))
	must(0, must(pool.Next()).DoubleAck(ctx))
	must(0, must(ours.Stream(ctx, "TENAZ_STEPS")).Purge(ctx))

	must(run.Subscribe("tenaz.work.run.r1", func(m *nats.Msg) { _ = m.Respond(nil) }))
	soon(t, "call the run", func(ctx context.Context) error {
		_, err := worker.RequestWithContext(ctx, "tenaz.work.run.r1", nil)
		return err
	})
	wantNoViolation(t, run, worker)
}

func testPresenceRights(t *testing.T, s site) {
	ctx, cancel := context.WithTimeout(t.Context(), hubPatience)
	defer cancel()
	run, worker := s.dial(t, AsRun).Work, s.elsewhere().dial(t, AsWorker).Work
	var ours, theirs jetstream.KeyValue
	soon(t, "create the bucket", func(ctx context.Context) (err error) {
		ours, err = must(jetstream.New(run)).CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "TENAZ_PRESENCE", Replicas: s.replicas})
		return err
	})
	soon(t, "find the bucket", func(ctx context.Context) (err error) {
		theirs, err = must(jetstream.New(worker)).KeyValue(ctx, "TENAZ_PRESENCE")
		return err
	})
	for key, pair := range map[string][2]jetstream.KeyValue{"run.r1": {ours, theirs}, "worker.w1": {theirs, ours}} {
		watch := must(pair[1].Watch(ctx, key, jetstream.UpdatesOnly()))
		must(pair[0].Create(ctx, key, []byte("here")))
		if entry := <-watch.Updates(); entry == nil || string(entry.Value()) != "here" {
			t.Errorf("%s was not seen", key)
		}
		must(0, errors.Join(pair[0].Delete(ctx, key), watch.Stop()))
	}
	wantNoViolation(t, run, worker)
}

func testFeedRights(t *testing.T, s site) {
	ctx, cancel := context.WithTimeout(t.Context(), hubPatience)
	defer cancel()
	run, subscriber := s.dial(t, AsRun).Events, s.elsewhere().dial(t, AsSubscriber).Events
	writer := must(jetstream.New(run))
	var feed jetstream.Stream
	soon(t, "create the feed", func(ctx context.Context) (err error) {
		feed, err = writer.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "TENAZ_EVENTS", Subjects: []string{"tenaz.events.>"}, Replicas: s.replicas, AllowDirect: true})
		return err
	})
	must(writer.Publish(ctx, "tenaz.events.r1", []byte("first")))

	for _, conn := range []*nats.Conn{run, subscriber} {
		var stream jetstream.Stream
		soon(t, "get an event", func(ctx context.Context) (err error) {
			if stream, err = must(jetstream.New(conn)).Stream(ctx, "TENAZ_EVENTS"); err == nil {
				_, err = stream.GetMsg(ctx, 1)
			}
			return err
		})
		durable := must(stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: conn.Opts.User}))
		for _, consumer := range []jetstream.Consumer{must(stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})), durable} {
			m := must(consumer.Next())
			if m.Subject() != "tenaz.events.r1" || string(m.Data()) != "first" || must(m.Metadata()).Sequence.Stream != 1 {
				t.Errorf("%s read %q on %s", conn.Opts.User, m.Data(), m.Subject())
			}
			if consumer == durable {
				if err := m.DoubleAck(ctx); err != nil || must(durable.Info(ctx)).AckFloor.Stream != 1 {
					t.Errorf("%s cannot acknowledge: %v", conn.Opts.User, err)
				}
			}
		}
		if err := stream.DeleteConsumer(ctx, conn.Opts.User); err != nil {
			t.Error(err)
		}
		wantNoViolation(t, conn)
	}

	// Each of these is allowed, and asks for its answer on a subject of the feed.
	const forged = "tenaz.events.forged"
	stream := must(must(jetstream.New(subscriber)).Stream(ctx, "TENAZ_EVENTS"))
	puller := must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "puller"}))
	for subject, body := range map[string]string{
		"$JS.API.STREAM.INFO.TENAZ_EVENTS":              "",
		"$JS.API.STREAM.MSG.GET.TENAZ_EVENTS":           `{"seq":1}`,
		"$JS.API.DIRECT.GET.TENAZ_EVENTS":               `{"seq":1}`,
		"$JS.API.CONSUMER.MSG.NEXT.TENAZ_EVENTS.puller": "1",
	} {
		if err := subscriber.PublishRequest(subject, forged, []byte(body)); err != nil {
			t.Fatal(err)
		}
	}
	for _, target := range []string{forged, "$JS.API.STREAM.PURGE.TENAZ_EVENTS", "$JS.API.STREAM.DELETE.TENAZ_EVENTS"} {
		_, err := stream.CreatePushConsumer(ctx, jetstream.ConsumerConfig{DeliverSubject: target})
		if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
			t.Errorf("a consumer that delivers to %s was not refused: %v", target, err)
		}
	}
	must(puller.Info(ctx))
	worker := s.dial(t, AsWorker).Work
	if err := worker.PublishRequest("$JS.API.STREAM.INFO.TENAZ_STEPS", forged, nil); err != nil {
		t.Fatal(err)
	}
	must(worker.Request("$JS.API.STREAM.INFO.TENAZ_STEPS", nil, hubPatience))
	wantNoViolation(t, subscriber, worker)
	must(writer.Publish(ctx, "tenaz.events.r1", []byte("second")))
	if state := must(feed.Info(ctx)).State; state.Msgs != 2 || state.LastSeq != 2 {
		t.Errorf("the feed holds %d messages up to %d, but the run wrote 2", state.Msgs, state.LastSeq)
	}
}

func testDenials(t *testing.T, s site) {
	feed := []string{"tenaz.events.r1", "$JS.API.STREAM.CREATE.OTHER"}
	for _, verb := range []string{"CREATE", "UPDATE", "PURGE", "DELETE", "MSG.DELETE", "RESTORE"} {
		feed = append(feed, "$JS.API.STREAM."+verb+".TENAZ_EVENTS")
	}
	both := append([]string{"tenaz.steps.pool.any.r1.r1-1", "$KV.TENAZ_PRESENCE.run.r1", "_INBOX.other", "_RUN.other"}, feed...)
	for _, stream := range []string{"TENAZ_STEPS", "KV_TENAZ_PRESENCE"} {
		for _, verb := range []string{"CREATE", "UPDATE", "PURGE", "DELETE", "MSG.DELETE"} {
			both = append(both, "$JS.API.STREAM."+verb+"."+stream)
		}
	}
	wantDenied(t, s.dial(t, AsRun).Work,
		[]string{"$KV.TENAZ_PRESENCE.worker.w1", "$JS.API.STREAM.DELETE.TENAZ_STEPS", "$JS.API.CONSUMER.MSG.NEXT.TENAZ_STEPS.pool-any"},
		[]string{"_INBOX.>", ">"})
	wantDenied(t, s.dial(t, AsWorker).Work,
		append([]string{"$JS.API.STREAM.MSG.GET.TENAZ_EVENTS", "$JS.API.CONSUMER.DELETE.TENAZ_STEPS.pool-any"}, both...),
		[]string{"tenaz.work.run.>", "tenaz.work.run.r1", "tenaz.steps.>", "tenaz.events.>", "_RUN.>", ">"})
	wantDenied(t, s.dial(t, AsSubscriber).Events,
		append([]string{"tenaz.work.run.r1", "$KV.TENAZ_PRESENCE.worker.w1", "$JS.API.STREAM.INFO.TENAZ_STEPS"}, both...),
		[]string{"tenaz.steps.>", "tenaz.work.run.>", "_RUN.>", ">"})
}
