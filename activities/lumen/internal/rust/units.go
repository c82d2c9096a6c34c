package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// unit is a file at one place in a crate's module tree.
type unit struct {
	*facts
	path  string
	cargo *cargo
	root  *unit
	// parent is the scope that has the file's mod declaration. dir is the folder of the file's own submodules.
	parent place
	dir    string
	// stray says that no crate declares the file as a module.
	stray bool
	// children is keyed by def.Symbol. A *def would not do, since facts loaded
	// from the cache hold two copies of each module's def.
	children map[int]*unit
	memo     code.Memo[question, meaning]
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

// super returns the parent of the module that a place is in. For the crate's root it returns the zero place.
func (p place) super() place {
	if p = p.module(); p.at != 0 {
		return place{p.unit, p.scope().Parent}.module()
	}
	if p.parent.unit == nil {
		return place{}
	}
	return p.parent.module()
}

// sees reports whether an item that is defined at home with visibility v is visible from p.
func (p place) sees(home place, v visibility) bool {
	switch home = home.module(); v {
	case public:
		return true
	case inCrate:
		return p.root == home.root
	case inParent:
		home = home.super()
	case private:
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
	u := &unit{facts: f, path: file, dir: dir, cargo: c, children: map[int]*unit{}}
	u.root = u
	return u
}

func (r *resolver) root(file string, c *cargo) *unit {
	key := file
	if c != nil {
		key += "\x00" + c.dir
	}
	return r.roots.Get(key, func() *unit { return r.newUnit(file, path.Dir(file), c) })
}

// moduleFile returns the file that "mod x;" refers to, and the folder of that
// file's submodules. Both are "" if the file is uncertain.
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

// enter returns the scope of a module's items, or the zero place if the module's file cannot be read.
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

// units returns one unit for each mod declaration of the file. If nothing declares the file, it returns a
// single unit that is marked stray. The file must be readable.
func (r *resolver) units(file string) []*unit {
	return r.placed.Get(file, func() []*unit { return r.locate(file) })
}

func (r *resolver) locate(file string) []*unit {
	var c *cargo
	var roots []string
	for _, dir := range code.Upward(path.Dir(file)) {
		if c = r.cargoAt(dir); c != nil {
			roots = r.rootFiles(c)
			break
		}
		if len(roots) == 0 {
			roots = slices.DeleteFunc([]string{path.Join(dir, "lib.rs"), path.Join(dir, "main.rs")}, func(f string) bool { return !r.tree.IsFile(f) })
		}
	}
	if slices.Contains(roots, file) {
		return []*unit{r.root(file, c)}
	}
	// First follow only the modules that match the file's path. Parse the whole module tree only if that fails.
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
