package rust

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

type state uint8

const (
	absent state = iota
	unknown
	ambiguous
	// outside is something from the prelude, or from a crate whose source is not in the tree.
	outside
	found
	// bounded is a type that is known only by its traits.
	bounded
)

// meaning is what a path refers to, or the type of a value. A reference
// type is treated as the type that it points to.
type meaning struct {
	state state
	// why explains the states unknown and ambiguous. It completes the sentence "NAME at FILE:LINE …".
	why string
	// path is the full path of an item from outside the project, such as one in std.
	path string
	unit *unit
	def  *def
	// inside is the scope of a module's items. It is set only for a module.
	inside place
	// args are a type's generic arguments, or the traits of a bounded type.
	args []meaning
	// pending marks a memo entry that is still being computed, to detect cycles.
	pending bool
}

func unsure(format string, args ...any) meaning {
	return meaning{state: unknown, why: fmt.Sprintf(format, args...)}
}

func (m meaning) is(r role) bool { return m.def != nil && m.def.Role == r }

func (m meaning) same(o meaning) bool {
	return m.state == o.state && m.unit == o.unit && m.def == o.def && m.inside == o.inside && m.path == o.path
}

func (m meaning) name() string {
	if m.def != nil {
		return m.def.Name
	}
	return code.LastPart(m.path)
}

func (m meaning) String() string {
	switch {
	case m.state == outside:
		return m.path + ", from outside the tree"
	case m.state != found:
		return "something that cannot be followed"
	case m.def == nil:
		return "the module of " + m.inside.path
	case m.def.Symbol > 0:
		s := m.unit.Symbols[m.def.Symbol]
		return fmt.Sprintf("%s %s (%s:%d)", s.Kind, cmp.Or(s.Alias, s.Name), m.unit.path, s.Pos.Line)
	case m.is(variant):
		return "an enum's variant"
	case m.is(parameter):
		return "a generic parameter"
	}
	return "a local binding"
}

// one returns the meaning that all candidates share, ignoring absent
// ones. If they differ, the result is ambiguous.
func one(candidates []meaning) meaning {
	var distinct []meaning
	var names []string
	for _, m := range candidates {
		if m.state == ambiguous {
			return m
		}
		if m.state != absent && len(distinct) < 5 && !slices.ContainsFunc(distinct, m.same) {
			distinct, names = append(distinct, m), append(names, m.String())
		}
	}
	switch len(distinct) {
	case 0:
		return meaning{}
	case 1:
		return distinct[0]
	}
	return meaning{state: ambiguous, why: "could be " + strings.Join(names, " or ")}
}

// question is a memo key. It asks for an expression's meaning in a namespace, or for its type if space is 0.
type question struct {
	expr  int
	space space
}

// once memoises work. A question that depends on itself gets an absent meaning at the point of the cycle.
func (r *resolver) once(u *unit, q question, work func(e expr) meaning) meaning {
	m := u.memo.Follow(&r.chain, q, meaning{pending: true}, tooFar, func() meaning { return work(u.Exprs[q.expr]) })
	m.pending = false
	return m
}

var tooFar = unsure("is reached through too many steps")

// resolve returns what a path or a method's name refers to. Unlike typ, it does not follow type aliases.
func (r *resolver) resolve(u *unit, i int, in space) meaning {
	return r.once(u, question{i, in}, func(e expr) meaning {
		p := place{u, e.Scope}
		switch e.Op {
		case opName, opImported, opGlobal, opCrate:
			return r.head(p, e, in)
		case opMember:
			switch base := r.typ(u, e.Of); {
			case u.Exprs[e.Of].Op == opQualified:
				q := u.Exprs[e.Of]
				return r.associated(p, r.typ(u, q.Of), r.typ(u, q.Args[0]), e.Name, in, false)
			case base.inside.unit != nil && e.Name == "super":
				return moduleAt(base.inside.super())
			case base.inside.unit != nil:
				return r.member(base.inside, e.Name, in, p, false, map[place]bool{})
			case base.state == outside:
				return meaning{state: outside, path: base.path + "::" + e.Name}
			default:
				return r.associated(p, base, meaning{}, e.Name, in, false)
			}
		case opMethod:
			return r.associated(p, r.typeOf(u, e.Of), meaning{}, e.Name, values, true)
		case opGeneric:
			return r.resolve(u, e.Of, in)
		default:
			return unsure("is reached through a type that cannot be followed")
		}
	})
}

