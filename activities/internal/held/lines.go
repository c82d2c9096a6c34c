package held

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/environ"
)

// lineFormat describes a file of key=value lines, such as Go's env file or an .npmrc.
type lineFormat struct {
	// held are the keys to record.
	held []string
	// spell returns the canonical spelling of a key.
	spell func(string) string
}

var (
	goFormat = &lineFormat{
		held:  strings.Fields("GOFLAGS GOOS GOARCH GOROOT GOEXPERIMENT GOCACHEPROG GO111MODULE GOWORK GODEBUG CGO_ENABLED CC CXX"),
		spell: func(key string) string { return key },
	}
	npmFormat = &lineFormat{
		held: strings.Fields("script-shell node-options ignore-scripts if-present workspace workspaces " +
			"include-workspace-root globalconfig prefix usage version versions"),
		spell: func(key string) string {
			return strings.TrimSuffix(strings.ReplaceAll(strings.Trim(key, " \t\"'"), "_", "-"), "[]")
		},
	}
)

// split returns the lines that set recorded keys, and all other lines.
func (f *lineFormat) split(content string) (held settings, rest string) {
	held = settings{}
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, "\r\n")
		key, _, _ := strings.Cut(line, "=")
		key = f.spell(key)
		// npm expands variables in a key, so such a key could turn into any recorded one.
		if slices.Contains(f.held, key) || (strings.Contains(key, "${") && !strings.Contains(key, ":")) {
			held[key] += line + "\n"
		} else {
			rest += line + "\n"
		}
	}
	return held, rest
}

func (p Place) lineFiles() []file {
	home := environ.Get(p.Env, "HOME")
	config := cmp.Or(environ.Get(p.Env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(home, "Library", "Application Support")
	}
	files := []file{
		{cmp.Or(environ.Get(p.Env, "GOENV"), filepath.Join(config, "go", "env")), goFormat, "GOENV"},
		{cmp.Or(environ.Get(p.Env, "NPM_CONFIG_USERCONFIG"), filepath.Join(home, ".npmrc")), npmFormat, "NPM_CONFIG_USERCONFIG"},
	}
	for _, dir := range filepath.SplitList(environ.Get(p.Env, "PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "node")); err == nil {
			node, _ := filepath.EvalSymlinks(filepath.Join(dir, "node"))
			return append(files, file{filepath.Join(node, "..", "..", "etc", "npmrc"), npmFormat, "NPM_CONFIG_GLOBALCONFIG"})
		}
	}
	return files
}

// copyWith writes a copy of a file in which the recorded keys have their old values, and returns its
// path.
func (p Place) copyWith(f file, then settings) (string, error) {
	content, _ := os.ReadFile(f.path) // a deleted file counts as empty
	_, rest := f.lines.split(string(content))
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(then)) {
		text.WriteString(then[key])
	}
	return p.keep(strings.ToLower(f.variable), text.String()+rest)
}
