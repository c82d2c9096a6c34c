package rust

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/text"
)

// cargo is a Cargo package: its folder and its parsed Cargo.toml.
type cargo struct {
	dir string
	manifest
}

type manifest struct {
	Package struct {
		Name, Workspace string
		// Edition is a year, or a table that inherits the workspace's. Build is the path of a build
		// script, or a boolean.
		Edition, Build any
	}
	Lib                       target
	Bin, Test, Example, Bench []target
	dependencies
	Target    map[string]dependencies
	Workspace *struct{ Dependencies map[string]dependency }
}

type target struct{ Name, Path string }

type dependencies struct {
	Normal map[string]dependency `toml:"dependencies"`
	Dev    map[string]dependency `toml:"dev-dependencies"`
	Build  map[string]dependency `toml:"build-dependencies"`
}

type dependency struct {
	path               string
	renamed, inherited bool
}

// UnmarshalTOML accepts a dependency table or a bare version string.
func (d *dependency) UnmarshalTOML(value any) error {
	table, _ := value.(map[string]any)
	d.path, _ = table["path"].(string)
	d.inherited, _ = table["workspace"].(bool)
	_, d.renamed = table["package"]
	return nil
}

// cargoAt returns the package that a folder's Cargo.toml describes, if there is one.
func (r *resolver) cargoAt(dir string) *cargo {
	return r.packages.Get(dir, func() *cargo {
		source, err := r.tree.Read(path.Join(dir, "Cargo.toml"))
		if err != nil {
			return nil
		}
		c := &cargo{dir: dir}
		// A manifest that does not parse still marks a package, which is assumed to have the default layout.
		_, _ = text.DecodeTOML(string(source), &c.manifest)
		return c
	})
}

func under(file, dir string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

func (c *cargo) library() string { return path.Join(c.dir, cmp.Or(c.Lib.Path, "src/lib.rs")) }

func identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (c *cargo) libraryName() string { return cmp.Or(c.Lib.Name, identifier(c.Package.Name)) }

// rootFiles returns the root file of each of a package's crates.
func (r *resolver) rootFiles(c *cargo) []string {
	script, _ := c.Package.Build.(string)
	files := []string{c.library(), path.Join(c.dir, "src/main.rs"), path.Join(c.dir, "build.rs"), path.Join(c.dir, script)}
	for _, t := range slices.Concat(c.Bin, c.Test, c.Example, c.Bench) {
		files = append(files, path.Join(c.dir, t.Path))
	}
	for _, dir := range []string{"src/bin", "tests", "examples", "benches"} {
		for _, name := range r.tree.List(path.Join(c.dir, dir)) {
			files = append(files, path.Join(c.dir, dir, name), path.Join(c.dir, dir, name, "main.rs"))
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return path.Ext(file) != ".rs" || !r.tree.IsFile(file) })
}

// crate returns the root of the library that from refers to by name, or nil if its source is not in
// the tree. declared says that a crate of that name is available at all.
func (r *resolver) crate(from *unit, name string) (root *unit, declared bool) {
	c := from.cargo
	if c == nil {
		return nil, standardCrates[name]
	}
	if name == c.libraryName() && from.root.path != c.library() && r.tree.IsFile(c.library()) {
		return r.root(c.library(), c), true
	}
	var found []*unit
	for _, group := range append(slices.Collect(maps.Values(c.Target)), c.dependencies) {
		for _, table := range []map[string]dependency{group.Normal, group.Dev, group.Build} {
			for key, d := range table {
				known := identifier(key)
				other, renamed := r.dependency(c, key, d)
				if other != nil && !renamed {
					known = other.libraryName()
				}
				if known == name && other == nil {
					found = append(found, nil)
				} else if known == name {
					found = append(found, r.root(other.library(), other))
				}
			}
		}
	}
	if found = slices.Compact(found); len(found) == 1 {
		return found[0], true
	}
	return nil, len(found) > 0 || standardCrates[name]
}

func (r *resolver) dependency(c *cargo, key string, d dependency) (other *cargo, renamed bool) {
	if d.inherited {
		for _, dir := range code.Upward(path.Join(c.dir, c.Package.Workspace)) {
			if w := r.cargoAt(dir); w != nil && w.Workspace != nil {
				c, d = w, w.Workspace.Dependencies[key]
				break
			}
		}
	}
	if d.path == "" || path.IsAbs(d.path) {
		return nil, d.renamed
	}
	return r.cargoAt(path.Join(c.dir, d.path)), d.renamed
}