func moduleAt(p place) meaning {
	if p.unit == nil || p.at == 0 && p.stray {
		return unsure("is in a file that no crate declares with mod")
	}
	return meaning{state: found, inside: p}
}

// head resolves the first name of a path.
func (r *resolver) head(p place, e expr, in space) meaning {
	root := place{p.root, 0}
	switch {
	case e.Name == "crate", e.Op == opCrate && e.Name == "self":
		return moduleAt(root)
	case e.Name == "super":
		return moduleAt(p.super())
	case e.Name == "self" && in == types:
		return meaning{state: found, inside: p.module()}
	}
	// In Rust 2015, the default edition, these paths start at the crate's root.
	old := p.cargo != nil && (p.cargo.Package.Edition == nil || p.cargo.Package.Edition == "2015")
	if old && (e.Op == opImported || e.Op == opGlobal) {
		if m := r.member(root, e.Name, in, p, false, map[place]bool{}); m.state != absent {
			return m
		}
	}
	var library *unit
	declared := false
	if in == types && !capital(e.Name) {
		library, declared = r.crate(p.unit, e.Name)
	}
	if e.Op == opName || e.Op == opImported {
		// In a use path, a crate's name wins over glob imports, since rustc rejects a glob that shadows a
		// crate there.
		if m := r.lookup(p, e.Name, in, e.Op == opName || !declared); m.state != absent {
			return m
		}
	}
	for _, d := range root.scope().Names[e.Name] {
		if e.Op != opCrate && in == types && d.Role == imported && root.Exprs[d.Expr].Op == opCrate {
			return r.resolve(root.unit, d.Expr, types)
		}
	}
	switch {
	case library != nil:
		return moduleAt(place{library, 0})
	case declared || in == types && preludeTypes[e.Name]:
		return meaning{state: outside, path: e.Name}
	case in == types && !capital(e.Name) && e.Op != opName:
		return unsure("comes through %s, which is no module here and no dependency in Cargo.toml", e.Name)
	}
	return meaning{}
}

var preludeTypes = set(`Box Option Result Vec String Clone Default Drop From Into TryFrom TryInto AsRef AsMut Iterator IntoIterator
	DoubleEndedIterator ExactSizeIterator Extend FromIterator PartialEq PartialOrd Ord ToString ToOwned`)

// lookup finds a name from a scope outward, as far as its module.
func (r *resolver) lookup(from place, name string, in space, globs bool) meaning {
	var maybe []meaning
	for p := from; ; p.at = p.scope().Parent {
		s := p.scope()
		m, cfg := r.declared(p, name, in, func(*def) bool { return true })
		if globs && (m.state == absent || cfg) && len(s.Globs) > 0 {
			other := r.globbed(p, name, in, from, false, map[place]bool{p: true})
			cfg = cfg || slices.ContainsFunc(s.Globs, func(g *def) bool { return g.Cfg })
			if m = one([]meaning{m, other}); m.state == absent && !s.Module {
				m = r.unseenGlob(p, name)
			}
		}
		if m.is(pattern) && !s.Module {
			if outer := r.lookup(place{p.unit, s.Parent}, name, in, globs); outer.is(constant) || outer.is(data) || outer.is(variant) {
				return outer
			}
		}
		if maybe = append(maybe, m); m.state != absent && !cfg || s.Module {
			return one(maybe)
		}
	}
}

