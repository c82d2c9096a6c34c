package runner

import (
	"bytes"
	"io"
	"regexp"
	"slices"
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
	return &Reader{command: c, stdout: newStream(c, new(int)), stderr: newStream(c, new(int))}
}

// Stdout returns the writer for the command's standard output.
func (r *Reader) Stdout() io.Writer { return r.stdout }

// Stderr returns the writer for the command's standard error.
func (r *Reader) Stderr() io.Writer { return r.stderr }

// Report ends the reading. Call it once, when the command has exited.
func (r *Reader) Report(exitCode int) Report {
	out, err := r.stdout.finish(), r.stderr.finish()
	// If the runner's usual stream has a report, a report on the other stream is a test's own output.
	onStderr := func(s Suite) bool { return s.Runner.reportsOnStderr }
	has := func(suites []Suite, runner *Runner) bool {
		return slices.ContainsFunc(suites, func(s Suite) bool { return s.Runner == runner })
	}
	out = slices.DeleteFunc(out, func(s Suite) bool { return onStderr(s) && has(err, s.Runner) })
	err = slices.DeleteFunc(err, func(s Suite) bool { return !onStderr(s) && has(out, s.Runner) })
	suites := slices.DeleteFunc(append(out, err...), func(s Suite) bool { return r.command.isQuoted(s, exitCode) })

	suites = r.command.withoutRepeats(suites)

	for i, s := range suites {
		if s.Runner.failuresOnStderr && s.Red {
			suites[i].Tests = slices.Concat(s.Tests, r.stderr.log.takePending(s.Runner, 0))
		}
		suites[i].dropQuotedFailures()
	}
	return Report{Suites: suites}
}

// withoutRepeats drops one of the two reports that a wrapping runner, such as gotestsum, may print of the
// same tests. It keeps the inner runner's report if that has counts, since it also names the tests, and
// otherwise the wrapper's. A failure is never dropped unless the other report has one too.
func (c Command) withoutRepeats(suites []Suite) []Suite {
	for _, outer := range All {
		if outer.wraps == nil || len(c.of(outer.wraps)) > 0 {
			continue
		}
		of := func(r *Runner) Report {
			return Report{Suites: slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool { return s.Runner != r })}
		}
		kept, dropped := of(outer), outer.wraps
		if len(kept.Suites) == 0 {
			continue
		}
		// A format that shows only the failures leaves the inner report without its summaries.
		inner := of(outer.wraps)
		if inner.ran() > 0 && !slices.ContainsFunc(inner.Suites, func(s Suite) bool { return s.Unfinished || s.Uncounted }) {
			kept, dropped = inner, outer
		}
		// Behind a script, the inner runner may also have run by itself, and failed.
		suites = slices.DeleteFunc(suites, func(s Suite) bool { return s.Runner == dropped && (!s.Red || kept.Red()) })
	}
	return suites
}

// isQuoted reports whether the command shows that a suite was only printed, and not run.
func (c Command) isQuoted(s Suite, exitCode int) bool {
	own := slices.DeleteFunc(slices.Clone(c.Invocations), func(inv Invocation) bool {
		return inv.Runner != s.Runner && inv.Runner.wraps != s.Runner
	})
	all := func(holds func(Invocation) bool) bool {
		return !slices.ContainsFunc(own, func(inv Invocation) bool { return !holds(inv) })
	}
	switch {
	case len(own) > 0 && all(func(inv Invocation) bool { return inv.Dry }):
		return !c.Opaque || s.Passed+s.Failed == 0
	case c.Opaque || c.printsOnly():
		return false
	case len(own) == 0:
		return true
	}
	// A runner that exits 0 has rejected no suite. A suite that it accepted may still be red,
	// because a test binary can hide a failure from the runner.
	return exitCode == 0 && s.rejected && all(func(inv Invocation) bool { return inv.Call.Decisive() })
}

