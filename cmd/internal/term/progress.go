package term

import (
	"bytes"
	"cmp"
	"io"
	"slices"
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

	// current is the task whose header was printed last. attempt is the number of its latest attempt.
	current plan.TaskID
	attempt int
	raw     map[plan.TaskID][]byte
	// workers holds the worker that was last printed for each task.
	workers map[plan.TaskID]step.Worker
	// keyWarnings are the warnings about a billed API key that have been printed. Every call repeats its
	// warning, and each is shown only once.
	keyWarnings []string

	// showing is held while one step's lines are printed.
	showing sync.Mutex
	// parallel is set when tasks run at the same time. Each line then starts with its task id.
	parallel bool
	// warnings is set only by Silent. It is the real screen, on which the Waiting method still prints.
	warnings *Screen
}

// Silent returns a Progress that shows nothing. The exception is that if warnings is not nil, it prints
// there what a run is waiting for, since the run would otherwise seem to hang.
func Silent(warnings *Screen) *Progress {
	return &Progress{Screen: &Screen{out: io.Discard, errOut: io.Discard}, Agent: AgentQuiet, warnings: warnings}
}

// forTask locks the output until done is called. When tasks run in parallel, the lines printed meanwhile
// start with the task's id.
func (p *Progress) forTask(task plan.TaskID) (done func()) {
	p.showing.Lock()
	if p.parallel && task != "" {
		p.setLabel(p.paint(Dim, "%s │", task))
	}
	return func() {
		p.setLabel("")
		p.showing.Unlock()
	}
}

// Doing implements step.Progress.
func (p *Progress) Doing(h step.Header, what string) {
	defer p.forTask(h.TaskID)()
	if !p.parallel || h.TaskID == "" {
		p.busy(what)
	}
}

// Waiting prints why a step cannot start yet.
func (p *Progress) Waiting(task plan.TaskID, forWhat string) {
	defer p.forTask(task)()
	p.waitingFor(task, forWhat)
}

func (p *Progress) waitingFor(task plan.TaskID, what string) {
	if p.warnings != nil {
		p.warnings.Warnf("%s is waiting for %s", cmp.Or(task, "the run"), what)
	}
	p.say(Yellow, "  waiting for %s", what)
}

// Transferring prints how far a slow transfer has got.
func (p *Progress) Transferring(task plan.TaskID, howFar string) {
	defer p.forTask(task)()
	p.say(Dim, "  %s", howFar)
}

// WantsOutput reports whether Output shows anything.
func (p *Progress) WantsOutput() bool { return p.Agent == AgentRaw }

// Acted implements step.Progress.
func (p *Progress) Acted(h step.Header, a step.Action) {
	defer p.forTask(h.TaskID)()
	switch {
	case a.Notice == step.Quiet:
		p.say(Dim, "    %s", a.Detail)
	case a.Notice == step.KeyBilled:
		if !slices.Contains(p.keyWarnings, a.Detail) {
			p.keyWarnings = append(p.keyWarnings, a.Detail)
			p.say(Yellow, "  ⚠ %s", a.Detail)
		}
	case p.Agent != AgentSteps || h.Kind != step.Agent:
	case a.Tool == "":
		p.printCut(p.paint(Dim, "    · %s", a.Detail))
	default:
		p.printCut(p.paint(Dim, "    · "), p.paint(Cyan, "%s", a.Tool), p.paint(Dim, " %s", a.Detail))
	}
}

// Output implements step.Progress. It prints only whole lines, because an escape sequence that is
// split between two chunks would not be removed.
func (p *Progress) Output(h step.Header, chunk []byte) {
	if p.Agent == AgentRaw {
		defer p.forTask(h.TaskID)()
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
	defer p.forTask(h.TaskID)()
	took := p.paint(Dim, " (%s)", report.Elapsed(c.Duration))
	if c.Reason == plan.NotRun {
		took = p.paint(Yellow, " (NOT RUN)")
	}
	switch {
	case c.Passed:
		p.print(p.paint(Green, "    ✓ "), p.paint(Normal, "%s", c.Hint), took)
	case h.Kind == step.Preflight && h.ID != "":
		p.print(p.paint(Dim, "    ✗ %s", c.Hint), took)
	default:
		p.print(p.paint(Red, "    ✗ "), p.paint(Normal, "%s", c.Hint), took)
		p.why(c)
	}
	if c.RedirectedTo != "" {
		p.say(Yellow, "      warning: redirect followed: %s -> %s", strings.Fields(c.Hint + " - -")[2], c.RedirectedTo)
	}
}

// shownLines is how many lines of each of a failed check's two streams are shown.
const shownLines = 8

func (s *Screen) why(c step.Check) {
	if !s.Terminal() {
		c = c.ForLog()
	}
	s.say(Red, "      %s: %s", c.Reason, c.Message)
	for _, out := range []step.Output{c.Stdout, c.Stderr} {
		for _, l := range report.Cause(Clean(out.Text), shownLines) {
			s.printCut(s.paint(Dim, "      │ %s", l))
		}
	}
}
