package rust

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

var (
	// pointerMethods are methods of Box, Rc and Arc themselves, which take precedence over those of the value inside.
	pointerMethods = set(`clone clone_from as_ref as_mut borrow borrow_mut deref deref_mut into try_into to_owned to_string
		fmt eq ne cmp partial_cmp lt le gt ge hash type_id drop downcast`)
	// consuming lists standard trait methods that take self by value. They take
	// precedence over an inherent method that borrows self.
	consuming = map[string]map[string]bool{
		"Iterator": set("count last min max sum product map filter fold take skip chain zip rev collect enumerate for_each into_iter"),
		"Ord":      set("min max clamp"),
	}
)

// associated finds a method, constant or variant of the type owner. If the parameter `only` is a trait,
// the search is limited to that trait. dot says that the name is called as value.name().
func (r *resolver) associated(from place, owner, only meaning, name string, in space, dot bool) meaning {
	outer := owner
	if dot {
		if owner = owner.pointee(); outer.pointer() && pointerMethods[name] {
			return unsure("may be the method of the %s, not of what it holds", outer.name())
		}
	}
	switch {
	case owner.state == unknown, owner.state == ambiguous:
		return owner
	case owner.is(module):
		return unsure("is in module %s, whose file cannot be found for certain", owner.def.Name)
	case owner.state == outside:
		return unsure("is reached through %s", owner)
	case owner.state == absent:
		return untyped
	case !owner.is(data) && only.state != absent:
		return r.ofTrait(only, name, in, map[*def]bool{})
	case !owner.is(data):
		return r.ofTrait(owner, name, in, map[*def]bool{})
	}
	if m, _ := r.declared(place{owner.unit, owner.def.Body}, name, in, func(*def) bool { return !dot }); m.state != absent {
		return m
	}
	s := search{resolver: r, from: from, outer: outer, owner: owner, only: only, name: name, in: in, dot: dot, seen: map[*unit]bool{}}
	// If the type's own file has an unconditional inherent item, only an imported trait
	// can compete with it, so the crate need not be searched.
	if s.look(owner.unit); len(s.inherent) == 0 || s.partial {
		s.lookEverywhere()
	} else if dot {
		s.lookAtImports()
	}
	return s.choose()
}

// ofTrait finds an item of a trait, of its supertraits, or of a type's bounds.
func (r *resolver) ofTrait(m meaning, name string, in space, seen map[*def]bool) meaning {
	var bounds, all []meaning
	switch {
	case m.state == bounded:
		bounds = m.args
	case !m.is(trait) && !m.is(parameter) || seen[m.def]:
		return meaning{}
	default:
		if seen[m.def] = true; m.is(trait) {
			if own, _ := r.declared(place{m.unit, m.def.Body}, name, in, func(*def) bool { return true }); own.state != absent {
				return own
			}
		}
		for _, bound := range m.def.Bounds {
			bounds = append(bounds, r.typ(m.unit, bound))
		}
	}
	for _, bound := range bounds {
		all = append(all, r.ofTrait(bound, name, in, seen))
	}
	return one(all)
}

// search collects the methods and other items with a given name from the impl blocks of a struct or enum.
type search struct {
	*resolver
	from place
	// outer is the receiver's type, which may be a pointer to owner. only, if set, is the one trait to look in.
	outer, owner, only meaning
	name               string
	in                 space
	dot                bool

	seen     map[*unit]bool
	inherent []meaning
	// partial says that an inherent item exists only under a cfg, or only for some type arguments.
	partial bool
	// ofTraits are items from trait impls for the type itself. blanket are items from generic impls that may
	// apply.
	ofTraits, blanket []candidate
	// early are items that Rust may find before the type's own method, such as those of an impl for a pointer
	// to it.
	early []meaning
}

type candidate struct{ trait, item meaning }

func (s *search) look(u *unit) {
	if s.seen[u] {
		return
	}
	s.seen[u] = true
	for _, i := range u.Impls {
		body := place{u, i.Body}
		if i.Trait == 0 && (s.only.state != absent || body.scope().Names[s.name] == nil) {
			continue
		}
		typ := s.typ(u, i.Type)
		samePointer := s.outer.pointer() && typ.pointer() && typ.name() == s.outer.name()
		onPointer := s.dot && samePointer && (typ.pointee().same(s.owner) || typ.pointee().is(parameter))
		if !typ.same(s.owner) && !typ.is(parameter) && !onPointer {
			continue
		}
		item, _ := s.declared(body, s.name, s.in, func(d *def) bool {
			return d.Role == hidden || (i.Trait != 0 || s.from.sees(body, d.Vis)) && (!s.dot || d.Receiver != "")
		})
		if i.Trait == 0 {
			if item.state != absent {
				s.inherent = append(s.inherent, item)
				s.partial = s.partial || i.Cfg || item.def != nil && item.def.Cfg ||
					slices.ContainsFunc(typ.args, func(m meaning) bool { return !m.is(parameter) || m.def.Bounds != nil })
			}
			continue
		}
		of := s.typ(u, i.Trait)
		if of.state == outside && s.dot && consuming[of.name()][s.name] && item.state == absent {
			s.early = append(s.early, meaning{state: outside, path: of.path + "::" + s.name})
		}
		if item.state == absent && of.is(trait) {
			item, _ = s.declared(place{of.unit, of.def.Body}, s.name, s.in, func(d *def) bool { return !s.dot || d.Receiver != "" })
		}
		switch {
		case item.state == absent, s.only.state != absent && !of.same(s.only), s.only.state == absent && !s.inScope(of):
		case onPointer, i.ForReference && s.dot && item.def != nil && item.def.Receiver == byValue && typ.is(parameter):
			s.early = append(s.early, item)
		case i.ForReference && typ.is(parameter):
		case typ.is(parameter):
			s.blanket = append(s.blanket, candidate{of, item})
		default:
			s.ofTraits = append(s.ofTraits, candidate{of, item})
		}
	}
}

