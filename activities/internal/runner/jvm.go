package runner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/workflow/shell"
)

// Maven and Gradle are runners only when they are asked for tests. `mvn package` and
// `gradle build` are builds, which later hints may depend on.

var maven = &Runner{
	Name:     "mvn",
	Language: lang.Other,
	match: func(c shell.Call) ([]string, bool) {
		args, ok := program("mvn", "mvnw", "mvnd")(c)
		return args, ok && anyOf("test", "verify", "integration-test", "surefire:test", "failsafe:integration-test")(args)
	},
	newParser:  func(log runLog) parser { return mavenParser{log} },
	dry:        anyOf("-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true"),
	manySuites: true,
	reports:    "**/target/{surefire,failsafe}-reports/TEST-*.xml",
}

var mavenSummary = regexp.MustCompile(`^(?:\[[A-Z]+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)

// mavenParser reads each module's totals, for a Maven that a script starts.
type mavenParser struct{ log runLog }

func (p mavenParser) read(line string) {
	if !strings.Contains(line, "Tests run: ") {
		return
	}
	if m := mavenSummary.FindStringSubmatch(line); m != nil {
		failed, skipped := number(m[2])+number(m[3]), number(m[4])
		p.log.finish(Suite{Red: failed > 0, Passed: max(0, number(m[1])-failed-skipped), Failed: failed, Skipped: skipped}, "")
	}
}

const (
	gradleResults = "build/test-results"
	// gradleRecords is a pattern for find. Gradle leaves out a test task that is up to date, and so
	// writes no fresh report. Deleting its own record of the last run makes it run the task again.
	gradleRecords = "*/" + gradleResults + "/*binary/*.bin"
)

var gradle = &Runner{
	Name:     "gradle",
	Language: lang.Other,
	match: func(c shell.Call) ([]string, bool) {
		args, ok := program("gradle", "gradlew")(c)
		return args, ok && slices.ContainsFunc(gradleTasks(args, false), isGradleTest)
	},
	newParser: func(log runLog) parser { return gradleParser{log} },
	dry: func(args []string) bool {
		return anyOf("-m", "--dry-run")(args) || (slices.Contains(gradleTasks(args, true), "test") && !slices.ContainsFunc(
			gradleTasks(args, false), func(task string) bool { return task != "check" && task != "test" && isGradleTest(task) }))
	},
	manySuites: true,
	reports:    "**/" + gradleResults + "/**/TEST-*.xml",
}

// gradleTasks returns the names of the tasks that args ask for or, if excluded, leave out.
func gradleTasks(args []string, excluded bool) (tasks []string) {
	previous := ""
	for _, arg := range args {
		if (previous == "-x" || previous == "--exclude-task") == excluded && previous != "--tests" && previous != "-p" {
			tasks = append(tasks, arg[strings.LastIndexByte(arg, ':')+1:])
		}
		previous = arg
	}
	return tasks
}

var isGradleTest = regexp.MustCompile(`^(test|check|test\w+UnitTest|(unit|integration|functional|jvm)Test)$`).MatchString

var gradleSummary = regexp.MustCompile(`^(\d+) tests? completed, (\d+) failed(?:, (\d+) skipped)?$`)

// gradleParser reads the only totals that Gradle prints, which are those of a failed task.
type gradleParser struct{ log runLog }

func (p gradleParser) read(line string) {
	if !strings.Contains(line, " completed, ") {
		return
	}
	if m := gradleSummary.FindStringSubmatch(line); m != nil {
		failed, skipped := number(m[2]), number(m[3])
		p.log.finish(Suite{Red: failed > 0, Passed: max(0, number(m[1])-failed-skipped), Failed: failed, Skipped: skipped}, "")
	}
}