// unseenGlob returns an unknown meaning if a block has an unresolved glob import that may shadow the name, and
// otherwise the zero meaning.
func (r *resolver) unseenGlob(p place, name string) meaning {
	for _, g := range p.scope().Globs {
		m := r.typ(p.unit, g.Expr)
		crate, _, _ := strings.Cut(m.path, "::")
		onlyCapitals := m.state == outside && (capital(m.name()) || standardCrates[crate] && m.name() == "prelude")
		if m.state != found && m.state != absent && (capital(name) || !onlyCapitals) {
			return unsure("may come from a glob import in its block, which cannot be followed")
		}
	}
	return meaning{}
}

// declared finds what a scope itself defines or imports by name, and whether that depends on a cfg.
func (r *resolver) declared(p place, name string, in space, visible func(*def) bool) (m meaning, cfg bool) {
	var sure, doubtful []meaning
	cfg = true
	for _, d := range p.scope().Names[name] {
		if d.Space&in == 0 {
			continue
		}
		m := r.meaningOf(p.unit, d, in)
		if m.state == absent {
			continue
		}
		if !visible(d) {
			m = meaning{}
		}
		// Prefer a resolved definition. An unresolved one of the same name must be in
		// another namespace, or rustc would reject the pair.
		if cfg = cfg && d.Cfg; m.state == found || m.state == ambiguous || d.Cfg {
			sure = append(sure, m)
		} else {
			doubtful = append(doubtful, m)
		}
	}
	if len(sure) == 0 || slices.ContainsFunc(p.scope().Names[name], func(d *def) bool { return d.Cfg }) {
		sure = append(sure, doubtful...)
	}
	return one(sure), cfg && len(sure) > 0
}

func (r *resolver) meaningOf(u *unit, d *def, in space) meaning {
	switch d.Role {
	case hidden:
		return unsure("may be defined by a macro, or by code that cannot be parsed")
	case selfType:
		return r.typ(u, d.Expr)
	case module:
		return meaning{state: found, unit: u, def: d, inside: r.enter(u, d)}
	case imported:
		if u.memo[question{d.Expr, in}].pending {
			return meaning{}
		}
		m := r.resolve(u, d.Expr, in)
		if m.state == absent && r.resolve(u, d.Expr, types).state == absent && r.resolve(u, d.Expr, values).state == absent {
			return unsure("is imported from where no definition of it can be found")
		}
		return m
	default:
		return meaning{state: found, unit: u, def: d}
	}
}

// member finds a name in the module p. With viaGlob, it finds only the items that are visible to asker.
func (r *resolver) member(p place, name string, in space, asker place, viaGlob bool, seen map[place]bool) meaning {
	if seen[p] {
		return meaning{}
	}
	seen[p] = true
	shadowed := false
	m, cfg := r.declared(p, name, in, func(d *def) bool {
		shadowed = true
		return !viaGlob || asker.sees(p, d.Vis)
	})
	if shadowed && !cfg {
		return m
	}
	return one([]meaning{m, r.globbed(p, name, in, asker, viaGlob, seen)})
}

// globbed finds a name through a scope's glob imports. It ignores an unresolved glob, since rustc would reject
// two globs that give the same name. The exception is when a cfg chooses between them.
func (r *resolver) globbed(p place, name string, in space, asker place, viaGlob bool, seen map[place]bool) meaning {
	var all []meaning
	unseen, always := false, false
	for _, g := range p.scope().Globs {
		if viaGlob && !asker.sees(p, g.Vis) {
			continue
		}
		var m meaning
		switch from := r.typ(p.unit, g.Expr); {
		case from.inside.unit != nil:
			m = r.member(from.inside, name, in, asker, true, seen)
		case from.is(data):
			m, _ = r.declared(place{from.unit, from.def.Body}, name, in, func(*def) bool { return true })
		default:
			unseen = unseen || g.Cfg
		}
		all, always = append(all, m), always || m.state != absent && !g.Cfg
	}
	m := one(all)
	if m.state == found && unseen && !always {
		return unsure("may come from another glob import, depending on a cfg")
	}
	return m
}
