package views

import (
	"regexp"

	"github.com/tenaz/tenaz/workflow/report"
)

// Outgoing is a run's events as they may leave the machine.
type Outgoing struct{ views *Views }

// Outgoing returns the events with nothing in them that a provider printed.
func (v *Views) Outgoing() Outgoing { return Outgoing{v} }

// printed matches the values of the keys that hold such text. Inside a JSON
// string a quote is escaped, so only a real key can match.
var printed = regexp.MustCompile(`([{,]"(?:message|discarded)":)"(?:\\.|[^"\\])*"`)

// Event returns the one with the sequence number, if it has happened.
func (o Outgoing) Event(sequence int) (report.CloudEvent, bool) {
	event, ok := o.views.Event(sequence)
	event.Data = printed.ReplaceAll(event.Data, []byte(`$1"[withheld]"`))
	return event, ok
}
