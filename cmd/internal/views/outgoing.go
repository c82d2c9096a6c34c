package views

import (
	"regexp"

	"github.com/tenaz/tenaz/workflow/report"
)

// Outgoing gives a run's events in the form that is safe to send to a hub.
type Outgoing struct{ views *Views }

// Outgoing returns the run's events, with any text that a provider printed withheld.
func (v *Views) Outgoing() Outgoing { return Outgoing{v} }

// providerText matches the JSON keys whose values a provider printed, with those values. It cannot
// match inside a string, where quotes are escaped.
var providerText = regexp.MustCompile(`([{,]"(?:message|discarded)":)"(?:\\.|[^"\\])*"`)

// Event returns the event with the given sequence number, or false if there is none yet.
func (o Outgoing) Event(sequence int) (report.CloudEvent, bool) {
	event, ok := o.views.Event(sequence)
	event.Data = providerText.ReplaceAll(event.Data, []byte(`$1"[withheld]"`))
	return event, ok
}
