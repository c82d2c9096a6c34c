package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var (
	// boilerplate matches what package managers and make print around a command that has failed.
	boilerplate = regexp.MustCompile(`^\s*(npm (ERR!|error) *($|(code \d+|errno|path|workspace|location|command|Lifecycle script|Exit status|` +
		`A complete log|To see a list|This is probably not|Failed at the|in workspace|at location|/\S+\.log)\b)|npm (notice|warn|WARN)\b|` +
		`> \S+@\S* \S+|yarn run v|info Visit https://yarnpkg|error Command failed with exit code|ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|` +
		`error: script "\S+" exited with code|g?make(\[\d+\])?: (\*\*\* \[.*\] Error \d+|Entering directory|Leaving directory))`)
	// failureStart matches the line with which a test runner or a compiler begins to describe a failure.
	failureStart = regexp.MustCompile(`^\s*(--- FAIL|panic: |FAIL[: ] *\S|ERROR: \S|not ok |[✖✗×●] |E {3}\S|thread '.*panicked|` +
		`error(\[\w+\])?: |\w*(Error|Exception)( \[\w+\])?: |\S+\.\w+[:(]\d+[:,]\d+\)?:? (- )?(error|undefined|syntax))`)
)

// Cause returns the lines of a failed command's output that best show why it failed, at most the given
// number. They start at the first line that describes a failure, or else are the last ones.
func Cause(output string, most int) []string {
	lines := strings.Split(ansi.Strip(output), "\n")
	lines = slices.DeleteFunc(lines, func(l string) bool { return strings.TrimSpace(l) == "" || boilerplate.MatchString(l) })
	start := max(0, len(lines)-most)
	if first := slices.IndexFunc(lines, failureStart.MatchString); first >= 0 {
		start = min(start, first)
	}
	return lines[start:min(len(lines), start+most)]
}
