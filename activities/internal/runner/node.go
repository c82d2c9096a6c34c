package runner

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/workflow/shell"
)

var nodeTest = &Runner{
	Name:      "node --test",
	Language:  js.Language,
	match:     func(c shell.Call) ([]string, bool) { return c.Args, c.Is("node") && slices.Contains(c.Args, "--test") },
	newParser: func(log runLog) parser { return &nodeParser{log: log} },
	Selection: &Selection{
		filters: "--test-name-pattern", obscure: "--test-skip-pattern --test-only", valued: "--test-reporter", operandFor: ownPath,
	},
	Isolates:    true,
	FileCommand: packageFileCommand("node --test"),
	Rerun:       rerunNode,
	Verbose: Verbose{
		Programs: []string{"node"},
		Shim:     `case " $* " in *" --test "*) set -- ${only:+"--test-name-pattern=$only"} "$@" ;; esac`,
	},
}

var nodeFilter = regexp.MustCompile(`^--test(-(name-pattern|skip-pattern|only|shard|reporter|reporter-destination))?(=|$)`)

func rerunNode(like Start, f TestFile) (run Start, targets []string) {
	run = Start{Dir: like.Dir, Env: like.Env}
	for i, arg := range like.Argv {
		isFilterValue := i > 0 && nodeFilter.MatchString(like.Argv[i-1]) && !strings.HasPrefix(arg, "-")
		if !isFilterValue && !nodeFilter.MatchString(arg) {
			run.Argv = append(run.Argv, arg)
		}
	}
	run.Argv = append(run.Argv, "--test")
	return run, []string{f.absolute()}
}

var (
	tapResult  = regexp.MustCompile(`^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$`)
	tapEscapes = strings.NewReplacer(`\#`, "#", `\\`, `\`)
	specResult = regexp.MustCompile(`^(✔|✖|﹣|⚠) (.*) \(\d[\d.]*ms\)( # .*)?$`)
	nodeCount  = regexp.MustCompile(`^(#|ℹ) (tests|pass|fail|cancelled|skipped|todo|duration_ms) (\d+)[\d.]*$`)
)

// nodeParser reads the TAP and spec reporters of node --test. TAP puts "#" before its counts, and spec "ℹ".
// That mark is the key for runLog.finish, so that only a TAP summary is paired with a TAP banner.
type nodeParser struct {
	log     runLog
	outline outline
	counts  map[string]int
	// details is the indent of the YAML block being passed over, or zero.
	details int
	// repeated says that the next line is from the closing list of failures.
	repeated bool
	// planless says that a file has announced no test, as TAP does with "1..0", and has no result yet.
	planless bool
	// emptyFiles counts the files that passed only because they ran no test.
	emptyFiles int
}

func (n *nodeParser) read(line string) {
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
			n.log.begin("#")
		}
	case "1..0":
		n.planless = n.planless || indent == 0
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

func (n *nodeParser) result(name string, failed, skipped bool) {
	outcome := Passed
	if skipped {
		outcome = Skipped
	} else if failed {
		outcome = Failed
	}
	if outcome == Passed && n.isEmptyFile(name) {
		n.emptyFiles++
	}
	n.planless = false
	n.log.result(Test{Name: name, Outcome: outcome})
}

var (
	nodeFile       = regexp.MustCompile(`^(\S+|/.+)\.[cm]?[jt]s$`)
	nodeNameFilter = regexp.MustCompile(`^--test-(name-pattern|skip-pattern|only)(=|$)`)
)

// isEmptyFile reports whether a passing result stands for a file in which no test ran. Node
// reports such a file just as it does a plain script, which is a test of its own. So this goes by
// TAP's plan, or by a filter in the command, which asks for tests by name.
func (n *nodeParser) isEmptyFile(name string) bool {
	if !nodeFile.MatchString(name) {
		return false
	}
	starts := n.log.expected[n.log.runner]
	filtered, isFile := len(starts) > 0, js.Language.TestFile.MatchString(name)
	for _, inv := range starts {
		filtered = filtered && slices.ContainsFunc(inv.Args, nodeNameFilter.MatchString)
		isFile = isFile || slices.ContainsFunc(inv.Args, func(arg string) bool { return path.Base(arg) == path.Base(name) })
	}
	return n.planless || (filtered && isFile)
}

func (n *nodeParser) count(key, word string, count int) {
	if word == "tests" {
		n.counts = map[string]int{}
	}
	if n.counts == nil {
		return
	}
	n.counts[word] = count
	if word == "duration_ms" {
		failed := n.counts["fail"] + n.counts["cancelled"]
		n.log.finish(Suite{
			Red:    failed > 0,
			Passed: max(0, n.counts["pass"]-n.emptyFiles), Failed: failed, Skipped: n.counts["skipped"] + n.counts["todo"],
		}, key)
		n.counts, n.emptyFiles = nil, 0
	}
}