// Only the two ends of a long line are kept. The end matters because a result can follow a
// test's own output on the same line.
const (
	lineHead = 16 << 10
	lineTail = 2 << 10
)

// maxRepeats is how many identical lines in a row are parsed. Further repeats are skipped, so
// that parsing does not slow down a program that floods its output.
const maxRepeats = 10_000

// stream cuts one output stream into lines, and gives each line to every parser.
type stream struct {
	partial  []byte
	previous string
	repeats  int
	log      *log
	parsers  []parser
	// labelled are the packages' streams that a tool such as `pnpm -r` has mixed into this one, oldest first.
	labelled []labelledStream
}

// labelledStream is the output of one package's script, whose lines each begin with label.
type labelledStream struct {
	label string
	*stream
}

// maxLabels bounds the labelled streams within one stream.
const maxLabels = 1 << 10

// parser reads one runner's report into a runLog. It is given every non-empty line of every
// command's output, without colours, so it must ignore the lines that are not its runner's.
type parser interface{ read(line string) }

// ender is a parser that must be told when the stream ends.
type ender interface{ end() }

func newStream(c Command, spent *int) *stream {
	s := &stream{log: newLog(spent)}
	s.log.expect(c)
	for _, r := range All {
		if r.newParser != nil {
			s.parsers = append(s.parsers, r.newParser(runLog{s.log, r}))
		}
	}
	return s
}

// mayBeEchoed reports whether a line may be a runner's command, which npm and make print
// before they run it.
func mayBeEchoed(line string) bool {
	return line[0] != ' ' && len(line) < 1<<10 && slices.ContainsFunc(All, func(r *Runner) bool {
		lastWord := r.Name[strings.LastIndexByte(r.Name, ' ')+1:]
		return r.newParser != nil && !r.manySuites && strings.Contains(line, lastWord)
	})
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
	s.repeats++
	if s.repeats > maxRepeats {
		return
	}
	line := strings.TrimRight(s.previous, "\r")
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	s.read(line)
}

var (
	// pnpmStart matches the line with which `pnpm -r` starts a script: "FOLDER SCRIPT$ COMMAND".
	pnpmStart = regexp.MustCompile(`^(\S+ [\w:.-]+)\$ (.+)`)
	// echoPrefix matches what npm, yarn and tox print before a command that they are about to run.
	echoPrefix = regexp.MustCompile(`^([>$]|\S+( run-test)?: commands\[\d+\]( [^>|]*)?[>|]) `)
)

// readLabelled gives a line to the labelled stream that it starts or belongs to, and reports
// whether there is one. Packages run side by side, so each needs parsers of its own.
func (s *stream) readLabelled(line string) bool {
	for _, l := range s.labelled {
		if rest, ok := strings.CutPrefix(line, l.label); ok {
			l.read(rest)
			return true
		}
	}
	if len(line) > 1<<10 || !strings.Contains(line, "$ ") {
		return false
	}
	m := pnpmStart.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	label, command := m[1]+": ", Parse(m[2])
	if i := slices.IndexFunc(s.labelled, func(l labelledStream) bool { return l.label == label }); i >= 0 {
		s.labelled[i].log.expect(command)
	} else if len(s.labelled) < maxLabels && s.log.afford(labelCost, entryBudget) {
		s.labelled = append(s.labelled, labelledStream{label, newStream(command, s.log.spent)})
	}
	return true
}

// read takes one line, without its colours.
func (s *stream) read(line string) {
	if line == "" || s.readLabelled(line) {
		return
	}
	for _, p := range s.parsers {
		p.read(line)
	}
	if mayBeEchoed(line) {
		s.log.expect(Parse(echoPrefix.ReplaceAllString(line, "")))
	}
}

func (s *stream) finish() []Suite {
	s.endLine()
	for _, p := range s.parsers {
		if e, ok := p.(ender); ok {
			e.end()
		}
	}
	suites := s.log.suites()
	for _, l := range s.labelled {
		suites = append(suites, l.finish()...)
	}
	return suites
}
