package guard

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/testrun"
)

func npmScripts(manifest string) map[string]string {
	var parsed struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm itself refuses a broken one
	if strings.Contains(parsed.Scripts["test"], "no test specified") {
		delete(parsed.Scripts, "test")
	}
	return parsed.Scripts
}

// npmScript returns the commands that npm would run.
func npmScript(manifest string, inv testrun.Invocation) (commands []string) {
	name, args := "test", inv.Args
	if verb := inv.Words[len(inv.Words)-len(args)-1]; strings.HasPrefix(verb, "run") {
		i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if i < 0 {
			return nil
		}
		name, args = args[i], args[i+1:]
	}
	scripts := npmScripts(manifest)
	if i := slices.Index(args, "--"); i >= 0 && scripts[name] != "" {
		for _, arg := range args[i+1:] {
			scripts[name] += " " + quote(arg)
		}
	}
	for _, key := range []string{"pre" + name, name, "post" + name} {
		if scripts[key] != "" {
			commands = append(commands, scripts[key])
		}
	}
	return commands
}

var (
	makeRule     = regexp.MustCompile(`(?m)^([^\s:=#][^:=\n]*):([^=\n].*)?\n((?:\t.*\n|#.*\n|\n)*)`)
	makeVariable = regexp.MustCompile(`(?m)^(?:export )?(\w+) *[:?]?= *(.*)$`)
)

// makeRecipe returns the commands of the targets and of what they depend on.
func makeRecipe(makefile string, inv testrun.Invocation) (commands []string) {
	makefile = strings.ReplaceAll(makefile, "\\\n", " ") + "\n"
	values := []string{"$$", "$", "$(MAKE)", "make"}
	for _, m := range makeVariable.FindAllStringSubmatch(makefile, -1) {
		values = append(values, "$("+m[1]+")", m[2], "${"+m[1]+"}", m[2])
	}
	expand, rules, targets := strings.NewReplacer(values...), makeRule.FindAllStringSubmatch(makefile, -1), slices.Clone(inv.Args)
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

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
