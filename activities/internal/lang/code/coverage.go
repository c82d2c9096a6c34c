package code

import (
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/environ"
)

// Coverage is how the coverage gate measures a language. Outline and Cure are required. Programs, Shim,
// HookFiles and Env define the hooks, which turn coverage on in a test run. Set as many of them as it takes
// to make tests write a report.
type Coverage struct {
	// Outline returns the executable lines of a file.
	Outline func(*Source) Outline
	// Tooling matches the files that configure or build a project, which no test could load.
	Tooling *regexp.Regexp
	// NeverLoaded matches the other files that no test loads, such as type declarations and benchmarks.
	NeverLoaded *regexp.Regexp

	// Programs get a shim on PATH, which runs the shell code in Shim and then the real
	// program. cover/shim.sh says what Shim can use and what the hooks must write.
	Programs []string
	Shim     string
	// HookFiles are written under Hooks.Dir, by name.
	HookFiles map[string]string
	// Env returns the NAME=value entries that turn the hooks on.
	Env func(Hooks) []string
	// Variables names the environment variables that a criterion may set, and that a rerun of changed tests
	// must copy.
	Variables []string
	// Rewrite edits a criterion's command so that the command cannot turn the hooks off.
	Rewrite func(command string) string
	// Convert turns raw counts that the hooks left in dir into reports, and returns their paths.
	Convert func(dir string, run Run) (reports []string, failure string, err error)
	// ReportName returns what reports call a file, if they do not use its path.
	ReportName func(files Files, name string) string
	// IgnoreFakesCoverage means that the tool reports the lines under an ignore comment as run.
	IgnoreFakesCoverage bool

	// Cure says how to install the coverage tool.
	Cure string
	// Manifest matches the paths of files that list a project's tools. Tool matches the coverage tool's
	// entry in such a file.
	Manifest, Tool *regexp.Regexp

	// Excluded reports whether a file is compiled only for some other platform, tag or
	// feature. blame is the file in which the task wrote that condition, if it did. A
	// condition that only chooses a platform for a new file is not blamed.
	Excluded func(Edited) (excluded bool, blame string)
	// ExcludedItems returns the parts of a file that such a condition may leave out. Each
	// starts at its condition. Conditions that only choose a platform are not included.
	ExcludedItems func(*Source) []LineRange
}

// Run runs a helper program in dir, with env added. failure says how the program failed, if it did.
type Run func(dir string, env []string, argv ...string) (failure string, err error)

// LineRange is the lines from First to Last, both included.
type LineRange struct{ First, Last int }

// Contains reports whether line is in the range.
func (r LineRange) Contains(line int) bool { return r.First <= line && line <= r.Last }

// Edited is a file that a task added or changed.
type Edited struct {
	// OldPath is empty for a new file.
	Path, OldPath string
	// Before and Now read the project as it was before the task, and as it is.
	Before, Now Files
	HasMain     bool
}

// Hooks describes one coverage run, for Coverage.Env.
type Hooks struct {
	// Dir holds the hook files for this run. Store is a folder that outlasts the run.
	Dir, Store string
	// Changed are the language's changed files, by their paths from the root.
	Changed []string
	Files   Files
	Env     []string
}

// Prepend returns an entry that puts value in front of what the variable holds in Env.
func (h Hooks) Prepend(name, value, separator string) string {
	if old := environ.Get(h.Env, name); old != "" {
		value += separator + old
	}
	return name + "=" + value
}

// Outline is what can be told of a file without running it.
type Outline struct {
	// Executable maps each executable line to the line on which coverage tools report it.
	Executable map[int]int
	// Main has the executable lines that run only when the program starts.
	Main map[int]bool
	// IsEntry means that a program starts in this file.
	IsEntry bool
}

var entryName = regexp.MustCompile(`(^|/)((__main__|main|cli|server|app|wsgi|asgi|manage)\.\w+$|bin/)`)

// NewOutline returns an outline without lines. It guesses IsEntry from the name and any #! line.
func NewOutline(s *Source) Outline {
	isEntry := entryName.MatchString(s.Path) || strings.HasPrefix(s.Text, "#!/")
	return Outline{Executable: map[int]int{}, Main: map[int]bool{}, IsEntry: isEntry}
}

// Add marks a line as executable.
func (o Outline) Add(line, reportedOn int, inMain bool) {
	o.Executable[line] = reportedOn
	if inMain {
		o.Main[line] = true
	}
}
