package runner

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/golang"
	"github.com/tenaz/tenaz/workflow/shell"
)

var goTest = &Runner{
	Name:     "go test",
	Language: golang.Language,
	match: func(c shell.Call) ([]string, bool) {
		args, ok := subcommand(shell.SkipOptions(c.Args, "-C"), "test")
		return args, ok && c.Is("go")
	},
	newParser: func(log runLog) parser {
		return goParser{&goText{log: log, running: map[string][]*entry{}}, &goJSON{log: log, packages: map[string]*goPackage{}}}
	},
	dry:        func(args []string) bool { return hasGoFlag(args, "c", "list", "n", "h", "help") },
	mustReport: func(args []string) bool { return !hasGoFlag(args, "json") },
	emptyFilter: func(args []string, report Report) string {
		if hasGoFlag(args, "run") && !slices.ContainsFunc(report.Suites, func(s Suite) bool { return !s.NoFiles }) {
			return "go test found no test file; the tests that -run selects must exist and run"
		}
		return ""
	},
	// A package that passes without naming a test, in a verbose run, has called os.Exit.
	stoppedEarly:  func(s Suite) bool { return s.Uncounted && !s.Red && !s.Unfinished },
	manySuites:    true,
	CountFlags:    []string{"v", "test.v", "json"},
	FlagsVariable: "GOFLAGS",
	Cache: &Cache{
		BypassFlags: []string{"count", "test.count", "bench", "fuzz"},
		Cure:        "-count=1",
		ClearedBy:   func(c shell.Call) bool { return c.Is("go", "clean") && hasGoFlag(c.Args, "testcache", "cache") },
	},
	Settings: []SettingsFile{
		{regexp.MustCompile(`/go\.mod$`), newGoModule},
		watch(golang.Language, `(^|/)go\.mod$`, `(?m)^ignore\b.*`),
	},
	Selection: &Selection{
		filters: "-run --run -test.run", levelSeparator: "/",
		obscure: "-skip --skip -args",
		valued:  "-count -timeout -tags -parallel -cpu -coverprofile -coverpkg -covermode",
		covers:  coversGoPackage, defaultOperand: ".",
		operandFor: func(file string) string { return ownPath(path.Dir(file)) },
	},
	Isolates: true,
	FileCommand: func(f TestFile, names []string, _ Command) string {
		return "cd " + shell.Quote("./"+path.Dir(f.Path)) + " && go test -run " + shell.Quote(exactly(names))
	},
	Rerun:          rerunGo,
	JoinTargets:    func(names []string) []string { return []string{"-run=" + exactly(names)} },
	Verbose:        Verbose{Programs: []string{"go"}, Shim: goShim, Env: verboseGoEnv},
	SuiteOf:        func(files code.Files, name string) string { return path.Dir(golang.ImportPath(files, name)) },
	ReportsParents: true,
}

func exactly(names []string) string { return "^(" + strings.Join(names, "|") + ")$" }

// hasGoFlag reports whether one of the named flags is set, in any of Go's spellings.
func hasGoFlag(args []string, names ...string) bool {
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if name == "-args" || name == "--args" {
			break
		}
		if strings.HasPrefix(name, "-") && slices.Contains(names, strings.TrimLeft(name, "-")) && value != "false" {
			return true
		}
	}
	return false
}

func newGoModule(c SettingsChange) (line int, what string) {
	inside := func(test *code.Function) bool { return strings.HasPrefix(test.Path, path.Dir(c.Path)+"/") }
	if c.Added && slices.ContainsFunc(c.TestsBefore(golang.Language), inside) {
		return 1, "a new module takes these tests out of the one around it"
	}
	return 0, ""
}

func coversGoPackage(operand string, _ *code.Function, file string) bool {
	if dir, ok := strings.CutSuffix(operand, "/..."); ok {
		return under(path.Dir(file), path.Clean(dir), "/")
	}
	return path.Dir(file) == path.Clean(operand)
}

// rerunGo selects only the file's changed tests, because a panic in any other would lose all the coverage counts.
func rerunGo(like Start, f TestFile) (run Start, names []string) {
	for _, test := range f.ChangedTests() {
		names = append(names, test.Name)
	}
	argv := append([]string{"go", "test", "."}, like.options("-tags=", "--tags=", "-mod=", "-race")...)
	return Start{Dir: filepath.Dir(f.absolute()), Argv: argv, Env: like.Env}, names
}

// verboseGoEnv sets the flags through GOFLAGS, for a go command that is named by its path and so bypasses
// the wrapper script on PATH.
func verboseGoEnv(s Setup) ([]string, error) {
	if !slices.ContainsFunc(s.Paths, golang.Language.TestFile.MatchString) {
		return nil, nil
	}
	// Setting the variable hides the flags in Go's env file, so they are copied into it.
	flags, err := s.Output("go", "env", "GOFLAGS")
	overlay := filepath.Join(s.Dir, golang.OverlayFile)
	return []string{fmt.Sprintf(`GOFLAGS=%s "-overlay=%s" -v=true`, strings.TrimSpace(flags), overlay)}, err
}

const goShim = `# In GOFLAGS, -v would reach the go commands that tests run.
GOFLAGS=${GOFLAGS% -v=true}
for arg; do
	shift
	set -- "$@" "$arg"
	if [ -z "$runner" ] && [ "$arg" = test ]; then
		runner=go
		case $1 in
		-C | -C=*) GOFLAGS="$GOFLAGS -v" ;; # -C has to stay the first flag
		*) set -- "$@" -v -vet=off "-overlay=$TENAZ_GUARD/` + golang.OverlayFile + `" ${only:+"-run=^($only)\$"} ;;
		esac
	fi
done`
