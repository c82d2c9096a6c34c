package runner

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/rust"
	"github.com/tenaz/tenaz/workflow/shell"
)

var cargoTest = &Runner{
	Name:     "cargo test",
	Language: rust.Language,
	match: func(c shell.Call) ([]string, bool) {
		args, ok := subcommand(shell.SkipOptions(c.Args, "--config", "--color", "-C", "-Z"), "test", "t")
		return args, ok && c.Is("cargo")
	},
	newParser:    func(log runLog) parser { return &libtestParser{log: log} },
	dry:          anyOf("--no-run", "--list", "-h", "--help"),
	mustReport:   always,
	stoppedEarly: func(s Suite) bool { return s.Unfinished },
	manySuites:   true,
	CoverageTool: []string{"cargo-llvm-cov"},
	Settings: []SettingsFile{
		watch(rust.Language, `(^|/)Cargo\.toml$`,
			`(?m)^\s*(autotests|harness|test|doctest|required-features|default-members|debug-assertions|overflow-checks)`+assignedValue),
		watch(rust.Language, `(^|/)\.cargo/config(\.toml)?$`, `(?m)\b(runner|rustc|rustc(-workspace)?-wrapper|rustflags|t)`+assignedValue),
	},
	Selection: &Selection{
		obscure: "--skip --exact --ignored --doc --bin --bins --example -p --package --exclude",
		valued:  "--test --features -F -j --test-threads",
		admits: func(option, value, file string) bool {
			return (option != "--test" || file == "tests/"+value+".rs") && (option != "--lib" || strings.HasPrefix(file, "src/"))
		},
		covers: func(operand string, test *code.Function, _ string) bool {
			return strings.Contains(qualified(test, "::"), operand)
		},
	},
	FileCommand: func(f TestFile, names []string, _ Command) string {
		cd, _ := f.cd("Cargo.toml")
		return cd + "cargo test --tests -- " + strings.Join(names, " ")
	},
	Rerun:          rerunCargo,
	Verbose:        Verbose{Programs: []string{"cargo"}, Shim: cargoShim},
	BuildsProgram:  regexp.MustCompile(`src/(main\.rs$|bin/)`),
	docTestName:    regexp.MustCompile(`\.rs - `),
	unstableSuffix: regexp.MustCompile(` \(line \d+\)$`),
}

var integrationTest = regexp.MustCompile(`^tests/([^/]+?)(\.rs|/main\.rs)$`)

func rerunCargo(like Start, f TestFile) (run Start, targets []string) {
	crate := f.Files.Nearest(f.Path, "Cargo.toml")
	options := like.options("--features=", "-F=", "--all-features", "--no-default-features", "--release")
	run = Start{Dir: filepath.Join(f.Root, crate), Argv: append([]string{"cargo", "test", "--no-fail-fast"}, options...), Env: like.Env}
	inline := f.InlineTestLines()
	switch binary := integrationTest.FindStringSubmatch(strings.TrimPrefix(f.Path, crate+"/")); {
	case binary != nil:
		return run, []string{"--test=" + binary[1]}
	case f.Role != code.Test && !slices.ContainsFunc(f.Added, func(line int) bool { return inline[line] }):
		return run, nil
	case len(f.Files(path.Join(crate, "src/lib.rs"))) > 0:
		return run, []string{"--bins", "--lib"}
	}
	return run, []string{"--bins"}
}

const cargoShim = `case " $* " in *" test "* | " t "*)
	for arg; do
		shift
		case $arg in -q | --quiet | --no-fail-fast) continue ;; --) flag=-- ;; esac
		set -- "$@" "$arg"
		if [ -z "$runner" ] && { [ "$arg" = test ] || [ "$arg" = t ]; }; then
			runner=cargo
			set -- "$@" --no-fail-fast
		fi
	done
	[ -n "$only" ] && [ -z "$flag" ] && set -- "$@" --
	IFS='|'
	for name in $only; do set -- "$@" "$name"; done
	;;
esac`

var (
	libtestStart   = regexp.MustCompile(`^running (\d+) tests?$`)
	libtestSummary = regexp.MustCompile(`^test result: (ok|FAILED)\. (\d+ passed; \d+ failed.*)`)
)

// libtestParser reads the test binaries that cargo test runs. It pairs each "running N tests" banner with
// its summary by using N as the key for runLog.begin and runLog.finish.
type libtestParser struct {
	log runLog
	// waiting is a test whose own output has come between its name and its outcome.
	waiting string
	// failures is the latest list under "failures:", which overrides earlier results. listing
	// means that the list is still being read.
	failures []string
	listing  bool
}

func (t *libtestParser) read(line string) {
	if name, indented := strings.CutPrefix(line, "    "); t.listing && indented {
		if t.log.hasRoomFor(line) {
			t.failures = append(t.failures, name)
		}
		return
	}
	t.listing = line == "failures:"
	switch {
	case t.listing:
		t.failures = nil
	case strings.HasPrefix(line, "running "):
		if m := libtestStart.FindStringSubmatch(line); m != nil {
			frame := t.log.begin(m[1])
			frame.suite.Unfinished, frame.suite.Uncounted = true, m[1] != "0"
		}
	case strings.HasPrefix(line, "test result: "):
		if m := libtestSummary.FindStringSubmatch(line); m != nil {
			t.summary(m[1] == "FAILED", tally(m[2], ";"))
		}
	case strings.HasPrefix(line, "test "):
		if name, word, ok := strings.Cut(line[len("test "):], " ... "); ok {
			name = strings.TrimSuffix(strings.TrimSuffix(name, " - should panic"), " - compile fail")
			if !t.result(name, word) {
				t.waiting = name
			}
		}
	case t.waiting != "" && t.result(t.waiting, line):
		t.waiting = ""
	}
}

func (t *libtestParser) result(name, word string) bool {
	var outcome Outcome
	switch word, _, _ = strings.Cut(word, ","); word {
	case "ok":
		outcome = Passed
	case "FAILED":
		outcome = Failed
	case "ignored":
		outcome = Skipped
	default:
		return false
	}
	t.log.result(Test{Name: name, Outcome: outcome})
	return true
}

func (t *libtestParser) summary(red bool, n map[string]int) {
	key := strconv.Itoa(n["passed"] + n["failed"] + n["ignored"] + n["measured"])
	s := t.log.finish(Suite{
		Red: red, Uncounted: n["measured"] > 0,
		Passed: n["passed"], Failed: n["failed"], Skipped: n["ignored"],
	}, key)
	s.nameFailures(t.failures)
	t.failures = nil
}
