package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

const stepStream = "STEPS"

// The queue is in memory, because the history can always refill it. That also
// spares a resume the wait for acknowledgements to time out.
var stepConfig = jetstream.StreamConfig{
	Name:      stepStream,
	Subjects:  []string{"steps.>"},
	Storage:   jetstream.MemoryStorage,
	Retention: jetstream.WorkQueuePolicy,
}

// Queue takes one invocation's steps to workers and brings their reports back.
type Queue struct {
	store *Store
	// name is new for each invocation, so that nothing left by the last is taken.
	name string
}

// Queue returns an empty queue.
func (s *Store) Queue() *Queue {
	return &Queue{store: s, name: nats.NewInbox()[len(nats.InboxPrefix):]}
}

func (q *Queue) stepSubject(w step.Worker) string { return fmt.Sprintf("steps.%s.%x", q.name, w) }
func (q *Queue) reportSubject() string            { return "reports." + q.name }

// Offer implements workflow.Queue.
func (q *Queue) Offer(ctx context.Context, s step.Step, to step.Worker) error {
	data, err := encode(ctx, q.store.blobs, s)
	if err == nil {
		err = persist(ctx, func(ctx context.Context) error {
			// Only the worker beside the engine has the user's tree.
			_, err := q.store.js.Publish(ctx, q.stepSubject(cmp.Or(to, step.Local)), data, jetstream.WithRetryAttempts(0))
			if errors.Is(err, jetstream.ErrNoStreamResponse) {
				return errors.Join(err, q.create(ctx))
			}
			return err
		})
	}
	if err != nil {
		return q.store.explain(fmt.Errorf("queue the %s step: %w", s.Kind, err))
	}
	return nil
}

func (q *Queue) create(ctx context.Context) error {
	_, err := q.store.js.CreateStream(ctx, stepConfig)
	return err
}

// Lost implements workflow.Queue.
func (q *Queue) Lost() <-chan struct{} { return q.store.reconnected }

// report is a worker's message to the engine. One field is set.
type report struct {
	Claim  *workflow.Claim  `json:"claim,omitempty"`
	Finish *workflow.Finish `json:"finish,omitempty"`
	Abort  *workflow.Abort  `json:"abort,omitempty"`
}

func (r report) command() (workflow.Command, error) {
	switch {
	case r.Claim != nil:
		return *r.Claim, nil
	case r.Finish != nil:
		return *r.Finish, nil
	case r.Abort != nil:
		return *r.Abort, nil
	}
	return nil, errors.New("the report is empty")
}

// answer is the engine's reply to a report. The zero answer accepts it.
type answer struct {
	Code    refusalCode `json:"code,omitempty"`
	Message string      `json:"message,omitempty"`
}

type refusalCode string

var refusals = map[refusalCode]error{
	"not_yours": workflow.ErrNotYours,
	"stop_now":  workflow.ErrStopNow,
	"ended":     workflow.ErrEnded,
}

func answerFor(err error) answer {
	if err == nil {
		return answer{}
	}
	for code, refusal := range refusals {
		if errors.Is(err, refusal) {
			return answer{Code: code}
		}
	}
	return answer{Code: "refused", Message: err.Error()}
}

func (a answer) err() error {
	if err := refusals[a.Code]; err != nil || a.Code == "" {
		return err
	}
	return errors.New(a.Message)
}

// Listen hands workers' reports to submit until stop is called.
func (q *Queue) Listen(ctx context.Context, submit func(context.Context, workflow.Command) error) (stop func(), err error) {
	sub, err := q.store.conn.Subscribe(q.reportSubject(), func(msg *nats.Msg) {
		var (
			r       report
			command workflow.Command
		)
		err := decode(ctx, q.store.blobs, msg.Data, &r)
		if err == nil {
			command, err = r.command()
		}
		if err == nil {
			err = submit(ctx, command)
		}
		reply, _ := json.Marshal(answerFor(err))
		// A worker that hears nothing asks again.
		_ = msg.Respond(reply)
	})
	if err != nil {
		return nil, err
	}
	return func() { _ = sub.Unsubscribe() }, nil
}

// send returns the engine's refusal, if any. It keeps trying until ctx ends,
// since a result may be one that was paid for.
func (q *Queue) send(ctx context.Context, r report) error {
	data, err := encode(context.WithoutCancel(ctx), q.store.blobs, r)
	if err != nil {
		return err
	}
	for {
		var a answer
		err := persist(ctx, func(ctx context.Context) error {
			// The last result ends the run, and so ctx, just ahead of its answer.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tryFor)
			defer cancel()
			reply, err := q.store.conn.RequestWithContext(ctx, q.reportSubject(), data)
			if err != nil {
				return err
			}
			return json.Unmarshal(reply.Data, &a)
		})
		if err == nil {
			return a.err()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}
