package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/text"
)

// module is a file, a package, or a namespace package, which has only folders.
type module struct {
	file string
	dirs []string
}

func (m *module) String() string { return cmp.Or(m.file, strings.Join(m.dirs, " and ")) }

// source returns the file for a path without its extension: the .py file, or failing that the .pyi stub.
func (l *language) source(stem string) string { return l.tree.FirstFile(stem+".py", stem+".pyi") }

func (l *language) packageFile(dir string) string { return l.source(path.Join(dir, "__init__")) }

// find looks for a module or package in some folders.
func (l *language) find(dirs []string, name string) meaning {
	var found []module
	var namespace module
	for _, dir := range dirs {
		stem := path.Join(dir, name)
		if file := l.packageFile(stem); file != "" {
			found = append(found, module{file, []string{stem}})
		} else if file := l.source(stem); file != "" {
			found = append(found, module{file: file})
		} else if l.tree.IsDir(stem) {
			namespace.dirs = append(namespace.dirs, stem)
		}
	}
	switch {
	case len(found) > 1:
		return ambiguous("could come from %s or %s", found[0].file, found[1].file)
	case len(found) == 1:
		return l.loaded(found[0])
	case namespace.dirs != nil:
		return l.loaded(namespace)
	}
	return missing(name)
}

func missing(name string) meaning {
	return meaning{absent: true, why: "comes from the module " + name + ", which is not found in the project"}
}

func (l *language) loaded(m module) meaning {
	found := meaning{what: "the package " + m.String(), valueInfo: valueInfo{module: &m}}
	if m.file != "" {
		f := l.file(m.file)
		if f.err != nil {
			return unknown("comes from a module that cannot be read (%v)", f.err)
		}
		found.symbol = &f.Symbols[0]
	}
	return found
}

// module resolves a dotted module name from one of f's imports.
func (l *language) module(f *file, dotted string) meaning {
	return f.imports.Follow(&l.chain, dotted, circular, tooFar, func() meaning {
		rest := strings.TrimLeft(dotted, ".")
		names := strings.FieldsFunc(rest, func(c rune) bool { return c == '.' })
		var m meaning
		if dots := len(dotted) - len(rest); dots == 0 {
			m, names = l.absolute(f, names[0]), names[1:]
		} else if dir := path.Join(path.Dir(f.path), strings.Repeat("../", dots-1)); l.tree.IsDir(dir) {
			m = l.loaded(module{l.packageFile(dir), []string{dir}})
		} else {
			m = unknown("is imported from above the project's root")
		}
		for _, name := range names {
			if m.module != nil {
				m = l.find(m.module.dirs, name)
			}
		}
		if m.absent {
			m = missing(dotted)
		}
		m.absent = false
		return m
	})
}

func (l *language) absolute(f *file, name string) meaning {
	m := l.find(l.roots(f, name), name)
	if !slices.Contains(standardModules, name) && !slices.Contains(preloadedModules, name) {
		if m.absent {
			return l.find(l.ancestors(f), name)
		}
		return m
	}
	if m.symbol == nil || slices.Contains(preloadedModules, name) {
		return meaning{binding: code.Other, why: "comes from " + name + " in the standard library"}
	}
	// A project file shadows a standard module only if it is in the folder that Python is started in.
	first := "."
	if f.Script {
		first = path.Dir(f.path)
	}
	if l.find([]string{first}, name).symbol != m.symbol {
		return ambiguous("could come from %s or the standard library's %s", m.symbol.Path, name)
	}
	return m
}

