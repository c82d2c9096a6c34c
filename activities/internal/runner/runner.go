// Package runner is the table of test runners. It finds them in a shell command, reads
// their reports from its output, and judges whether its exit code can be believed.
package runner

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/shell"
)

// All are the runners that Tenaz knows. Each is defined in a file of its own.
// Whether a runner may also start without a shell is a separate decision, made in workflow/plan/allow.
var All = []*Runner{
	cargoTest,
	ctest,
	goTest,
	gotestsum,
	gradle,
	jest,
	makeTarget,
	maven,
	mocha,
	nextest,
	nodeTest,
	npmScript,
	phpunit,
	pytest,
	rspec,
	unittest,
	vitest,
}

// Runner is all that is known of one test runner. Name, Language, match and newParser are
// enough to count and name tests, and for Command.Judge. The other fields are optional.
type Runner struct {
	// Name is the command as messages show it.
	Name string
	// Language is that of the tests. It is nil for a Script, which may start any runner, and
	// lang.Other if the guards cannot read the tests' source.
	Language *code.Language
	// match reports whether a call starts the runner, and returns the runner's own arguments.
	match func(c shell.Call) (args []string, ok bool)
	// newParser returns a parser for one output stream of one command.
	newParser func(log runLog) parser

	// dry reports whether the arguments ask for a mode that runs no test.
	dry func(args []string) bool
	// mustReport reports whether the runner always prints a report when given these
	// arguments. A run without one then fails as runner_silent.
	mustReport func(args []string) bool
	// emptyFilter catches an empty run that the runner does not report as one, such as `go test -run
	// X` in a package without test files. It returns the failure's message, or "".
	emptyFilter func(args []string, report Report) string
	// stoppedEarly reports whether a suite's process exited before its tests had ended.
	stoppedEarly func(Suite) bool
	// manySuites means that one run prints a summary for each package or test binary.
	manySuites bool
	// failuresOnStderr means that failed tests are named on stderr, apart from the summary.
	failuresOnStderr bool
	// reportsOnStderr means that the summary goes to stderr.
	reportsOnStderr bool
	// reports is a glob of the JUnit files that the runner writes unasked. They are read in place
	// of its output.
	reports string
	// wraps is another runner that this one starts, and whose report it may pass on.
	wraps *Runner

	// CountFlags are flags, without dashes, one of which is needed for tests to be counted.
	CountFlags []string
	// CoverageTool lists tools of which coverage needs any one, besides the runner. An entry with a slash
	// is a path in the project, and any other is a program.
	CoverageTool []string
	// FlagsVariable is an environment variable from which the runner takes more flags.
	FlagsVariable string
	// Cache is set if the runner may replay an old result.
	Cache *Cache
	// Script is set for a task runner, such as make, in place of Language and newParser.
	Script *Script
	// Settings are the files that tell the runner what to run. test_weakened watches them.
	Settings []SettingsFile

	// Selection says which tests the arguments ask for. Without it, test_lost is skipped for tests
	// that did not build.
	Selection *Selection
	// Isolates means that each test file, or each package, is run in a process of its own.
	Isolates bool
	// FileCommand returns a command that runs the named tests of one file, given a criterion
	// that used the runner. Without it, never_red is skipped for tests that no criterion runs.
	FileCommand func(f TestFile, names []string, criterion Command) string
	// Rerun returns a copy of like without its test filters, and the arguments that select the file's changed tests.
	// Without it, the coverage gate reports that it could not run changed tests which the criteria leave out.
	Rerun func(like Start, f TestFile) (run Start, targets []string)
	// JoinTargets combines the targets of several files, if they cannot simply follow each other.
	JoinTargets func(targets []string) []string
	// Preferred means that the runner also runs tests written for the language's other runners.
	Preferred bool

	// Verbose makes the runner name every test in the guards' runs. It may be left out if the
	// runner does so by default. Tests that are not named make test_lost report a skip.
	Verbose Verbose
	// SuiteOf returns the Suite.Name under which a file's tests are reported.
	SuiteOf func(files code.Files, name string) string
	// ReportsParents means that a test with subtests gets a result of its own.
	ReportsParents bool
	// BuildsProgram matches the files from which a test run builds a program that outlasts the run.
	BuildsProgram *regexp.Regexp
	// These match reported names. setUpName matches a failure of loading or set-up, which is not a test. docTestName
	// matches a test in documentation. unstableSuffix matches the end of a name that changes when code moves.
	setUpName, docTestName, unstableSuffix *regexp.Regexp
}