// inScope reports whether a trait is in scope at s.from, so that its methods can be called there.
func (s *search) inScope(of meaning) bool {
	if of.state == outside && preludeTypes[of.name()] {
		return true
	}
	for p := s.from; ; p.at = p.scope().Parent {
		if t := p.scope().Trait; t != 0 && s.typ(p.unit, t).same(of) {
			return true
		}
		for _, name := range []string{of.name(), renamed + of.name()} {
			if p.scope().Names[name] == nil && p.scope().Globs == nil {
				continue
			}
			if m := s.lookup(p, name, types, true); m.same(of) || m.state == outside && of.state == outside && m.name() == of.name() {
				return true
			}
		}
		if p.scope().Module {
			return false
		}
	}
}

// lookAtImports looks in the file of the use, and in those of the traits and globs that it imports.
func (s *search) lookAtImports() {
	s.look(s.from.unit)
	for p := s.from; ; p.at = p.scope().Parent {
		imports := slices.Clone(p.scope().Globs)
		for name, defs := range p.scope().Names {
			if defs[0].Role == imported && capital(strings.TrimPrefix(name, renamed)) {
				imports = append(imports, defs...)
			}
		}
		slices.SortFunc(imports, func(a, b *def) int { return a.Expr - b.Expr })
		for _, d := range imports {
			if m := s.typ(p.unit, d.Expr); m.is(trait) {
				s.look(m.unit)
			} else if m.inside.unit != nil {
				s.look(m.inside.unit)
			}
		}
		if p.scope().Module {
			return
		}
	}
}

// lookEverywhere looks in every file, of the type's crate and the using crate,
// whose text contains the item's or the type's name.
func (s *search) lookEverywhere() {
	s.lookAtImports()
	for _, root := range []*unit{s.owner.unit.root, s.from.root} {
		for _, f := range s.withImpls(path.Dir(root.path)) {
			if !bytes.Contains(f.text, []byte(s.name)) && !bytes.Contains(f.text, []byte(s.owner.name())) {
				continue
			}
			if facts, err := s.facts(f.path); err != nil || len(facts.Impls) == 0 {
				continue
			}
			for _, u := range s.units(f.path) {
				if u.root == root {
					s.look(u)
				}
			}
		}
	}
}

func (s *search) choose() meaning {
	var all []meaning
	if len(s.inherent) > 0 {
		own := one(s.inherent)
		if own.def == nil || !s.dot && !s.partial {
			return own
		}
		// The type's own method wins over a trait's only if both take self in the same way, or if the own
		// method takes &self and the trait's takes &mut self.
		all = []meaning{own}
		for _, c := range slices.Concat(s.ofTraits, s.blanket) {
			if s.partial || c.item.def != nil && c.item.def.Receiver != own.def.Receiver && (own.def.Receiver != "&" || c.item.def.Receiver != "&mut") {
				all = append(all, c.item)
			}
		}
		if own.def.Receiver != byValue && (s.name == "into" || s.name == "try_into") {
			return unsure("may be the standard conversion of that name")
		}
		if own.def.Receiver != byValue || s.outer.pointer() {
			all = append(all, s.early...)
		}
		return one(all)
	}
	for _, c := range s.ofTraits {
		all = append(all, c.item)
	}
	for _, b := range s.blanket {
		if len(s.ofTraits) == 0 {
			return unsure("may be %s, from a blanket impl whose bounds are not checked", b.item)
		}
		if !slices.ContainsFunc(s.ofTraits, func(c candidate) bool { return c.trait.same(b.trait) }) {
			all = append(all, b.item)
		}
	}
	if len(all) > 0 && s.outer.pointer() {
		all = append(all, s.early...)
	}
	return one(all)
}

type source struct {
	path string
	text []byte
}

// withImpls returns the files under a folder that contain the word impl, except those of other packages.
func (r *resolver) withImpls(dir string) []source {
	return r.sources.Get(dir, func() (files []source) {
		for _, name := range r.tree.List(dir) {
			switch file := path.Join(dir, name); {
			case path.Ext(name) == ".rs":
				if text, _ := r.tree.Read(file); bytes.Contains(text, []byte("impl")) {
					files = append(files, source{file, text})
				}
			case name[0] != '.' && r.tree.IsDir(file) && r.cargoAt(file) == nil && !r.tree.IsFile(path.Join(file, "CACHEDIR.TAG")):
				files = append(files, r.withImpls(file)...)
			}
		}
		return files
	})
}
