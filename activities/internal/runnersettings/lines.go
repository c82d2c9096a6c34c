package runnersettings

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/environ"
)

// lineFormat describes a file of key=value lines, such as Go's env file or an .npmrc.
type lineFormat struct {
	// keys are those to record.
	keys []string
	// spell returns the canonical spelling of a key.
	spell func(string) string
}

var (
	goFormat = &lineFormat{
		keys:  strings.Fields("GOFLAGS GOOS GOARCH GOROOT GOEXPERIMENT GOCACHEPROG GO111MODULE GOWORK GODEBUG CGO_ENABLED CC CXX"),
		spell: func(key string) string { return key },
	}
	npmFormat = &lineFormat{
		keys: strings.Fields("script-shell node-options ignore-scripts if-present workspace workspaces " +
			"include-workspace-root globalconfig prefix usage version versions"),
		spell: func(key string) string {
			return strings.TrimSuffix(strings.ReplaceAll(strings.Trim(key, " \t\"'"), "_", "-"), "[]")
		},
	}
)

// parse returns the lines that set each recorded key.
func (f *lineFormat) parse(content []byte) settings {
	found := settings{}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, "\r\n")
		key, _, _ := strings.Cut(line, "=")
		key = f.spell(key)
		// npm expands variables in a key, so such a key could turn into any recorded one.
		if slices.Contains(f.keys, key) || (strings.Contains(key, "${") && !strings.Contains(key, ":")) {
			found[key] += line + "\n"
		}
	}
	return found
}

func (p Place) lineFiles() []file {
	home := environ.Get(p.Env, "HOME")
	config := cmp.Or(environ.Get(p.Env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(home, "Library", "Application Support")
	}
	files := []file{
		{cmp.Or(environ.Get(p.Env, "GOENV"), filepath.Join(config, "go", "env")), goFormat.parse},
		{cmp.Or(environ.Get(p.Env, "NPM_CONFIG_USERCONFIG"), filepath.Join(home, ".npmrc")), npmFormat.parse},
	}
	for _, dir := range filepath.SplitList(environ.Get(p.Env, "PATH")) {
		if _, err := os.Stat(filepath.Join(dir, "node")); err == nil {
			node, _ := filepath.EvalSymlinks(filepath.Join(dir, "node"))
			return append(files, file{filepath.Join(node, "..", "..", "etc", "npmrc"), npmFormat.parse})
		}
	}
	return files
}
