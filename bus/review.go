package bus

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/workflow"
)

// reviewSubject returns the subject for a person's reviews. It is used only on the local server, never on a
// hub.
func reviewSubject(run string) string { return "tenaz.review." + run }

// ErrNotListening means that no running engine answered a Review call.
var ErrNotListening = errors.New("the run does not answer")

// Review sends a person's review to a live run. If the run refuses it, the error is a *workflow.UsageError.
func (s *Store) Review(ctx context.Context, run workflow.RunID, review workflow.Review) error {
	data, err := json.Marshal(review)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askFor)
	defer cancel()
	var got reply
	answer, err := s.conn.RequestWithContext(ctx, reviewSubject(string(run)), data)
	if err != nil || json.Unmarshal(answer.Data, &got) != nil || errors.Is(got.err(), errAgain) {
		return ErrNotListening
	}
	if got.Code != "" {
		return &workflow.UsageError{Message: got.Message}
	}
	return nil
}

func (q *Queue) takeReview(msg *nats.Msg) {
	var review workflow.Review
	err := json.Unmarshal(msg.Data, &review)
	if err == nil {
		if err = q.submit(q.ctx, review); err != nil && q.ctx.Err() != nil {
			err = errAgain
		}
	}
	data, _ := json.Marshal(reply{}.refusing(err))
	_ = msg.Respond(data)
}
