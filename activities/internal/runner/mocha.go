package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/js"
)

var mocha = &Runner{
	Name:      "mocha",
	Language:  js.Language,
	match:     program("mocha", "_mocha"),
	newParser: func(log runLog) parser { return &mochaParser{log: log} },
	dry:       anyOf("--dry-run", "--list-reporters", "--list-interfaces", "-V", "--version", "-h", "--help"),
	Selection: &Selection{
		filters: "-g --grep", obscure: "-f --fgrep -i --invert --ignore --exclude --config",
		valued: "-R --reporter -r --require -t --timeout -u --ui -j --jobs", defaultOperand: "test/*.js",
	},
	FileCommand: packageFileCommand(localBin + "mocha"),
	setUpName:   regexp.MustCompile(`^"(before|after) (all|each)" hook|^Uncaught error outside test suite`),
}

var (
	mochaPassing = regexp.MustCompile(`^  (\d+) passing \(\d+[a-z]+\)$`)
	mochaCount   = regexp.MustCompile(`^  (\d+) (pending|failing)$`)
	mochaPass    = regexp.MustCompile(`  [✔✓] (.+?)(?: \(\d+ms\))?$`)
	// nodeTime ends the results of node --test, which otherwise look like mocha's.
	nodeTime = regexp.MustCompile(` \(\d+\.\d+ms\)$`)
)

// mochaParser reads the summary that most of mocha's reporters print, and the results of its spec
// reporter. A test's name is its title alone, because a group's heading cannot be told from a
// test's own output.
type mochaParser struct {
	log runLog
	// last is the latest suite. counting means that its summary may go on in the next line.
	last     *Suite
	counting bool
	// listed counts the entries read so far from the list of failures that follows the summary.
	listed int
	// titleIndent is the indent of the line that would continue the latest failure's title, or zero. Mocha
	// prints each enclosing group on a line of its own, and the test's own title last.
	titleIndent int
}

func (p *mochaParser) read(line string) {
	indent, text := dedent(line)
	counting, titleIndent := p.counting, p.titleIndent
	p.counting, p.titleIndent = false, 0
	if titleIndent > 0 && indent == titleIndent && p.log.hasRoomFor(line) {
		p.last.Tests[len(p.last.Tests)-1].Name, p.titleIndent = strings.TrimSuffix(text, ":"), indent+2
		return
	}
	if counting && p.readCount(line) {
		return
	}
	if indent == 2 && p.last != nil && p.listed < p.last.Failed {
		if title, ok := strings.CutPrefix(text, strconv.Itoa(p.listed+1)+") "); ok && p.log.hasRoomFor(line) {
			p.last.Tests = append(p.last.Tests, Test{Name: strings.TrimSuffix(title, ":"), Outcome: Failed})
			p.listed, p.titleIndent = p.listed+1, 7
			return
		}
	}
	switch {
	case strings.Contains(line, "  ✔ "), strings.Contains(line, "  ✓ "):
		if m := mochaPass.FindStringSubmatch(line); m != nil && !nodeTime.MatchString(line) {
			p.log.result(Test{Name: m[1], Outcome: Passed})
		}
	case indent >= 2 && strings.HasPrefix(text, "- "):
		p.log.result(Test{Name: text[len("- "):], Outcome: Skipped})
	case indent == 2 && strings.Contains(text, " passing ("):
		if m := mochaPassing.FindStringSubmatch(line); m != nil {
			p.finish(number(m[1]))
		}
	}
}

func (p *mochaParser) readCount(line string) bool {
	m := mochaCount.FindStringSubmatch(line)
	switch {
	case m == nil:
		return false
	case m[2] == "pending":
		p.last.Skipped, p.counting = number(m[1]), true
	default:
		p.last.Failed, p.last.Red = number(m[1]), true
	}
	return true
}

func (p *mochaParser) finish(passed int) {
	p.last, p.counting, p.listed = p.log.finish(Suite{Passed: passed}, ""), true, 0
	// With only some of the names, the guards would take the other tests for lost.
	named := slices.DeleteFunc(slices.Clone(p.last.Tests), func(t Test) bool { return t.Outcome != Passed })
	if len(named) < passed {
		p.last.Tests = nil
	}
}