// roots returns the folders in which a file's absolute import of a name may be found.
func (l *language) roots(f *file, name string) []string {
	var roots []string
	for below, dir := f.path, path.Dir(f.path); below != "."; below, dir = dir, path.Dir(dir) {
		in := func(name string) string { return path.Join(dir, name) }
		project := dir == "." || l.tree.FirstFile(in("pyproject.toml"), in("setup.py"), in("setup.cfg"), in("manage.py")) != ""
		own := below == f.path && !f.Relative
		switch {
		case project:
			roots = append(append(roots, dir, path.Join(dir, "src")), l.configuredRoots(dir)...)
		case l.packageFile(dir) != "":
			if own && f.Script && l.find([]string{dir}, name).symbol != &f.Symbols[0] {
				roots = append(roots, dir)
			}
		case own, path.Base(dir) == "src", path.Base(below) == name, l.packageFile(below) != "":
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// ancestors returns the folders above f's own that are outside every
// package. Python may be started in any of them.
func (l *language) ancestors(f *file) []string {
	var dirs []string
	for dir := path.Dir(path.Dir(f.path)); dir != "."; dir = path.Dir(dir) {
		if dirs = append(dirs, dir); l.packageFile(dir) != "" {
			dirs = nil
		}
	}
	return dirs
}

// configuredRoots returns the source folders that pyproject.toml names.
func (l *language) configuredRoots(dir string) []string {
	source, err := l.tree.Read(path.Join(dir, "pyproject.toml"))
	if err != nil {
		return nil
	}
	// Decode each tool's table separately, so that an unexpected shape in one does not spoil the other.
	var pytest struct {
		Tool struct {
			Pytest struct {
				Pythonpath []string
				Options    struct{ Pythonpath []string } `toml:"ini_options"`
			}
		}
	}
	var setuptools struct {
		Tool struct {
			Setuptools struct {
				Packages struct{ Find struct{ Where []string } }
			}
		}
	}
	_, _ = text.DecodeTOML(string(source), &pytest)
	_, _ = text.DecodeTOML(string(source), &setuptools)
	roots := slices.Concat(pytest.Tool.Pytest.Pythonpath, pytest.Tool.Pytest.Options.Pythonpath, setuptools.Tool.Setuptools.Packages.Find.Where)
	for i, root := range roots {
		roots[i] = path.Join(dir, root)
	}
	return roots
}

func (l *language) imported(f *file, b binding) meaning {
	m := l.module(f, b.Module)
	if m.module == nil || b.Member == "" {
		return m
	}
	if m.module.file == f.path {
		m = l.find(m.module.dirs, b.Member)
	} else {
		m = l.member(m.module, b.Member)
	}
	m.absent = false
	return m
}

// member returns what a module binds to a name, or else its submodule of that name.
func (l *language) member(m *module, name string) meaning {
	found := meaning{absent: true, why: "is not in the package " + m.String()}
	if m.file != "" {
		f := l.file(m.file)
		found = certain(f, f.Scopes[0].Names[name], code.Pos{}, l.named(f, 0, name))
	}
	// Python also falls back on the submodule during a circular import.
	if found.absent || found.why == circular.why {
		if sub := l.find(m.dirs, name); !sub.absent {
			return sub
		}
	}
	return found
}

// starred returns the meanings that a file's star imports may give a name. It skips
// the imports that a later, unconditional binding overrides.
func (l *language) starred(f *file, name string) []meaning {
	var meanings []meaning
	provided := false
	for _, star := range slices.Backward(f.Stars) {
		if slices.ContainsFunc(f.Scopes[0].Names[name], func(b binding) bool {
			return b.Kind != declared && b.Branch == span{} && b.At.Compare(star.At) > 0
		}) {
			break
		}
		var from meaning
		if star.Kind == imported {
			from = l.module(f, star.Module)
		}
		if from.module == nil {
			if !provided && name != "super" {
				meanings = append(meanings, unknown("may come from the import at %s:%d, which cannot be followed", f.path, star.At.Line))
			}
		} else if m := l.exported(from.module, name); !m.absent {
			m.typing = m.typing || star.Typing
			meanings, provided = append(meanings, m), provided || m.why == "" && star.Branch == span{}
		}
	}
	return meanings
}

// exported returns the meaning that "from m import *" gives a name.
func (l *language) exported(m *module, name string) meaning {
	if m.file == "" {
		return meaning{absent: true}
	}
	f := l.file(m.file)
	switch {
	case f.All != nil && slices.Contains(f.All.Names, name):
		return l.member(m, name)
	case f.All == nil && !strings.HasPrefix(name, "_"):
		return certain(f, f.Scopes[0].Names[name], code.Pos{}, l.named(f, 0, name))
	case f.All != nil && f.All.Open && !l.member(m, name).absent:
		return unknown("depends on the __all__ of %s, which is not a plain list", f.path)
	}
	return meaning{absent: true}
}
