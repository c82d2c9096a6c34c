package testrun

import (
	"regexp"
	"strings"
)

var (
	tapResult  = regexp.MustCompile(`^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$`)
	tapEscapes = strings.NewReplacer(`\#`, "#", `\\`, `\`)
	specResult = regexp.MustCompile(`^(✔|✖|﹣|⚠) (.*) \(\d[\d.]*ms\)( # .*)?$`)
	nodeCount  = regexp.MustCompile(`^(#|ℹ) (tests|pass|fail|cancelled|skipped|todo|duration_ms) (\d+)[\d.]*$`)
)

// nodeTest reads the TAP and spec reporters of node --test. The mark before the
// counts, which differs between them, is the key of a frame.
type nodeTest struct {
	log     *log
	outline outline
	counts  map[string]int
	// details is the indent of the YAML block being passed over, or zero.
	details int
	// repeated says that the next line is from the closing list of failures.
	repeated bool
}

func (n *nodeTest) read(line string) {
	const separator = " > "
	indent, text := dedent(line)
	repeated := n.repeated
	n.repeated = strings.HasPrefix(line, "test at ")
	if n.details > 0 && indent >= n.details {
		if indent == n.details && text == "..." {
			n.details = 0
		}
		return
	}
	n.details = 0
	switch mark, rest, _ := strings.Cut(text, " "); mark {
	case "TAP":
		if strings.HasPrefix(line, "TAP version ") {
			n.log.begin(NodeTest, "#")
		}
	case "---":
		n.details = indent
	case "▶":
		n.outline.enter(indent, rest, separator)
	case "#", "ℹ":
		if name, ok := strings.CutPrefix(rest, "Subtest: "); ok {
			n.outline.enter(indent, tapEscapes.Replace(name), separator)
		} else if m := nodeCount.FindStringSubmatch(line); m != nil {
			n.count(m[1], m[2], number(m[3]))
		}
	case "ok", "not":
		if m := tapResult.FindStringSubmatch(text); m != nil {
			n.result(n.outline.path(indent, tapEscapes.Replace(m[2]), separator), m[1] != "", m[3] != "")
		}
	case "✔", "✖", "﹣", "⚠":
		if m := specResult.FindStringSubmatch(text); m != nil && !repeated {
			n.result(n.outline.path(indent, m[2], separator), m[1] == "✖", m[3] != "" || m[1] == "﹣")
		}
	}
}

func (n *nodeTest) result(name string, failed, skipped bool) {
	outcome := Passed
	if skipped {
		outcome = Skipped
	} else if failed {
		outcome = Failed
	}
	n.log.result(NodeTest, Test{Name: name, Outcome: outcome})
}

func (n *nodeTest) count(key, word string, count int) {
	if word == "tests" {
		n.counts = map[string]int{}
	}
	if n.counts == nil {
		return
	}
	n.counts[word] = count
	if word == "duration_ms" {
		failed := n.counts["fail"] + n.counts["cancelled"]
		n.log.conclude(Suite{
			Runner: NodeTest, Red: failed > 0,
			Passed: n.counts["pass"], Failed: failed, Skipped: n.counts["skipped"] + n.counts["todo"],
		}, key)
		n.counts = nil
	}
}

var (
	jestFile = regexp.MustCompile(`^ ?(?:PASS|FAIL) +(?:\S+ +)??(\S+\.\w+)(?: \(.*\))?$`)
	jestTime = regexp.MustCompile(` \(\d[\d.]* m?s\)$`)
)

// jest reads its default reporter, which prints no start.
type jest struct {
	log     *log
	file    string
	outline outline
	// listing lasts from a file's line to the first of its messages.
	listing bool
	// files holds the counts of the line before, if that was "Test Suites:".
	files map[string]int
}

func (j *jest) read(line string) {
	const separator = " › "
	files := j.files
	j.files = nil
	indent, text := dedent(line)
	mark, rest, _ := strings.Cut(text, " ")
	switch {
	case mark == "PASS" || mark == "FAIL":
		if m := jestFile.FindStringSubmatch(line); m != nil {
			j.file, j.listing, j.outline = strings.TrimPrefix(m[1], "./"), true, outline{}
		}
	case strings.HasPrefix(line, "Test Suites: "):
		j.files, j.file, j.listing = tally(line[len("Test Suites: "):], ","), "", false
	case indent == 0 && mark == "Tests:" && files != nil:
		n := tally(rest, ",")
		j.log.conclude(Suite{
			Runner: Jest, Red: n["failed"]+files["failed"] > 0,
			Passed: n["passed"], Failed: n["failed"], Skipped: n["skipped"] + n["todo"],
		}, "")
	case strings.HasPrefix(line, "No tests found, exiting with code "):
		j.log.conclude(Suite{Runner: Jest}, "")
	case j.file == "" || indent == 0:
		j.listing = false
	case indent == 2 && mark == "●":
		j.listing = false
		if rest == "Test suite failed to run" {
			rest = j.file
		}
		if rest != "Console" {
			j.log.result(Jest, Test{Name: rest, File: j.file, Outcome: Failed})
		}
	case !j.listing:
	case mark == "✓" || mark == "✕" || mark == "○" || mark == "✎":
		outcome := map[string]Outcome{"✓": Passed, "✕": Failed, "○": Skipped, "✎": Skipped}[mark]
		if outcome == Skipped {
			_, rest, _ = strings.Cut(rest, " ") // "skipped" or "todo"
		}
		name := j.outline.path(indent, jestTime.ReplaceAllString(rest, ""), separator)
		j.log.result(Jest, Test{Name: name, File: j.file, Outcome: outcome})
	default:
		j.outline.enter(indent, text, separator)
	}
}

var (
	vitestTime  = regexp.MustCompile(` \d[\d.]*m?s(?: \(.*\))?$| \[.*\]$`)
	vitestTotal = regexp.MustCompile(` \(\d+\)$`)
)

// vitest reads its default and verbose reporters.
type vitest struct {
	log *log
	// files holds the counts of the line before, if that was "Test Files".
	files map[string]int
}

func (v *vitest) read(line string) {
	files := v.files
	v.files = nil
	if strings.HasPrefix(line, "No test files found, exiting with code ") {
		v.log.conclude(Suite{Runner: Vitest}, "")
	}
	indent, text := dedent(line)
	if indent == 0 {
		return
	}
	counts := func(list string) map[string]int { return tally(vitestTotal.ReplaceAllString(list, ""), "|") }
	switch mark, rest, _ := strings.Cut(text, " "); {
	case mark == "Tests" && files != nil:
		n := counts(rest)
		v.log.conclude(Suite{
			Runner: Vitest, Red: n["failed"]+files["failed"] > 0,
			Passed: n["passed"], Failed: n["failed"], Skipped: n["skipped"] + n["todo"], Excused: n["expected fail"],
		}, "")
	case indent != 1:
	case mark == "RUN" && strings.HasPrefix(rest, " v"):
		v.log.begin(Vitest, "")
	case strings.HasPrefix(text, "Test Files "):
		v.files = counts(text[len("Test Files "):])
	case mark == "FAIL":
		name, _, _ := strings.Cut(strings.TrimSpace(rest), " [ ")
		v.log.result(Vitest, Test{Name: name, Outcome: Failed})
	case (mark == "✓" || mark == "↓" || mark == "□") && strings.Contains(rest, " > "):
		outcome := Skipped
		if mark == "✓" {
			outcome = Passed
		}
		v.log.result(Vitest, Test{Name: vitestTime.ReplaceAllString(rest, ""), Outcome: outcome})
	}
}
