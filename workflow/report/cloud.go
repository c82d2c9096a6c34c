package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// CloudEvent is a line of progress.log in the CloudEvents 1.0 format. Events are numbered by their
// line, so an existing kind of history event must never gain a log line: that would renumber old runs.
type CloudEvent struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Subject     plan.TaskID     `json:"subject,omitempty"`
	Time        time.Time       `json:"time"`
	Sequence    Sequence        `json:"sequence"`
	ContentType string          `json:"datacontenttype"`
	Data        json.RawMessage `json:"data"`
}

// Sequence numbers a run's events from 1. CloudEvents wants a string that sorts in order, so in JSON
// it is padded with zeros.
type Sequence int

// MarshalText implements encoding.TextMarshaler.
func (s Sequence) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%010d", s), nil }

// UnmarshalJSON also reads a bare number, which events that a hub has stored may hold.
func (s *Sequence) UnmarshalJSON(data []byte) error {
	n, err := strconv.Atoi(strings.Trim(string(data), `"`))
	*s = Sequence(n)
	return err
}

var unsafeInTopic = regexp.MustCompile(`[^A-Za-z0-9-]`)

// Topic returns a name for a PRD that is safe in a NATS subject and in a CloudEvent's source. It is
// the PRD's slug, with an underscore for every character but a letter, digit or hyphen.
func Topic(prdPath string) string { return unsafeInTopic.ReplaceAllString(plan.Slug(prdPath), "_") }

// NewCloudEvent wraps a line of progress.log. sequence is its line number, from 1.
func NewCloudEvent(run workflow.RunID, prdPath string, sequence int, line []byte) (CloudEvent, error) {
	var head struct {
		Event string `json:"event"`
		lineHeader
	}
	err := json.Unmarshal(line, &head)
	return CloudEvent{
		SpecVersion: "1.0", ID: fmt.Sprintf("%s-%d", run, sequence), Source: fmt.Sprintf("/tenaz/%s/%s", Topic(prdPath), run),
		Type: "tenaz." + head.Event, Subject: head.Task, Time: head.At, Sequence: Sequence(sequence), ContentType: "application/json", Data: line,
	}, err
}

// Finishes reports whether the run is finished after this event. before says whether it already was.
func (e CloudEvent) Finishes(before bool) bool {
	var end runComplete
	switch e.Type {
	case "tenaz." + runStart{}.event():
		return false
	case "tenaz." + end.event():
		return json.Unmarshal(e.Data, &end) == nil && end.Outcome.Final()
	}
	return before
}
