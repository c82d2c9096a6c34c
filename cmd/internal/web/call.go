package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// call is an agent's call that has ended.
type call struct {
	Model   string        `json:"model"`
	Worker  step.Worker   `json:"worker"`
	TookMS  int64         `json:"took"`
	CutOff  bool          `json:"cutOff"`
	Spend   spend         `json:"spend"`
	Actions []step.Action `json:"actions"`
	// Full says that Actions has reached app.KeptActions, so earlier actions may have been dropped.
	Full bool `json:"full"`
	// Trouble says why the call did not end well. Error is what the agent printed about the failure.
	Trouble string   `json:"trouble"`
	Error   string   `json:"error"`
	Outside []string `json:"outside"`
}

func callOf(ctx context.Context, record *app.Record, c report.Call) call {
	out := call{
		Model: modelName(record.Run(), c.Model), Worker: c.Worker, TookMS: c.Took.Milliseconds(), CutOff: c.CutOff,
		Spend: spent(report.Spent(c.Usage)), Actions: each(c.Actions, cleanAction), Full: len(c.Actions) >= app.KeptActions, Outside: c.Outside,
	}
	switch {
	case c.Fault != nil:
		out.Trouble = term.Clean(strings.ReplaceAll(string(c.Fault.Kind), "_", " ") + ": " + c.Fault.Message)
	case c.CutOff:
	case c.TimedOut:
		out.Trouble = "The agent ran out of time."
	case c.Blocked != "":
		out.Trouble = "The agent gave up: " + term.Clean(c.Blocked)
	case c.ExitCode != 0:
		out.Trouble = fmt.Sprintf("The agent exited with code %d.", c.ExitCode)
		out.Error = cmp.Or(cause(endOf(ctx, record, c.Stderr)), cause(c.Ending))
	}
	return out
}

// modelName returns a model's short name, or its full name marked "(fallback)" if its provider is a fallback.
func modelName(r *report.Run, model config.Role) string {
	if slices.Contains(r.Settings.Roles.Executor.Fallback, model.Provider) {
		return model.String() + " (fallback)"
	}
	return cmp.Or(model.Model, string(model.Provider))
}

func cleanAction(a step.Action) step.Action {
	return step.Action{Tool: a.Tool, Detail: term.Clean(a.Detail)}
}

// endOf returns the end of a call's stored output, with secrets masked. It is empty if the output has been pruned.
func endOf(ctx context.Context, record *app.Record, s step.Stream) string {
	var end tail
	if s.Blob == "" || record.WriteTranscript(ctx, &end, report.Transcript{Blobs: []step.Blob{s.Blob}}) != nil {
		return ""
	}
	return string(end)
}

// tail is a writer that keeps only the last few kilobytes.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 4 << 10
	all := append(*t, p...)
	*t = bytes.Clone(all[max(len(all)-kept, 0):])
	return len(p), nil
}
