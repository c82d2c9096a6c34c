package testrun

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Reader reads a command's output as it comes, in bounded memory.
type Reader struct {
	command        Command
	stdout, stderr *stream
}

// NewReader returns a reader for one run of the command.
func (c Command) NewReader() *Reader {
	return &Reader{command: c, stdout: newStream(c), stderr: newStream(c)}
}

// Stdout returns the writer for the command's standard output.
func (r *Reader) Stdout() io.Writer { return r.stdout }

// Stderr returns the writer for the command's standard error.
func (r *Reader) Stderr() io.Writer { return r.stderr }

// Report ends the reading. Call it once, when the command has exited.
func (r *Reader) Report(exitCode int) Report {
	out, err := r.stdout.finish(), r.stderr.finish()
	// Where a runner's own stream holds its report, one on the other is a test's.
	onStderr := func(s Suite) bool { return s.Runner == Unittest || s.Runner == Jest }
	has := func(suites []Suite, runner Runner) bool {
		return slices.ContainsFunc(suites, func(s Suite) bool { return s.Runner == runner })
	}
	out = slices.DeleteFunc(out, func(s Suite) bool { return onStderr(s) && has(err, s.Runner) })
	err = slices.DeleteFunc(err, func(s Suite) bool { return !onStderr(s) && has(out, s.Runner) })
	suites := slices.DeleteFunc(append(out, err...), func(s Suite) bool { return r.command.disowns(s, exitCode) })

	// vitest gives its counts on one stream and names its failures on the other.
	if i := slices.IndexFunc(suites, func(s Suite) bool { return s.Runner == Vitest && s.Red }); i >= 0 {
		suites[i].Tests = append(suites[i].Tests, r.stderr.log.pending[Vitest]...)
	}
	for i := range suites {
		suites[i].tidy()
	}
	return Report{Suites: suites}
}

// disowns reports whether the command shows that a suite is no test run of its own.
func (c Command) disowns(s Suite, exitCode int) bool {
	own := c.of(s.Runner)
	all := func(holds func(Invocation) bool) bool {
		return !slices.ContainsFunc(own, func(inv Invocation) bool { return !holds(inv) })
	}
	switch {
	case len(own) > 0 && all(func(inv Invocation) bool { return inv.Dry }):
		return !c.opaque || s.Passed+s.Failed == 0
	case c.opaque || c.printsOnly():
		return false
	case len(own) == 0:
		return true
	}
	// A go command that exits 0 has failed no package. A package that it passed
	// may still be red: its test binary can hide a failure from it.
	return s.Runner == GoTest && exitCode == 0 && s.rejected && all(func(inv Invocation) bool { return inv.decisive })
}

// A line is read by its two ends, since a result can follow a test's own
// output on one line.
const (
	lineHead = 16 << 10
	lineTail = 2 << 10
)

// flood is how often a line is read in a row before its repeats are passed over,
// so that a runaway loop is not slowed to a crawl.
const flood = 10_000

// stream cuts one stream into lines, and shows each to every format.
type stream struct {
	partial  []byte
	previous string
	repeats  int
	log      *log
	golang   *goText
	formats  []format
}

// format reads one runner's lines into a log, and ignores all others.
type format interface{ read(line string) }

func newStream(c Command) *stream {
	l := newLog()
	l.announce(c)
	s := &stream{log: l, golang: &goText{log: l, running: map[string][]*entry{}}}
	s.formats = []format{
		s.golang, &goJSON{log: l, packages: map[string]*goPackage{}}, &libtest{log: l},
		&pytest{log: l}, &unittest{log: l}, &nodeTest{log: l}, &jest{log: l}, &vitest{log: l}, others{l},
	}
	return s
}

func (s *stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece, after, ended := bytes.Cut(rest, []byte("\n"))
		s.partial, rest = append(s.partial, piece...), after
		if n := len(s.partial); n > lineHead+lineTail {
			s.partial = append(s.partial[:lineHead], s.partial[n-lineTail:]...)
		}
		if ended {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *stream) endLine() {
	if string(s.partial) != s.previous {
		s.previous, s.repeats = string(s.partial), 0
	}
	s.partial = s.partial[:0]
	if s.repeats++; s.repeats > flood {
		return
	}
	line := strings.TrimRight(s.previous, "\r")
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	if line == "" {
		return
	}
	for _, f := range s.formats {
		f.read(line)
	}
}

func (s *stream) finish() []Suite {
	s.endLine()
	s.golang.gather()
	return s.log.suites()
}

// number reads digits that a pattern has matched. A count too large to be real
// is zero, so that sums cannot overflow.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// tally reads a list such as "1 failed, 2 passed" into counts by word.
func tally(list, separator string) map[string]int {
	counts := map[string]int{}
	for item := range strings.SplitSeq(list, separator) {
		digits, word, _ := strings.Cut(strings.TrimSpace(item), " ")
		counts[word] += number(digits)
	}
	return counts
}

// outline follows the groups that enclose an indented list of tests.
type outline struct{ groups []group }

type group struct {
	indent int
	name   string
}

// path returns name after the groups that enclose that indent.
func (o *outline) path(indent int, name, separator string) string {
	for len(o.groups) > 0 && o.groups[len(o.groups)-1].indent >= indent {
		o.groups = o.groups[:len(o.groups)-1]
	}
	if len(o.groups) == 0 {
		return name
	}
	return o.groups[len(o.groups)-1].name + separator + name
}

func (o *outline) enter(indent int, name, separator string) {
	full := o.path(indent, name, separator)
	o.groups = append(o.groups, group{indent: indent, name: full[:min(len(full), 1<<10)]})
}

// dedent splits a line into the width of its indent and the rest.
func dedent(line string) (int, string) {
	text := strings.TrimLeft(line, " ")
	return len(line) - len(text), text
}
