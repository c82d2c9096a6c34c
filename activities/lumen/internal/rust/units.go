//go:build cgo

package rust

import (
	"path"
	"slices"
	"strings"
)

// unit is a file at one place in a crate's module tree.
type unit struct {
	*facts
	path  string
	cargo *cargo
	root  *unit
	// parent is where it is declared, and dir where its own modules are.
	parent place
	dir    string
	// stray says that no crate declares it.
	stray bool
	// children go by their symbol, as facts from the index hold two copies of a module's def.
	children map[int]*unit
	memo     map[question]meaning
}

// place is a scope in a unit.
type place struct {
	*unit
	at int
}

func (p place) scope() *scope { return p.Scopes[p.at] }

// module returns the module that a place is in.
func (p place) module() place {
	for !p.scope().Module {
		p.at = p.scope().Parent
	}
	return p
}

// super returns the module around the one that a place is in. At the root, it has no unit.
func (p place) super() place {
	if p = p.module(); p.at != 0 {
		return place{p.unit, p.scope().Parent}.module()
	}
	if p.parent.unit == nil {
		return place{}
	}
	return p.parent.module()
}

// sees reports whether what a place defines is visible from p.
func (p place) sees(home place, v visibility) bool {
	switch home = home.module(); v {
	case public:
		return true
	case inCrate:
		return p.root == home.root
	case inParent:
		home = home.super()
	}
	for p = p.module(); p.unit != nil && p != home; {
		p = p.super()
	}
	return p.unit != nil
}

func (r *resolver) newUnit(file, dir string, c *cargo) *unit {
	f, err := r.facts(file)
	if err != nil {
		return nil
	}
	u := &unit{facts: f, path: file, dir: dir, cargo: c, children: map[int]*unit{}, memo: map[question]meaning{}}
	u.root = u
	return u
}

func (r *resolver) root(file string, c *cargo) *unit {
	key := file
	if c != nil {
		key += "\x00" + c.dir
	}
	if r.roots[key] == nil {
		r.roots[key] = r.newUnit(file, path.Dir(file), c)
	}
	return r.roots[key]
}

// moduleFile returns the file of a "mod x;", and the folder of its own modules.
func (r *resolver) moduleFile(u *unit, d *def) (file, dir string) {
	inline := ""
	for at := d.Scope; at != 0; at = u.Scopes[at].Parent {
		inline = path.Join(u.Scopes[at].Dir, inline)
	}
	if dir = path.Join(u.dir, inline); d.Path == conditionalPath || path.IsAbs(d.Path) {
		return "", ""
	}
	if d.Path != "" {
		if inline == "" {
			dir = path.Dir(u.path)
		}
		file = path.Join(dir, d.Path)
		return file, path.Dir(file)
	}
	dir = path.Join(dir, d.Name)
	switch flat, nested := dir+".rs", dir+"/mod.rs"; {
	case r.tree.IsFile(flat) == r.tree.IsFile(nested):
		return "", ""
	case r.tree.IsFile(flat):
		return flat, dir
	default:
		return nested, dir
	}
}

// enter returns the inside of a module. It has no unit if its file cannot be had.
func (r *resolver) enter(u *unit, d *def) place {
	if d.Body != 0 {
		return place{u, d.Body}
	}
	inner, known := u.children[d.Symbol]
	if !known {
		file, dir := r.moduleFile(u, d)
		for outer := u; outer != nil; outer = outer.parent.unit {
			if outer.path == file {
				return place{}
			}
		}
		if inner = r.newUnit(file, dir, u.cargo); inner != nil {
			inner.root, inner.parent = u.root, place{u, d.Scope}
		}
		u.children[d.Symbol] = inner
	}
	return place{inner, 0}
}

// units returns a readable file at each of its places in a module tree.
func (r *resolver) units(file string) []*unit {
	if r.placed[file] == nil {
		r.placed[file] = r.locate(file)
	}
	return r.placed[file]
}

func (r *resolver) locate(file string) []*unit {
	var c *cargo
	var roots []string
	for _, dir := range upward(path.Dir(file)) {
		if c = r.cargoAt(dir); c != nil {
			roots = r.rootFiles(c)
			break
		}
		if roots == nil {
			roots = slices.DeleteFunc([]string{path.Join(dir, "lib.rs"), path.Join(dir, "main.rs")}, func(f string) bool { return !r.tree.IsFile(f) })
		}
		if len(roots) == 0 {
			roots = nil
		}
	}
	if slices.Contains(roots, file) {
		return []*unit{r.root(file, c)}
	}
	// The whole tree is parsed only if the file is not where its path says.
	for _, everywhere := range []bool{false, true} {
		var found []*unit
		for _, root := range roots {
			if everywhere || under(file, path.Dir(root)) {
				found = append(found, r.descend(r.root(root, c), file, everywhere, map[string]bool{})...)
			}
		}
		if found != nil {
			return found
		}
	}
	dir := strings.TrimSuffix(file, ".rs")
	if path.Base(file) == "mod.rs" {
		dir = path.Dir(file)
	}
	u := r.newUnit(file, dir, c)
	u.stray = true
	return []*unit{u}
}

func (r *resolver) descend(u *unit, file string, everywhere bool, seen map[string]bool) (found []*unit) {
	switch {
	case u == nil || seen[u.path]:
		return nil
	case u.path == file:
		return []*unit{u}
	}
	seen[u.path] = true
	for _, d := range u.Mods {
		if d.Body != 0 || !everywhere && d.Path == "" && !strings.Contains(file, d.Name) {
			continue
		}
		if inner, dir := r.moduleFile(u, d); everywhere || inner == file || under(file, dir) {
			found = append(found, r.descend(r.enter(u, d).unit, file, everywhere, seen)...)
		}
	}
	return found
}
