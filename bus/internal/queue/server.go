// Package queue takes a run's steps to workers through a JetStream work queue.
//
// A run's Dispatcher publishes an invitation for each open step. A worker pulls one, claims the step
// from the run, and hands in the result. Only the run's history says who has a step, so an invitation
// may be lost, repeated or forged without harm, and the server keeps everything in memory.
package queue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/bus/internal/hub"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	streamName    = "TENAZ_STEPS"
	subjectPrefix = "tenaz.steps."
	bucketName    = "TENAZ_PRESENCE"

	// heartbeat is how often a run or a worker says that it is there, and a remote worker renews a claim.
	heartbeat = time.Second
	// absentAfter is how long a run or a worker may be silent before it counts as absent.
	absentAfter    = 5 * time.Second
	requestTimeout = 5 * time.Second
	retryAfter     = 250 * time.Millisecond
	// pullFor is how long one pull waits for a message. It also bounds the delay when a reconnection loses a pull.
	pullFor = 2 * time.Second

	// protocol goes up with each change to what runs and workers send each other.
	protocol = 2
)

// version must be the same in a run and its workers.
var version = fmt.Sprintf("%d.%d", workflow.FormatVersion, protocol)

// Server is a connection to a server that holds a queue: a checkout's embedded one, or a hub.
type Server struct {
	conn *nats.Conn
	js   jetstream.JetStream
	// creates says that this client has the right to create the stream and the bucket.
	creates bool
}

// NewServer wraps a connection. creates says that it may create the queue, which a worker on a hub may not.
func NewServer(conn *nats.Conn, creates bool) Server {
	js, _ := jetstream.New(conn) // it fails only for a bad option
	return Server{conn, js, creates}
}

// CheckRights returns an error if a hub refuses access to the queue. Without this check, a refusal
// would look like a time-out.
func (s Server) CheckRights() error {
	_ = s.conn.Publish("$JS.API.STREAM.INFO."+streamName, nil)
	_ = s.conn.FlushTimeout(requestTimeout) // a server reports a violation before it answers the ping
	if errors.Is(s.conn.LastError(), nats.ErrPermissionViolation) {
		return errors.New("the hub is of another version of Tenaz; upgrade `tenaz serve`, or give the cluster this version's deploy/accounts.conf")
	}
	return nil
}

// Prepare returns the presence bucket. If this client may, it first creates what is missing.
func (s Server) Prepare(ctx context.Context) (jetstream.KeyValue, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !s.creates {
		return s.js.KeyValue(ctx, bucketName)
	}
	_, err := s.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = s.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{subjectPrefix + ">"}, Replicas: hub.Replicas(s.conn),
			Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy,
			// A repeated invitation is dropped, so the first keeps its place in the queue.
			MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
			// This clears away the invitations of a run that was killed.
			MaxAge: time.Hour,
		})
	}
	if err != nil {
		return nil, err
	}
	bucket, err := s.js.KeyValue(ctx, bucketName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: bucketName, TTL: absentAfter, Storage: jetstream.MemoryStorage, Replicas: hub.Replicas(s.conn),
		})
	}
	return bucket, err
}

// route is the part of a subject that says who may pull a step: "to.WORKER" or "pool.NEEDS". Each
// route has one durable consumer, which all runs share.
type route string

var notInToken = regexp.MustCompile(`[^A-Za-z0-9-]`)

// token returns a name in a form that is safe in a subject and in a key.
func token(name step.Worker) string { return notInToken.ReplaceAllString(string(name), "_") }

func routeTo(w step.Worker) route { return route("to." + token(w)) }

func localRoute(run workflow.RunID) route { return routeTo(step.Local + "-" + step.Worker(run)) }

func (r route) consumerName() string { return strings.Replace(string(r), ".", "-", 1) }

func (r route) subject(id step.ID) string {
	return subjectPrefix + string(r) + "." + id.Run() + "." + string(id)
}

// needs says which workers may pull from a pool.
type needs struct {
	Labels  []string `json:"labels,omitempty"`
	Program string   `json:"program,omitempty"`
	// Except are the workers that have given the step back.
	Except []step.Worker `json:"except,omitempty"`
	// Urgent means that even a worker with no free job slot pulls from the pool.
	Urgent bool `json:"urgent,omitempty"`
}

func (n needs) route() route {
	data, _ := json.Marshal(n)
	return route(fmt.Sprintf("pool.%.8x", sha256.Sum256(append(data, version...))))
}

// Invitation is the message that says that a step is waiting for a worker.
type Invitation struct {
	Step      step.ID     `json:"step"`
	Task      plan.TaskID `json:"task,omitempty"`
	Kind      step.Kind   `json:"kind"`
	Workspace int         `json:"workspace,omitempty"`
	// Worker is set if the step waits for that one worker.
	Worker step.Worker `json:"worker,omitempty"`
	needs
}

// publish does not wait for the server, since the run repeats an invitation until it is taken up.
func (s Server) publish(r route, i Invitation) {
	data, _ := json.Marshal(i)
	_ = s.conn.Publish(r.subject(i.Step), data)
}

// purge removes invitations. One that stays is harmless, so errors are ignored.
func (s Server) purge(ctx context.Context, subject string) {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	if stream, err := s.js.Stream(ctx, streamName); err == nil {
		_ = stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	}
}

// consumer returns a route's consumer, creating it if need be. The server deletes it after a minute without a
// pull.
func (s Server) consumer(ctx context.Context, r route) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.js.CreateConsumer(ctx, streamName, jetstream.ConsumerConfig{
		Durable: r.consumerName(), FilterSubject: subjectPrefix + string(r) + ".>",
		AckWait: 2 * heartbeat, InactiveThreshold: time.Minute, MemoryStorage: true,
	})
}

// deleteConsumer ignores errors, since the server deletes an idle consumer by itself.
func (s Server) deleteConsumer(r route) {
	ctx, cancel := context.WithTimeout(context.Background(), heartbeat)
	defer cancel()
	_ = s.js.DeleteConsumer(ctx, streamName, r.consumerName())
}

// sleep waits, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// signal wakes whoever reads a channel of capacity one, without waiting for them.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
