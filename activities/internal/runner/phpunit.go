package runner

import (
	"path"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/workflow/shell"
)

var phpunit = &Runner{
	Name:     "phpunit",
	Language: lang.Other,
	match: func(c shell.Call) ([]string, bool) {
		name, args := c.Name(), c.Args
		if rest := shell.SkipOptions(args, "-d", "-c"); name == "php" && len(rest) > 0 {
			name, args = path.Base(rest[0]), rest[1:]
		}
		return args, name == "phpunit" || name == "phpunit.phar"
	},
	newParser: func(log runLog) parser { return &phpunitParser{log: log} },
	dry:       anyOf("--list-tests", "--list-suites", "--list-groups", "--version", "-h", "--help"),
}

var (
	phpunitList    = regexp.MustCompile(`^There (?:was|were) \d+ (.+):$`)
	phpunitTest    = regexp.MustCompile(`^\d+\) ([\w\\]+::\w+(?: with data set (?:#\d+|".*?"))?)`)
	phpunitOK      = regexp.MustCompile(`^OK \((\d+) tests?, \d+ assertions?\)$`)
	phpunitSummary = regexp.MustCompile(`^Tests: \d+, Assertions: \d+(, [\w ]+: \d+)*\.$`)
)

// phpunitParser reads PHPUnit's default output, which names only the tests that did not pass.
type phpunitParser struct {
	log runLog
	// listing means that the current list is of errors or failures, and not of lesser problems.
	listing bool
}

func (p *phpunitParser) read(line string) {
	switch word, _, _ := strings.Cut(line, " "); word {
	case "PHPUnit":
		if strings.Contains(line, " by Sebastian Bergmann") {
			p.log.begin("")
		}
	case "There":
		if m := phpunitList.FindStringSubmatch(line); m != nil {
			kind := strings.TrimSuffix(m[1], "s")
			p.listing = kind == "error" || kind == "failure"
		}
	case "No":
		if line == "No tests executed!" {
			p.finish(Suite{})
		}
	case "OK":
		if m := phpunitOK.FindStringSubmatch(line); m != nil {
			p.finish(Suite{Passed: number(m[1])})
		}
	case "Tests:":
		if phpunitSummary.MatchString(line) {
			n := map[string]int{}
			for item := range strings.SplitSeq(strings.TrimSuffix(line, "."), ", ") {
				label, digits, _ := strings.Cut(item, ": ")
				n[label] = number(digits)
			}
			failed, skipped := n["Errors"]+n["Failures"], n["Skipped"]+n["Incomplete"]
			p.finish(Suite{Red: failed > 0, Passed: max(0, n["Tests"]-failed-skipped), Failed: failed, Skipped: skipped})
		}
	default:
		if !p.listing {
			return
		}
		if m := phpunitTest.FindStringSubmatch(line); m != nil {
			p.log.result(Test{Name: m[1], Outcome: Failed})
		}
	}
}

func (p *phpunitParser) finish(s Suite) {
	p.listing = false
	p.log.finish(s, "")
}
