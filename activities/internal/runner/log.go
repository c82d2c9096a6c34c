package runner

import (
	"slices"
	"strings"
)

// log is what has been read of one output stream, in order.
//
// A test may print another run's report, whose lines look just like real ones. Only their
// position differs: they lie between the banner and the summary of the real run. So a banner
// opens a "frame", and the summary that closes the frame drops every entry made since.
type log struct {
	entries []*entry
	frames  map[*Runner][]*entry
	// pending are the results that no summary has taken yet.
	pending map[*Runner][]Test
	// single holds the runners that are known to run just once. Any summary closes the next frame of such a
	// runner, whatever its key.
	single map[*Runner]bool
	// expected holds each runner's invocations in the latest command that was seen to start it.
	expected map[*Runner][]Invocation
	// spent counts the bytes kept. The logs of one stream share it.
	spent *int
}

func newLog(spent *int) *log {
	return &log{
		frames: map[*Runner][]*entry{}, pending: map[*Runner][]Test{}, single: map[*Runner]bool{},
		expected: map[*Runner][]Invocation{}, spent: spent,
	}
}

// entry is a suite, an open frame, or a top-level test of go test.
type entry struct {
	// at is the entry's index in the log.
	at    int
	suite Suite
	// open means that the entry is a frame that no summary has closed.
	open bool
	// key must equal that of the summary which closes the frame. An empty key fits any summary.
	key string
	// from is how many results were pending when the frame opened.
	from   int
	goCase *goCase
	// goLine marks the summary of a Go package. goVerdict is the last PASS or FAIL that its binary
	// printed.
	goLine    bool
	goVerdict Outcome
}

// These bound the bytes kept for one stream. Past nameBudget, test names are dropped. Past
// entryBudget, only red suites are kept.
const (
	nameBudget  = 64 << 20
	entryBudget = 96 << 20
	entryCost   = 256
	testCost    = 64
	labelCost   = 8 << 10
)

func (l *log) afford(cost, budget int) bool {
	if *l.spent+cost > budget {
		return false
	}
	*l.spent += cost
	return true
}

// hasRoomFor charges a test's name to the budget, and reports whether the name may be kept.
func (l *log) hasRoomFor(name string) bool { return l.afford(testCost+len(name), nameBudget) }

// add appends an entry, and reports whether there was room for it.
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

// has reports whether e is still in the log.
func (l *log) has(e *entry) bool { return e.at < len(l.entries) && l.entries[e.at] == e }

// dropFrom drops the entries from index on.
func (l *log) dropFrom(index int) { l.entries = l.entries[:min(index, len(l.entries))] }

// runLog is a log as the parser of one runner uses it.
type runLog struct {
	*log
	runner *Runner
}

// result records one test. The next call of finish adds it to the suite.
func (l runLog) result(t Test) {
	if l.hasRoomFor(t.Name) {
		t.Name = strings.Clone(t.Name) // a substring would keep its whole line in memory
		l.pending[l.runner] = append(l.pending[l.runner], t)
	}
}

// top returns the runner's latest frame, or nil.
func (l *log) top(runner *Runner) *entry {
	frames := l.frames[runner]
	for len(frames) > 0 && !l.has(frames[len(frames)-1]) {
		frames = frames[:len(frames)-1]
	}
	l.frames[runner] = frames
	if len(frames) == 0 {
		return nil
	}
	return frames[len(frames)-1]
}

// expect notes a command that is about to run. A quiet runner prints no banner, so this is the
// only sign that two summaries come from one run, and that the first was a test's own output.
func (l *log) expect(c Command) {
	for _, inv := range c.Invocations {
		if top := l.top(inv.Runner); top == nil || !top.open {
			l.frames[inv.Runner] = nil
			l.expected[inv.Runner] = c.of(inv.Runner)
			l.single[inv.Runner] = c.printsOneSummary(inv.Runner)
		}
	}
}

// begin opens a frame, at the runner's banner. A runner without a banner need not call it.
func (l runLog) begin(key string) *entry {
	runner := l.runner
	if l.single[runner] {
		l.single[runner], key = false, ""
	}
	e := &entry{suite: Suite{Runner: runner}, open: true, key: key, from: len(l.pending[runner])}
	if l.add(e) {
		l.frames[runner] = append(l.frames[runner], e)
	}
	return e
}

// finish records a summary, and returns the suite with the tests that result has recorded. key
// is "" unless the parser gives keys to begin.
func (l runLog) finish(s Suite, key string) *Suite {
	s.Runner = l.runner
	if l.single[s.Runner] {
		l.begin("").from = 0
	}
	frame, inside := l.frameFor(s.Runner, key)
	if frame != nil {
		s.Tests = frame.suite.Tests
		s.Tests = append(s.Tests, l.takePending(s.Runner, frame.from)...)
		frame.suite, frame.open = s, false
		l.dropFrom(frame.at + 1)
		return &frame.suite
	}
	if !inside { // otherwise the pending results are the enclosing frame's
		s.Tests = l.takePending(s.Runner, 0)
	}
	e := &entry{suite: s}
	l.add(e)
	return &e.suite
}

// frameFor finds the frame that a summary closes. That is the innermost open frame, if the key
// fits, or else one that a quoted summary closed too early. inside reports whether any frame
// is open.
func (l *log) frameFor(runner *Runner, key string) (frame *entry, inside bool) {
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

// takePending removes and returns the runner's pending results from an index on.
func (l *log) takePending(runner *Runner, from int) []Test {
	pending := l.pending[runner]
	from = min(from, len(pending))
	l.pending[runner] = pending[:from]
	return slices.Clone(pending[from:])
}

// suites returns the finished suites, and the open ones that are marked Unfinished.
func (l *log) suites() []Suite {
	var suites []Suite
	for _, e := range slices.Backward(l.entries) {
		if e.open && e.suite.Unfinished {
			e.suite.Tests = l.takePending(e.suite.Runner, e.from)
			e.suite.Red = slices.ContainsFunc(e.suite.Tests, func(t Test) bool { return t.Outcome == Failed })
		}
		if e.goCase == nil && (!e.open || e.suite.Unfinished) {
			suites = append(suites, e.suite)
		}
	}
	slices.Reverse(suites)
	return suites
}
