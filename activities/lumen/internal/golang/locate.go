package golang

import (
	"bytes"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// modules has what is needed to resolve the imports of one module's files.
type modules struct {
	// dirs maps the path of each module in the tree to its folder. cached maps the path of any other
	// module to its version in the module cache.
	dirs   map[string]string
	cached map[string]module.Version
	vendor string
}

// nearest returns the first folder, from dir upward, that has a file with the name.
func (l *language) nearest(dir, name string) (string, bool) {
	return lo.Find(code.Upward(dir), func(dir string) bool { return l.tree.IsFile(path.Join(dir, name)) })
}

func (l *language) modFile(dir string) *modfile.File {
	content, _ := l.tree.Read(path.Join(dir, "go.mod"))
	if mod, err := modfile.Parse("go.mod", content, nil); err == nil && mod.Module != nil {
		return mod
	}
	return &modfile.File{Module: &modfile.Module{Mod: module.Version{Path: modfile.ModulePath(content)}}}
}

func (l *language) modulesAt(dir string) modules {
	m := modules{dirs: map[string]string{}, cached: map[string]module.Version{}}
	root, ok := l.nearest(dir, "go.mod")
	if !ok {
		return m
	}
	replace := func(from string, replacements []*modfile.Replace) {
		for _, r := range replacements {
			if r.New.Version == "" {
				m.dirs[r.Old.Path] = path.Join(from, r.New.Path)
			} else {
				m.cached[r.Old.Path] = r.New
			}
		}
	}
	mod := l.modFile(root)
	for _, r := range mod.Require {
		m.cached[r.Mod.Path] = r.Mod
	}
	replace(root, mod.Replace)
	if top, ok := l.nearest(root, "go.work"); ok {
		content, _ := l.tree.Read(path.Join(top, "go.work"))
		if work, err := modfile.ParseWork("go.work", content, nil); err == nil {
			replace(top, work.Replace)
			for _, use := range work.Use {
				m.dirs[l.modFile(path.Join(top, use.Path)).Module.Mod.Path] = path.Join(top, use.Path)
			}
		}
	}
	m.dirs[mod.Module.Mod.Path], m.vendor = root, path.Join(root, "vendor")
	return m
}

// locate returns the folder of an import that is in the tree.
func (l *language) locate(m modules, importPath string) (string, bool) {
	prefix := m.owner(importPath)
	if root, ok := m.dirs[prefix]; ok && prefix != "" {
		dir := path.Join(root, importPath[len(prefix):])
		// A folder with its own go.mod belongs to another module.
		owner, _ := l.nearest(dir, "go.mod")
		return dir, owner == root && l.tree.IsDir(dir)
	}
	vendored := path.Join(m.vendor, importPath)
	return vendored, prefix != "" && l.tree.IsDir(vendored)
}

// owner returns the path of the module that provides an import, or "".
func (m modules) owner(importPath string) string {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		_, here := m.dirs[prefix]
		if _, cached := m.cached[prefix]; here || cached {
			return prefix
		}
	}
	return ""
}

// outside returns where an import would be in the module cache or the toolchain.
func (m modules) outside(importPath string) (string, bool) {
	prefix := m.owner(importPath)
	if _, here := m.dirs[prefix]; here && prefix != "" {
		return "", false
	}
	if version, ok := m.cached[prefix]; ok {
		name, err := module.EscapePath(version.Path)
		dir := filepath.Join(toolchain().cache, name+"@"+version.Version, importPath[len(prefix):])
		return dir, err == nil && filepath.IsAbs(dir)
	}
	// Skip runtime and internal/. They are much of the standard library's size,
	// and never return one of the project's types.
	return filepath.Join(toolchain().root, "src", importPath), importPath != "runtime" && !strings.HasPrefix(importPath, "internal/")
}

type folders struct{ root, cache string }

// toolchain returns GOROOT and GOMODCACHE. It runs go in /, because a
// go.mod could make it download another toolchain.
var toolchain = sync.OnceValue(func() folders {
	cmd := exec.Command("go", "env", "GOROOT", "GOMODCACHE")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local")
	out, _ := cmd.Output()
	root, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return folders{root, cache}
})

// platform is the target of a build.
type platform struct {
	os, arch string
	// tags are build tags, separated by spaces.
	tags string
	cgo  bool
}

type builtKey struct {
	platform platform
	file     string
}

func (l *language) builds(p platform, file string) bool {
	return l.built.Get(builtKey{p, file}, func() bool {
		content, _ := l.tree.Read(file)
		return p.builds(file, content)
	})
}

func (p platform) builds(file string, content []byte) bool {
	ctx := build.Default
	ctx.GOOS, ctx.GOARCH, ctx.CgoEnabled, ctx.BuildTags = p.os, p.arch, p.cgo, strings.Fields(p.tags)
	ctx.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	// An error means a broken import or the like, which does not exclude the file from the build.
	match, err := ctx.MatchFile(path.Dir(file), path.Base(file))
	return match || err != nil
}

var (
	buildLine = regexp.MustCompile(`(?m)^//go:build (.*)`)
	buildTag  = regexp.MustCompile(`!?[\w.]+`)
)

// platformOf returns a platform on which the file is built, preferring this machine's.
func (l *language) platformOf(file string) platform {
	host := platform{os: build.Default.GOOS, arch: build.Default.GOARCH, cgo: true}
	content, _ := l.tree.Read(file)
	tags := strings.Join(buildTag.FindAllString(string(buildLine.Find(content)), -1), " ")
	for _, tags := range []string{"", tags} {
		for _, system := range []string{host.os, "linux", "darwin", "windows", "freebsd", "js"} {
			for _, arch := range []string{host.arch, "amd64", "arm64", "wasm"} {
				for _, cgo := range []bool{true, false} {
					if p := (platform{system, arch, tags, cgo}); l.builds(p, file) {
						return p
					}
				}
			}
		}
	}
	return host
}
