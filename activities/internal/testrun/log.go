package testrun

import (
	"slices"
	"strings"
)

// log is what has been read of one stream, in order.
//
// A test may print another run's report, and no line of it looks any different
// from a real one. What tells them apart is position: it lies between the start
// and the closing verdict of something else. So a start opens a frame, and the
// verdict that closes the frame wipes out every entry made since.
type log struct {
	entries []*entry
	frames  map[Runner][]*entry
	// pending are the results that no verdict has claimed yet.
	pending map[Runner][]Test
	// announced are the runners whose next frame is their only one.
	announced map[Runner]bool
	spent     int
}

func newLog() *log {
	return &log{frames: map[Runner][]*entry{}, pending: map[Runner][]Test{}, announced: map[Runner]bool{}}
}

// entry is a suite, a frame that may become one, or a test of Go's.
type entry struct {
	at    int
	suite Suite
	open  bool
	// key says which verdicts can close the frame. Empty fits any.
	key string
	// from is how many results were pending when the frame opened.
	from   int
	goTest *goTest
	// goLine marks the line of a Go package, and goVerdict is the PASS or FAIL
	// that its binary printed last.
	goLine    bool
	goVerdict Outcome
}

// The memory that one stream may take. Past the first limit names are no
// longer kept; past the second, only a report that is red.
const (
	nameBudget  = 64 << 20
	entryBudget = 96 << 20
	entryCost   = 256
	testCost    = 64
)

func (l *log) afford(cost, budget int) bool {
	if l.spent+cost > budget {
		return false
	}
	l.spent += cost
	return true
}

// add reports whether there was room for the entry.
func (l *log) add(e *entry) bool {
	budget := entryBudget
	if e.suite.Red {
		budget += 1 << 20
	}
	if !l.afford(entryCost+len(e.suite.Name), budget) {
		return false
	}
	e.at = len(l.entries)
	l.entries = append(l.entries, e)
	return true
}

// holds reports whether e has not been wiped out.
func (l *log) holds(e *entry) bool { return e.at < len(l.entries) && l.entries[e.at] == e }

// wipeFrom drops the entries from index on.
func (l *log) wipeFrom(index int) { l.entries = l.entries[:min(index, len(l.entries))] }

// result notes a test for the runner's next verdict to claim.
func (l *log) result(runner Runner, t Test) {
	if l.afford(testCost+len(t.Name), nameBudget) {
		t.Name = strings.Clone(t.Name) // or it would pin its whole line
		l.pending[runner] = append(l.pending[runner], t)
	}
}

// top returns the runner's latest frame, or nil.
func (l *log) top(runner Runner) *entry {
	frames := l.frames[runner]
	for len(frames) > 0 && !l.holds(frames[len(frames)-1]) {
		frames = frames[:len(frames)-1]
	}
	l.frames[runner] = frames
	if len(frames) == 0 {
		return nil
	}
	return frames[len(frames)-1]
}

// announce takes note of a command that is about to run. Quiet runners print no
// start, so this is the only sign that two verdicts belong to one run.
func (l *log) announce(c Command) {
	for _, inv := range c.Invocations {
		if top := l.top(inv.Runner); top == nil || !top.open {
			l.frames[inv.Runner] = nil
			l.announced[inv.Runner] = c.lone(inv.Runner)
		}
	}
}

// begin opens a frame.
func (l *log) begin(runner Runner, key string) *entry {
	if l.announced[runner] {
		l.announced[runner], key = false, ""
	}
	e := &entry{suite: Suite{Runner: runner}, open: true, key: key, from: len(l.pending[runner])}
	if l.add(e) {
		l.frames[runner] = append(l.frames[runner], e)
	}
	return e
}

// conclude records a closing verdict, and returns the suite with its tests.
func (l *log) conclude(s Suite, key string) *Suite {
	if l.announced[s.Runner] {
		l.begin(s.Runner, "").from = 0
	}
	frame, inside := l.frameFor(s.Runner, key)
	if frame != nil {
		s.Tests = frame.suite.Tests
		s.Tests = append(s.Tests, l.claim(s.Runner, frame.from)...)
		frame.suite, frame.open = s, false
		l.wipeFrom(frame.at + 1)
		return &frame.suite
	}
	if !inside { // otherwise the pending results are the enclosing frame's
		s.Tests = l.claim(s.Runner, 0)
	}
	e := &entry{suite: s}
	l.add(e)
	return &e.suite
}

// frameFor finds the frame that a verdict closes: the innermost open one, if
// the verdict fits it, or else one that a quoted verdict closed too early.
// inside says whether there is an open frame at all.
func (l *log) frameFor(runner Runner, key string) (frame *entry, inside bool) {
	const lookBack = 64
	l.top(runner)
	frames := l.frames[runner]
	for _, e := range slices.Backward(frames[max(0, len(frames)-lookBack):]) {
		fits := e.key == "" || e.key == key
		switch {
		case e.open && fits:
			return e, true
		case e.open:
			return frame, true
		case fits && frame == nil:
			frame = e
		}
	}
	return frame, false
}

// claim takes the runner's pending results from an index on.
func (l *log) claim(runner Runner, from int) []Test {
	pending := l.pending[runner]
	from = min(from, len(pending))
	l.pending[runner] = pending[:from]
	return slices.Clone(pending[from:])
}

// suites returns the suites that were concluded, or are marked unfinished.
func (l *log) suites() []Suite {
	var suites []Suite
	for _, e := range slices.Backward(l.entries) {
		if e.open && e.suite.Unfinished {
			e.suite.Tests = l.claim(e.suite.Runner, e.from)
			e.suite.Red = slices.ContainsFunc(e.suite.Tests, func(t Test) bool { return t.Outcome == Failed })
		}
		if e.goTest == nil && (!e.open || e.suite.Unfinished) {
			suites = append(suites, e.suite)
		}
	}
	slices.Reverse(suites)
	return suites
}
