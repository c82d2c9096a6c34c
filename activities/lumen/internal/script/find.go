package script

import (
	"cmp"
	"fmt"
	"slices"
)

// finding is the result of looking up a member: its declaration, or why the
// lookup failed. Both are unset if there is no such member.
type finding struct {
	file   *file
	decl   *decl
	failed value
}

func (x finding) absent() bool { return x.decl == nil && x.failed.why == "" }

func (r *resolver) member(f *file, of value, e expr) value {
	switch {
	case !of.hasMembers() && of.why != "":
		return value{why: of.why, ambiguous: of.ambiguous}
	case !of.hasMembers():
		return r.eval(f, 0)
	case e.Name == "prototype" && !of.instance:
		return value{holder: of.holder, instance: true}
	}
	x := r.find(of, e, map[holder]bool{})
	switch {
	case x.absent() && e.Name == "default" && of.module != nil && (!of.module.ES || of.module.Whole != nil):
		return of
	case x.absent() && of.module != nil:
		return unknown("is not exported by %s", of.module.path)
	case x.absent():
		return unknown("is no member that is declared for what it is taken from")
	case x.decl == nil:
		return x.failed
	}
	written := cmp.Or(r.written(f, of, x, e), r.written(x.file, of, x, e))
	v := r.declared(x.file, x.decl, written != "")
	if written != "" && v.ambiguous {
		v.why += " at " + written
	}
	v.imported, v.typeOnly = of.module != nil, v.typeOnly || of.typeOnly
	return v
}

// written returns the "file:line" at which f may assign to the member that the lookup result x refers to, or
// "".
func (r *resolver) written(f *file, of value, x finding, e expr) string {
	for _, w := range f.Writes[e.Name] {
		to := r.eval(f, w.Of)
		if to.made != nil && of.made != nil && to.made != of.made {
			continue
		}
		if to.file != nil && to.holder == of.holder && to.instance == of.instance || r.find(to, e, map[holder]bool{}).decl == x.decl {
			return fmt.Sprintf("%s:%d", f.path, w.Line)
		}
	}
	return ""
}

func (r *resolver) find(of value, e expr, seen map[holder]bool) finding {
	if !of.hasMembers() {
		return finding{failed: unknown("may come from a base class, a spread, a computed key or a module that cannot be followed")}
	}
	if of.module != nil {
		if x := r.findIn(holder{of.module, exportScope}, value{}, e, seen); !x.absent() {
			return x
		}
	}
	if of.file == nil {
		return finding{}
	}
	return r.findIn(of.holder, of, e, seen)
}

func (r *resolver) findIn(h holder, of value, e expr, seen map[holder]bool) finding {
	if seen[h] {
		return finding{}
	}
	seen[h] = true
	s, key := h.file.Scopes[h.scope], e.Space.key(e.Name)
	if of.instance {
		key = instances.key(e.Name)
	}
	own := finding{file: h.file}
	if !of.super {
		own.decl = s.Names[key]
	}
	for _, spread := range slices.Backward(s.Spreads[cmp.Or(own.decl, &decl{}).After:]) {
		if x := r.find(r.eval(h.file, spread), e, seen); !x.absent() {
			return x
		}
	}
	if own.decl != nil {
		return own
	}
	for _, id := range s.Bases {
		base := r.eval(h.file, id)
		base.instance = of.instance
		if x := r.find(base, e, seen); !x.absent() {
			return x
		}
	}
	if e.Name == "default" {
		return finding{}
	}
	// A valid module never gets one name from two "export *" statements, so
	// a resolved one wins over an unresolved one.
	var found finding
	for _, id := range s.Stars {
		switch x := r.find(r.eval(h.file, id), e, seen); {
		case x.failed.ambiguous:
			return x
		case x.decl != nil && found.decl != nil:
			if a, b := r.declared(found.file, found.decl, false), r.declared(x.file, x.decl, false); a.at != b.at {
				return finding{failed: value{ambiguous: true, why: fmt.Sprintf("is exported by both %s and %s", found.file.path, x.file.path)}}
			}
		case x.decl != nil, found.absent():
			found = x
		}
	}
	return found
}
