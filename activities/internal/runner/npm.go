package runner

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/workflow/shell"
)

var packageJSON = regexp.MustCompile(`(^|/)package\.json$`)

// npmScript is a script of package.json, run by npm, pnpm or yarn.
var npmScript = &Runner{
	Name: "npm run",
	match: func(c shell.Call) ([]string, bool) {
		rest := shell.SkipOptions(c.Args, "--prefix", "-w", "--workspace", "-C", "--filter", "-F", "--dir", "--cwd")
		args, ok := subcommand(rest, "test", "t", "run", "run-script")
		// pnpm and yarn need no "run".
		if len(rest) > 0 && strings.HasPrefix(rest[0], "test:") && !c.Is("npm") {
			args, ok = rest[1:], true
		}
		return args, ok && (c.Is("npm") || c.Is("pnpm") || c.Is("yarn"))
	},
	Script: &Script{
		File:     "package.json",
		Commands: npmCommands,
		IsTest: func(inv Invocation) bool {
			return slices.ContainsFunc(inv.Call.Args, func(arg string) bool {
				return arg == "t" || arg == "test" || strings.HasPrefix(arg, "test:")
			})
		},
		definitions: regexp.MustCompile(`"scripts"\s*:\s*\{("(\\.|[^"\\])*"|[^"}])*\}`).Find,
	},
	Settings: []SettingsFile{
		{packageJSON, compareTestScripts},
		watch(js.Language, `(^|/)\.npmrc$`, `(?m)^\s*(script[-_]shell|node[-_]options|if[-_]present|workspaces?(\[\])?)`+assignedValue),
	},
}

// localBin is a command prefix that lets the shell find a package's own programs.
const localBin = `PATH="$PATH:node_modules/.bin" `

// packageFileCommand returns a Runner.FileCommand that gives the file to a command, in the folder of its package.
func packageFileCommand(command string) func(TestFile, []string, Command) string {
	return func(f TestFile, _ []string, _ Command) string {
		cd, file := f.cd("package.json")
		return cd + command + " " + file
	}
}

func compareTestScripts(c SettingsChange) (line int, what string) {
	before, after := npmScripts(c.Old), npmScripts(c.New)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if strings.Contains(name, "test") && before[name] != after[name] {
			return c.lineOf(`"` + name + `"`), "the script " + name
		}
	}
	return 0, ""
}

// npmScripts returns the scripts of a package.json, without the placeholder that `npm init`
// writes.
func npmScripts(manifest string) map[string]string {
	var parsed struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm itself refuses a broken package.json
	if strings.Contains(parsed.Scripts["test"], "no test specified") {
		delete(parsed.Scripts, "test")
	}
	return parsed.Scripts
}

func npmCommands(manifest string, inv Invocation) (commands []string) {
	name, args := "test", inv.Args
	if verb := inv.Call.Args[len(inv.Call.Args)-len(args)-1]; strings.HasPrefix(verb, "run") {
		i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if i < 0 {
			return nil
		}
		name, args = args[i], args[i+1:]
	} else if verb != "t" {
		name = verb
	}
	scripts := npmScripts(manifest)
	if i := slices.Index(args, "--"); i >= 0 && scripts[name] != "" {
		for _, arg := range args[i+1:] {
			scripts[name] += " " + shell.Quote(arg)
		}
	}
	for _, key := range []string{"pre" + name, name, "post" + name} {
		if scripts[key] != "" {
			commands = append(commands, scripts[key])
		}
	}
	return commands
}
