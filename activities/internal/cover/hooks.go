package cover

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/environ"
)

var (
	//go:embed hooks/shim.sh
	shim []byte
	//go:embed hooks/go-exec.sh
	goExec []byte
	//go:embed hooks/sitecustomize.py
	pythonHook []byte
	//go:embed hooks/node.cjs
	nodeHook []byte
)

// shimmed are the programs that shim.sh stands in front of.
var shimmed = map[change.Language][]string{
	change.Go:         {"go"},
	change.Rust:       {"cargo"},
	change.JavaScript: {"node"},
	change.Python:     {"python", "python3", "pytest", "py.test", "pytest-3", "coverage", "uv", "poetry"},
}

// installHooks writes the hooks for the languages, and returns the environment
// in which they take effect once TENAZ_COVER_OUT names a folder.
func (m *measurement) installHooks(languages []change.Language) ([]string, error) {
	in := func(name string) string { return filepath.Join(m.work, name) }
	files := map[string][]byte{"go-exec": goExec, "python/sitecustomize.py": pythonHook, "node.cjs": nodeHook}
	env := slices.Clone(m.Env)
	set := func(name, value string) { env = append(env, name+"="+value) }
	prepend := func(name, value, separator string) {
		if old := environ.Get(env, name); old != "" {
			value += separator + old
		}
		set(name, value)
	}
	for _, language := range languages {
		var paths, modules []string
		for _, s := range m.subjects {
			if s.Language != language {
				continue
			}
			paths = append(paths, filepath.Join(m.Root, s.Path))
			if module, _ := m.goModule(s.Path); module != "" && !slices.Contains(modules, module+"/...") {
				modules = append(modules, module+"/...")
			}
		}
		files[string(language)+".json"], _ = json.Marshal(paths)
		for _, program := range shimmed[language] {
			// A script may ask whether a program exists.
			if _, err := exec.LookPath(program); err == nil {
				files["bin/"+program] = shim
			}
		}
		switch language {
		case change.Go:
			// Whole modules, so that the build cache serves the next task too.
			set("TENAZ_COVER_GOFLAGS", `-count=1 -cover -coverpkg=`+strings.Join(modules, ",")+` "-exec='`+in("go-exec")+`'"`)
		case change.Rust:
			set("TENAZ_COVER_CARGO", filepath.Join(m.Store, "cargo"))
		case change.JavaScript:
			set("TENAZ_COVER_NODE", "--require "+strconv.Quote(in("node.cjs")))
			prepend("NODE_OPTIONS", environ.Get(env, "TENAZ_COVER_NODE"), " ")
		case change.Python:
			set("TENAZ_COVER_PYTHON", in("python"))
			set("PYTHONDONTWRITEBYTECODE", "1")
			prepend("PYTHONPATH", in("python"), ":")
			prepend("PYTEST_ADDOPTS", "-o "+strconv.Quote("cache_dir="+in("pytest")), " ")
		}
	}
	prepend("PATH", in("bin"), ":")
	set("TENAZ_COVER_ROOT", m.Root)

	// The hooks write down only the variables that a criterion set, and so none
	// of the user's secrets.
	inherited := " TENAZ_COVER_INHERITED TENAZ_COVER_OUT PWD "
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains([]string{"PATH", "PYTHONPATH", "NODE_OPTIONS", "GOFLAGS"}, name) {
			inherited += name + " "
		}
	}
	set("TENAZ_COVER_INHERITED", inherited)

	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(in(name)), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(in(name), content, 0o700); err != nil {
			return nil, err
		}
	}
	return env, nil
}
