package term

import (
	"bytes"
	"strings"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// AgentDetail says how much of an agent's work is shown.
type AgentDetail int

// The levels of AgentDetail.
const (
	AgentSteps AgentDetail = iota
	AgentQuiet
	AgentRaw
)

// Progress shows a run as it goes.
type Progress struct {
	*Screen
	Agent AgentDetail

	// current is the task whose header was printed last, and attempt its attempt's.
	current plan.TaskID
	attempt int
	raw     []byte
}

// Doing implements step.Progress.
func (p *Progress) Doing(_ step.Header, what string) { p.busy(what) }

// Acted implements step.Progress.
func (p *Progress) Acted(h step.Header, a step.Action) {
	switch {
	case p.Agent != AgentSteps || h.Kind != step.Agent:
	case a.Tool == "":
		p.printCut(p.paint(dim, "    · %s", a.Detail))
	default:
		p.printCut(p.paint(dim, "    · "), p.paint(cyan, "%s", a.Tool), p.paint(dim, " %s", a.Detail))
	}
}

// Output implements step.Progress. It prints whole lines, so that no escape
// sequence gets past in two pieces.
func (p *Progress) Output(_ step.Header, chunk []byte) {
	if p.Agent != AgentRaw {
		return
	}
	p.raw = append(p.raw, chunk...)
	end := bytes.LastIndexByte(p.raw, '\n') + 1
	if len(p.raw) > 1<<20 {
		end = len(p.raw)
	}
	if end > 0 {
		p.write(p.out, Clean(string(p.raw[:end])))
		p.raw = p.raw[:copy(p.raw, p.raw[end:])]
	}
}

// Checked implements step.Progress.
func (p *Progress) Checked(h step.Header, c step.Check) {
	took := p.paint(dim, " (%s)", report.Elapsed(c.Duration))
	if c.Reason == plan.NotRun {
		took = p.paint(yellow, " (NOT RUN)")
	}
	switch {
	case c.Passed:
		p.print(p.paint(green, "    ✓ "), p.paint(normal, "%s", c.Hint), took)
	case h.Kind == step.Preflight && h.ID != "":
		p.print(p.paint(dim, "    ✗ %s", c.Hint), took)
	default:
		p.print(p.paint(red, "    ✗ "), p.paint(normal, "%s", c.Hint), took)
		p.why(c)
	}
	if c.RedirectedTo != "" {
		p.say(yellow, "      warning: redirect followed: %s -> %s", strings.Fields(c.Hint + " - -")[2], c.RedirectedTo)
	}
}

// tailLines is how much of a red check's output is shown.
const tailLines = 8

func (s *Screen) why(c step.Check) {
	s.say(red, "      %s: %s", c.Reason, c.Message)
	for _, out := range []step.Output{c.Stdout, c.Stderr} {
		if text := strings.TrimRight(Clean(out.Text), " \n"); text != "" {
			lines := strings.Split(text, "\n")
			for _, l := range lines[max(0, len(lines)-tailLines):] {
				s.printCut(s.paint(dim, "      │ %s", l))
			}
		}
	}
}

// Silent is a Progress that shows nothing.
type Silent struct{}

// Doing implements step.Progress.
func (Silent) Doing(step.Header, string) {}

// Acted implements step.Progress.
func (Silent) Acted(step.Header, step.Action) {}

// Output implements step.Progress.
func (Silent) Output(step.Header, []byte) {}

// Checked implements step.Progress.
func (Silent) Checked(step.Header, step.Check) {}

// Happened ignores an event.
func (Silent) Happened(workflow.Event, *report.Run) {}
