package golang

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
)

// reach is how much code a loader type-checks. The Uses method starts with the smallest reach, which
// settles most questions, and widens it while any name is unresolved. A small reach can resolve a name
// wrongly only if the name is selected through an embedded type.
type reach int

const (
	twoFiles reach = iota
	twoPackages
	wholeTree
	// ownImports also loads the external packages that the searched file imports.
	ownImports
	dependencies
)

type loaderKey struct {
	reach    reach
	platform platform
	// target is the file that has the definition. module is the folder of the searched file's go.mod.
	target, module string
	// tested is the searched file's folder if that file is an external test (package x_test). The folder's
	// package is then loaded with its test files.
	tested string
	// asker is the file being searched. It is set only when reach is ownImports.
	asker *ast.File
}

// loader type-checks packages from their source, without function bodies.
type loader struct {
	*language
	loaderKey
	modules  modules
	packages packages
	library  *library
	// bound holds the type information of each fully checked file. asked holds the folders of those files.
	bound map[string]*types.Info
	asked map[string]bool
}

func (l *language) loader(key loaderKey) *loader {
	if key.reach != ownImports {
		key.asker = nil
	}
	if key.reach >= wholeTree {
		key.target = ""
	}
	return l.loaders.Get(key, func() *loader {
		return &loader{
			language: l, loaderKey: key, modules: l.modulesAt(key.module),
			packages: packages{}, bound: map[string]*types.Info{}, asked: map[string]bool{},
		}
	})
}

func (l *language) file(name string) (*ast.File, error) {
	if l.files[name] == nil {
		source, err := l.tree.Read(name)
		if err != nil {
			return nil, err
		}
		l.files[name], _ = parse(l.fset, name, source)
	}
	return l.files[name], nil
}

var errNotLoaded = errors.New("not loaded")

// Import implements types.Importer. The package that it returns has its folder as its path.
func (l *loader) Import(importPath string) (*types.Package, error) {
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	dir, ok := l.locate(l.modules, importPath)
	if !ok && (l.reach == dependencies || l.reach == ownImports && imports(l.asker, importPath)) {
		if l.library == nil {
			l.library = libraryFor(l.platform, l.modules)
		}
		return l.library.load(l.tree, importPath)
	}
	if !ok || l.reach < wholeTree && dir != path.Dir(l.target) || l.tree.Context().Err() != nil {
		return nil, errNotLoaded
	}
	return l.packages.load(dir, func() *types.Package {
		files := slices.DeleteFunc(l.filesOf(dir, dir == l.tested, ""), func(f *ast.File) bool { return !importable(f) })
		return check(l, l.fset, dir, files, nil)
	})
}

// packages holds type-checked packages by folder. An entry is nil if the folder has no package.
type packages map[string]*types.Package

// load returns a folder's package, calling check only the first time.
func (p packages) load(dir string, check func() *types.Package) (*types.Package, error) {
	if _, begun := p[dir]; !begun {
		p[dir] = nil // an import cycle ends here
		p[dir] = check()
	}
	if p[dir] == nil {
		return nil, errNotLoaded
	}
	return p[dir], nil
}

// filesOf returns the Go files of a folder that the loader's reach and platform include.
func (l *loader) filesOf(dir string, tests bool, except string) []*ast.File {
	names := []string{path.Base(l.target)}
	if l.reach > twoFiles {
		names = l.tree.List(dir)
	} else if dir != path.Dir(l.target) {
		return nil
	}
	var files []*ast.File
	for _, name := range names {
		name = path.Join(dir, name)
		if path.Ext(name) != ".go" || name == except || isTest(name) && !tests || !l.builds(l.platform, name) {
			continue
		}
		if file, err := l.file(name); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func imports(f *ast.File, importPath string) bool {
	return slices.ContainsFunc(f.Imports, func(i *ast.ImportSpec) bool { return strings.Trim(i.Path.Value, "\"`") == importPath })
}

func importable(f *ast.File) bool {
	return f.Name.Name != "main" && !strings.HasSuffix(f.Name.Name, "_test")
}

// check type-checks a package, or returns nil if it has no files. It ignores errors, which may be in code that
// is irrelevant to the question.
func check(from types.Importer, fset *token.FileSet, dir string, files []*ast.File, info *types.Info) *types.Package {
	if len(files) == 0 {
		return nil
	}
	config := types.Config{Importer: from, FakeImportC: true, IgnoreFuncBodies: info == nil, Error: func(error) {}}
	pkg, _ := config.Check(dir, fset, files, info)
	return pkg
}

// bind returns what the names in a file refer to. A hint asks about one file, so at first only that file's
// function bodies are checked. When a second file of the package is asked about, all are checked at once.
func (l *loader) bind(name string, file *ast.File) *types.Info {
	if info := l.bound[name]; info != nil {
		return info
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}}
	dir := path.Dir(name)
	others := slices.DeleteFunc(l.filesOf(dir, isTest(name), name), func(f *ast.File) bool { return f.Name.Name != file.Name.Name })
	if strings.HasSuffix(file.Name.Name, "_test") {
		dir += "_test"
	}
	for i, f := range others {
		// Share the result only among tests or among non-tests, since a non-test file must not see what
		// the tests declare.
		if other := l.fset.File(f.FileStart).Name(); l.asked[dir] && l.reach > twoFiles && isTest(other) == isTest(name) {
			l.bound[other] = info
		} else {
			others[i] = withoutBodies(f)
		}
	}
	check(l, l.fset, dir, append(others, file), info)
	l.bound[name], l.asked[dir] = info, true
	return info
}
