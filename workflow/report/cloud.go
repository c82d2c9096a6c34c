package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// CloudEvent is a line of progress.log as CloudEvents 1.0 has it. A run's
// events are numbered by their lines, so an old kind of event may never gain a fact.
type CloudEvent struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Subject     plan.TaskID     `json:"subject,omitempty"`
	Time        time.Time       `json:"time"`
	Sequence    int             `json:"sequence"`
	ContentType string          `json:"datacontenttype"`
	Data        json.RawMessage `json:"data"`
}

// Topic names a PRD in a subject or a source: its slug, with every character
// but a letter, digit or hyphen as an underscore.
func Topic(prdPath string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, plan.Slug(prdPath))
}

// NewCloudEvent wraps a run's line of progress.log, which counts from 1.
func NewCloudEvent(run workflow.RunID, prdPath string, sequence int, line []byte) (CloudEvent, error) {
	var head struct {
		Event string `json:"event"`
		lineHeader
	}
	err := json.Unmarshal(line, &head)
	return CloudEvent{
		SpecVersion: "1.0", ID: fmt.Sprintf("%s-%d", run, sequence), Source: fmt.Sprintf("/tenaz/%s/%s", Topic(prdPath), run),
		Type: "tenaz." + head.Event, Subject: head.Task, Time: head.At, Sequence: sequence, ContentType: "application/json", Data: line,
	}, err
}

// Finishes reports whether the event leaves its run with nothing to carry on
// with, given whether the one before did. A sign-off starts nothing.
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
