package term

import (
	"bytes"
	"strings"
	"sync"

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

	// current is the task whose header was printed last, and attempt that of its last agent call.
	current plan.TaskID
	attempt int
	raw     map[plan.TaskID][]byte
	// workers is where each task was last said to be.
	workers map[plan.TaskID]step.Worker

	// showing is held while one step's lines are printed.
	showing sync.Mutex
	// together says that tasks run at once, so that each line has to name its own.
	together bool
}

// about has the lines up to the call of done name a task, where they need to.
func (p *Progress) about(task plan.TaskID) (done func()) {
	p.showing.Lock()
	if p.together && task != "" {
		p.setLabel(p.paint(dim, "%s │", task))
	}
	return func() {
		p.setLabel("")
		p.showing.Unlock()
	}
}

// Doing implements step.Progress.
func (p *Progress) Doing(h step.Header, what string) {
	defer p.about(h.TaskID)()
	if !p.together || h.TaskID == "" {
		p.busy(what)
	}
}

// Waiting says what keeps a step from beginning.
func (p *Progress) Waiting(task plan.TaskID, forWhat string) {
	defer p.about(task)()
	p.say(yellow, "  waiting for %s", forWhat)
}

// WantsOutput reports whether Output shows anything.
func (p *Progress) WantsOutput() bool { return p.Agent == AgentRaw }

// Acted implements step.Progress.
func (p *Progress) Acted(h step.Header, a step.Action) {
	defer p.about(h.TaskID)()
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
func (p *Progress) Output(h step.Header, chunk []byte) {
	if p.Agent == AgentRaw {
		defer p.about(h.TaskID)()
		p.output(h.TaskID, chunk)
	}
}

func (p *Progress) output(task plan.TaskID, chunk []byte) {
	raw := p.raw[task]
	raw = append(raw, chunk...)
	end := bytes.LastIndexByte(raw, '\n') + 1
	if len(raw) > 1<<20 {
		end = len(raw)
	}
	for l := range strings.Lines(Clean(string(raw[:end]))) {
		p.print(strings.TrimSuffix(l, "\n"))
	}
	if p.raw == nil {
		p.raw = map[plan.TaskID][]byte{}
	}
	p.raw[task] = raw[:copy(raw, raw[end:])]
}

// Checked implements step.Progress.
func (p *Progress) Checked(h step.Header, c step.Check) {
	defer p.about(h.TaskID)()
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
