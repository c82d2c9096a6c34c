package golang

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// library caches type-checked packages from the toolchain and the module cache. They never
// change and take seconds to check, so all questions share them.
type library struct {
	mu       sync.Mutex
	platform platform
	modules  modules
	fset     *token.FileSet
	packages packages
	// missing has the folders that did not exist.
	missing map[string]bool
}

var libraries = struct {
	sync.Mutex
	byBuild map[string]*library
}{byBuild: map[string]*library{}}

func libraryFor(p platform, m modules) *library {
	const most = 4
	key := fmt.Sprint(p, m)
	libraries.Lock()
	defer libraries.Unlock()
	if lib := libraries.byBuild[key]; lib != nil && !lib.outdated() {
		return lib
	}
	if len(libraries.byBuild) >= most {
		clear(libraries.byBuild)
	}
	lib := &library{platform: p, modules: m, fset: token.NewFileSet(), packages: packages{}, missing: map[string]bool{}}
	libraries.byBuild[key] = lib
	return lib
}

// outdated reports whether a package that was missing has been downloaded since.
func (lib *library) outdated() bool {
	lib.mu.Lock()
	defer lib.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Keys(lib.missing)), code.Installed)
}

// load returns an external package. It tells the tree which folders were missing, so
// that a cached answer expires once they are downloaded.
func (lib *library) load(tree *code.Tree, importPath string) (*types.Package, error) {
	if !filepath.IsAbs(toolchain().root) {
		tree.LookedOutside() // Go is not installed, but may be later, so the answer must not be cached
		return nil, errNotLoaded
	}
	lib.mu.Lock()
	defer lib.mu.Unlock()
	pkg, err := libraryImporter{lib, tree.Context()}.Import(importPath)
	for dir := range lib.missing {
		tree.Lacks(dir)
	}
	return pkg, err
}

type libraryImporter struct {
	*library
	ctx context.Context
}

// Import implements types.Importer. The package that it returns has its absolute folder as its path.
func (lib libraryImporter) Import(importPath string) (*types.Package, error) {
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	dir, ok := lib.modules.outside(importPath)
	if !ok || lib.ctx.Err() != nil {
		return nil, errNotLoaded
	}
	_, known := lib.packages[dir]
	pkg, err := lib.packages.load(dir, func() *types.Package { return lib.check(dir) })
	if !known && lib.ctx.Err() != nil {
		delete(lib.packages, dir) // checking was cancelled, so the package may be incomplete
	}
	return pkg, err
}

func (lib libraryImporter) check(dir string) *types.Package {
	entries, err := os.ReadDir(dir)
	if err != nil {
		lib.missing[dir] = true
	}
	var files []*ast.File
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		if path.Ext(name) != ".go" || isTest(name) {
			continue
		}
		if source, err := os.ReadFile(name); err == nil && lib.platform.builds(name, source) {
			if file, _ := parse(lib.fset, name, source); importable(file) {
				files = append(files, withoutBodies(file))
			}
		}
	}
	return check(lib, lib.fset, dir, files, nil)
}

// isOutside reports whether an object comes from an external package, and so has no position in the tree's files.
func isOutside(object types.Object) bool {
	return object.Pkg() != nil && filepath.IsAbs(object.Pkg().Path())
}
