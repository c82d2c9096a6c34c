package cover

import (
	_ "embed"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

//go:embed shim.sh
var shimStart string

// installHooks writes the languages' hooks: the shims and start-up files that turn coverage on in a test
// runner. It returns the environment in which they take effect once TENAZ_COVER_OUT names a folder.
func (m *measurement) installHooks(languages []*code.Language) ([]string, error) {
	in := func(name string) string { return filepath.Join(m.work, name) }
	files := map[string]string{}
	env := slices.Clone(m.Env)
	recorded := []string{"PATH"}
	for _, language := range languages {
		c := language.Coverage
		hooks := code.Hooks{Dir: m.work, Store: m.Store, Files: m.read, Env: env}
		var absolute []string
		for _, s := range m.targets {
			if s.Language == language {
				hooks.Changed = append(hooks.Changed, s.Path)
				absolute = append(absolute, filepath.Join(m.Root, s.Path))
			}
		}
		list, _ := json.Marshal(absolute) // strings always marshal
		files[language.Name+".json"] = string(list)
		recorded = append(recorded, c.Variables...)
		maps.Copy(files, c.HookFiles)
		for _, program := range c.Programs {
			// A program that is not installed gets no shim, because a script may test for it.
			if _, err := exec.LookPath(program); err == nil {
				files["bin/"+program] = shimStart + c.Shim + "\nexec \"$real\" \"$@\"\n"
			}
		}
		if c.Env != nil {
			env = append(env, c.Env(hooks)...)
		}
	}
	env = append(env, code.Hooks{Env: env}.Prepend("PATH", in("bin"), ":"), "TENAZ_COVER_ROOT="+m.Root)

	// A hook records how each runner was started, but leaves out the variables listed here, so that it saves none of
	// the user's secrets. Variables that a criterion may extend, such as PATH, are always recorded.
	inherited := " TENAZ_COVER_INHERITED TENAZ_COVER_OUT PWD "
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(recorded, name) {
			inherited += name + " "
		}
	}
	env = append(env, "TENAZ_COVER_INHERITED="+inherited)

	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(in(name)), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(in(name), []byte(content), 0o700); err != nil {
			return nil, err
		}
	}
	return env, nil
}
