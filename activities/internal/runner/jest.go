package runner

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/js"
)

var jest = &Runner{
	Name:            "jest",
	Language:        js.Language,
	match:           program("jest"),
	newParser:       func(log runLog) parser { return &jestParser{log: log} },
	dry:             anyOf("--listTests", "--showConfig", "--version", "--help"),
	reportsOnStderr: true,
	Settings: []SettingsFile{
		watch(js.Language, `(^|/)jest\.(config|workspace)\.\w+$`, jestSetting),
		{packageJSON, compareJestSection},
	},
	Selection: &Selection{
		filters:    "-t --testNamePattern",
		obscure:    "--shard --testPathPattern --testPathPatterns --testPathIgnorePatterns",
		operandFor: regexp.QuoteMeta,
	},
	Isolates:    true,
	FileCommand: packageFileCommand(localBin + "jest --runTestsByPath"),
	Rerun:       rerunLikeJest(`(^|/)jest(\.m?js)?$`, "--runTestsByPath"),
	Verbose:     verboseLikeJest("jest | jest.js", "--verbose"),
}

// jestSetting matches the keys of jest's or vitest's settings that decide what runs, with their values.
const jestSetting = `(?m)\b(test(Match|Regex|PathIgnorePatterns|NamePattern|Runner|ResultsProcessor)|modulePathIgnorePatterns|` +
	`moduleNameMapper|passWithNoTests|reporters|runner|roots|setupFiles\w*|globalSetup|dangerouslyIgnoreUnhandledErrors|` +
	`include|exclude)["']?\s*:\s*(\[[^\]]*\]|\{[^}]*\}|[^,}\n]*)`

func compareJestSection(c SettingsChange) (line int, what string) {
	section := func(manifest string) string {
		var parsed struct{ Jest json.RawMessage }
		_ = json.Unmarshal([]byte(manifest), &parsed) // npm itself refuses a broken package.json
		return string(parsed.Jest)
	}
	if len(c.TestsBefore(js.Language)) == 0 {
		return 0, ""
	}
	return c.compare(section(c.Old), section(c.New), jestSetting, withoutLayout)
}

// rerunLikeJest returns a Runner.Rerun for a Node script that takes jest's options. script
// matches the script's path, and mode is the argument that makes it run the given files.
func rerunLikeJest(script, mode string) func(Start, TestFile) (Start, []string) {
	return func(like Start, f TestFile) (Start, []string) {
		at := max(slices.IndexFunc(like.Argv, regexp.MustCompile(script).MatchString), 0)
		options := like.options("--config=", "-c=", "--rootDir=", "--root=", "--env=", "--environment=", "--globals")
		like.Argv = slices.Concat(like.Argv[:at+1], []string{mode}, options)
		return like, []string{f.absolute()}
	}
}

// verboseLikeJest gives a flag to a Node script that takes jest's --testNamePattern.
// scripts is a shell pattern for the script's file name.
func verboseLikeJest(scripts, flag string) Verbose {
	return Verbose{Programs: []string{"node"}, Shim: `case $script in ` + scripts + `)
	runner=$script flag=` + flag + `
	case " $* " in *" -- "*) ;; *)
		case " $* " in *" $flag "*) ;; *) set -- "$@" "$flag" ;; esac
		case " $* " in *" -t"* | *" --testNamePattern"*) ;; *) set -- "$@" ${only:+"--testNamePattern=$only"} ;; esac
		;;
	esac
	;;
esac`}
}

var (
	jestFile = regexp.MustCompile(`^ ?(?:PASS|FAIL) +(?:\S+ +)??(\S+\.\w+)(?: \(.*\))?$`)
	jestTime = regexp.MustCompile(` \(\d[\d.]* m?s\)$`)
)

// jestParser reads jest's default reporter, which prints no banner.
type jestParser struct {
	log     runLog
	file    string
	outline outline
	// listing means that the file's tests are being listed, and its messages have not begun.
	listing bool
	// files holds the counts of the previous line, if that line was "Test Suites:".
	files map[string]int
}

func (j *jestParser) read(line string) {
	const separator = " › "
	files := j.files
	j.files = nil
	indent, text := dedent(line)
	mark, rest, _ := strings.Cut(text, " ")
	switch {
	case mark == "PASS" || mark == "FAIL":
		if m := jestFile.FindStringSubmatch(line); m != nil {
			j.file = strings.TrimPrefix(m[1], "./")
			j.listing, j.outline = true, outline{}
		}
	case strings.HasPrefix(line, "Test Suites: "):
		j.files = tally(line[len("Test Suites: "):], ",")
		j.file, j.listing = "", false
	case indent == 0 && mark == "Tests:" && files != nil:
		n := tally(rest, ",")
		j.log.finish(Suite{
			Red:    n["failed"]+files["failed"] > 0,
			Passed: n["passed"], Failed: n["failed"], Skipped: n["skipped"] + n["todo"],
		}, "")
	case strings.HasPrefix(line, "No tests found, exiting with code "):
		j.log.finish(Suite{}, "")
	case j.file == "" || indent == 0:
		j.listing = false
	case indent == 2 && mark == "●":
		j.listing = false
		if rest == "Test suite failed to run" {
			rest = j.file
		}
		if rest != "Console" {
			j.log.result(Test{Name: rest, File: j.file, Outcome: Failed})
		}
	case !j.listing:
	case mark == "✓" || mark == "✕" || mark == "○" || mark == "✎":
		outcome := map[string]Outcome{"✓": Passed, "✕": Failed, "○": Skipped, "✎": Skipped}[mark]
		if outcome == Skipped {
			_, rest, _ = strings.Cut(rest, " ") // "skipped" or "todo"
		}
		name := j.outline.path(indent, jestTime.ReplaceAllString(rest, ""), separator)
		j.log.result(Test{Name: name, File: j.file, Outcome: outcome})
	default:
		j.outline.enter(indent, text, separator)
	}
}
