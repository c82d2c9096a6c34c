package cover

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/plan"
)

// setup is what the task changed in the files that decide how tests start.
type setup struct {
	// scripts holds, for each language, a changed script that starts its tests or used to.
	scripts map[*code.Language]string
	// dropped holds, for each language, a manifest from which the task removed the coverage tool.
	dropped map[*code.Language]string
	// script is any changed script.
	script string
}

// readSetup reads the change to scripts and manifests.
func readSetup(files []change.File, tests []plan.Hint, customCommand string) (setup, error) {
	s := setup{scripts: map[*code.Language]string{}, dropped: map[*code.Language]string{}}
	// Changed scripts matter only to the commands that do not start their runners directly.
	var commands []string
	if customCommand != "" {
		commands = append(commands, customCommand)
	}
	for _, h := range tests {
		if parsed := runner.Parse(h.Command); len(parsed.Invocations) == 0 || parsed.Opaque {
			commands = append(commands, h.Command)
		}
	}
	for _, f := range files {
		isScript := slices.ContainsFunc(commands, func(command string) bool { return runner.IsScriptFile(f.Path) || mentions(command, f.Path) })
		if err := s.read(f, isScript); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *setup) read(f change.File, isScript bool) error {
	for _, language := range lang.All {
		if c := language.Coverage; c != nil && code.Matches(c.Manifest, f.Path) {
			old, now, err := f.Contents()
			if err != nil {
				return err
			}
			if c.Tool.Match(old) && !c.Tool.Match(now) {
				s.dropped[language] = f.Path
			}
		}
	}
	if !isScript {
		return nil
	}
	old, now, err := f.Contents()
	old, now = runner.ScriptsIn(f.Path, old), runner.ScriptsIn(f.Path, now)
	if err != nil || slices.Equal(old, now) {
		return err
	}
	s.script = f.Path
	for _, language := range lang.All {
		if runner.StartsTests(language, string(old)+"\n"+string(now)) {
			s.scripts[language] = f.Path
		}
	}
	return nil
}
