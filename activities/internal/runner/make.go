package runner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/shell"
)

// makeTarget is `make test` or `make check`.
var makeTarget = &Runner{
	Name:   "make",
	match:  func(c shell.Call) ([]string, bool) { return c.Args, c.Is("make") && anyOf("test", "check")(c.Args) },
	Script: &Script{File: "Makefile", Commands: makeCommands, IsTest: func(Invocation) bool { return true }},
	Settings: []SettingsFile{{regexp.MustCompile(`(^|/)Makefile$`), func(c SettingsChange) (int, string) {
		const setting = `(?m)^(\.IGNORE\b.*|(export )?(\.?SHELL\w*|MAKEFLAGS|GOFLAGS|PYTEST_ADDOPTS|NODE_OPTIONS)\s*[:+?]?=.*)`
		if c.Added {
			return 0, ""
		}
		return c.compare(c.Old, c.New, setting, withoutLayout)
	}}},
}

var (
	makeRule     = regexp.MustCompile(`(?m)^([^\s:=#][^:=\n]*):([^=\n].*)?\n((?:\t.*\n|#.*\n|\n)*)`)
	makeVariable = regexp.MustCompile(`(?m)^(?:export )?(\w+) *[:?]?= *(.*)$`)
)

// Recipes returns the file that defines what a call of make or of an npm script runs, and a function that finds
// those commands in the file's text. file is empty for any other call.
func Recipes(call shell.Call) (file string, commands func(text string) []string) {
	inv, known := Identify(call)
	if call.Is("make") {
		inv = Invocation{Runner: makeTarget, Call: call, Args: call.Args}
	} else if !known || inv.Runner.Script == nil {
		return "", nil
	}
	return inv.Runner.Script.File, func(text string) []string { return inv.Runner.Script.Commands(text, inv) }
}

// makeCommands returns the commands of the targets and of what they depend on.
func makeCommands(makefile string, inv Invocation) (commands []string) {
	makefile = strings.ReplaceAll(makefile, "\\\n", " ") + "\n"
	values := []string{"$$", "$", "$(MAKE)", "make"}
	for _, m := range makeVariable.FindAllStringSubmatch(makefile, -1) {
		values = append(values, "$("+m[1]+")", m[2], "${"+m[1]+"}", m[2])
	}
	expand := strings.NewReplacer(values...)
	rules := makeRule.FindAllStringSubmatch(makefile, -1)
	targets := slices.Clone(inv.Args)
	if first := slices.IndexFunc(rules, func(m []string) bool { return m[1][0] != '.' }); first >= 0 && len(targets) == 0 {
		targets = strings.Fields(rules[first][1])
	}
	for i := 0; i < len(targets); i++ {
		for _, m := range rules {
			if !slices.Contains(strings.Fields(m[1]), targets[i]) || slices.Index(targets, targets[i]) < i {
				continue
			}
			needs, inline, _ := strings.Cut(m[2], ";")
			targets = append(targets, strings.Fields(needs)...)
			for line := range strings.Lines(inline + "\n" + m[3]) {
				if line = strings.TrimLeft(strings.TrimSpace(line), "@+"); line != "" && line[0] != '#' {
					commands = append(commands, expand.Replace(line))
				}
			}
		}
	}
	return commands
}