func (r *Runner) String() string { return r.Name }

// Cache describes a runner's cache of results.
type Cache struct {
	// BypassFlags, without dashes, each turn the cache off. Cure is the flag to recommend.
	BypassFlags []string
	Cure        string
	// ClearedBy reports whether a call empties the cache.
	ClearedBy func(shell.Call) bool
}

// Script describes a program that runs commands which a file of the project defines.
type Script struct {
	// File is the name of that file.
	File string
	// Commands returns the commands that an invocation runs, given the file's content.
	Commands func(content string, inv Invocation) []string
	// IsTest reports whether the name of the script that is asked for says that it runs tests.
	IsTest func(inv Invocation) bool
	// definitions returns the part of the file that defines scripts.
	definitions func(content []byte) []byte
}

// Verbose says how to make a runner name every test.
type Verbose struct {
	// Programs get a shim on PATH, which runs the shell code in Shim and then the real
	// program. guard/shim.sh says what Shim can use. Programs may include Via.
	Programs []string
	Shim     string
	// Env returns NAME=value entries for all of the guards' runs.
	Env func(Setup) ([]string, error)
	// OnlyEnv returns entries, to add to env, that restrict one run to the named tests.
	OnlyEnv func(env, names []string) []string
}

// Via names a wrapper script that is put before the runner in the command's own text. That works even for a
// program that is named by its path and so bypasses PATH, such as the Python of a virtual environment.
const Via = "via"

// Setup is what Verbose.Env may use.
type Setup struct {
	// Dir is a folder for temporary files.
	Dir string
	Env []string
	// Paths are the project's files.
	Paths []string
	// Output returns what a program prints, or "" if the program is not installed.
	Output func(argv ...string) (string, error)
}

// TestFile is a file with tests that a task added or changed.
type TestFile struct {
	*code.Source
	// Added are the numbers of the lines that the task wrote.
	Added []int
	Root  string
	Files code.Files
}

// ChangedTests returns the tests that have added lines, or all of the file's tests if none has.
func (f TestFile) ChangedTests() []*code.Function {
	changed := slices.DeleteFunc(f.Tests(), func(test *code.Function) bool { return !slices.ContainsFunc(f.Added, test.Lines().Contains) })
	if len(changed) == 0 {
		return f.Tests()
	}
	return changed
}

// cd returns a command prefix that enters the closest folder above the file that holds the
// manifest, and the file's quoted path from there.
func (f TestFile) cd(manifest string) (prefix, file string) {
	dir := f.Files.Nearest(f.Path, manifest)
	return "cd " + shell.Quote("./"+dir) + " && ", shell.Quote(strings.TrimPrefix(f.Path, dir+"/"))
}

func (f TestFile) absolute() string { return filepath.Join(f.Root, f.Path) }

// Start is how a runner was started, as a coverage hook recorded it.
type Start struct {
	Dir  string
	Argv []string
	// Env is what the criterion added to the environment.
	Env []string
}

// options returns the named options from Argv. A name that ends in "=" takes a value.
func (s Start) options(names ...string) (kept []string) {
	for i, arg := range s.Argv {
		name, _, joined := strings.Cut(arg, "=")
		switch valued := slices.Contains(names, name+"="); {
		case slices.Contains(names, arg), valued && joined:
			kept = append(kept, arg)
		case valued && i+1 < len(s.Argv):
			kept = append(kept, arg, s.Argv[i+1])
		}
	}
	return kept
}

// Named returns the runner that has the name, or nil.
func Named(name string) *Runner {
	for _, r := range All {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// IsSetUp reports whether a reported failure is that of loading or set-up, not of a test.
func IsSetUp(name string) bool {
	return junit.setUpName.MatchString(name) || slices.ContainsFunc(All, func(r *Runner) bool { return code.Matches(r.setUpName, name) })
}

// IsDocTest reports whether a reported name is that of an example in documentation.
func IsDocTest(name string) bool {
	return slices.ContainsFunc(All, func(r *Runner) bool { return code.Matches(r.docTestName, name) })
}

// StableName returns a reported name without the part that changes when code moves.
func StableName(name string) string {
	for _, r := range All {
		if r.unstableSuffix != nil {
			name = r.unstableSuffix.ReplaceAllString(name, "")
		}
	}
	return name
}
