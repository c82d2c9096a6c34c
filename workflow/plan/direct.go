package plan

import (
	"slices"

	"github.com/tenaz/tenaz/workflow/plan/allow"
)

// Direct prepares a shell hint to run without a shell. It sets Words if the command is on the
// allowlist, and Refusal if not. Any other hint is returned as it is.
func (h Hint) Direct() Hint {
	if h.Kind != Shell || h.Words != nil || h.Refusal != "" {
		return h
	}
	words, err := allow.Words(h.Command)
	if err != nil {
		h.Refusal = err.Error()
		return h
	}
	h.Words, h.Command = words, allow.Line(words)
	return h
}

// Direct returns a copy of the task with Hint.Direct applied to every hint.
func (t Task) Direct() Task {
	t.Criteria = slices.Clone(t.Criteria)
	for i, c := range t.Criteria {
		t.Criteria[i].Hints = slices.Clone(c.Hints)
		for j, h := range c.Hints {
			t.Criteria[i].Hints[j] = h.Direct()
		}
	}
	return t
}
