package script

import (
	"cmp"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// alias declares a name as both a value and a type. from returns the
// expression that it refers to in each namespace.
func (w *walker) alias(in scopeID, name string, n *syntax.Node, typeOnly bool, from func(space) exprID) {
	for _, s := range []space{values, types} {
		w.declare(in, s.key(name), &decl{Line: n.Start.Line, Alias: true, TypeOnly: typeOnly, Value: from(s)})
	}
}

func (w *walker) local(name string, p place) func(space) exprID {
	return func(s space) exprID { return w.add(expr{Op: opName, Name: name, Space: s, Scope: p.scope}) }
}

func (w *walker) memberOf(of exprID, name string) func(space) exprID {
	return func(s space) exprID { return w.member(of, s, name) }
}

// export adds a name that has just been declared to the exports, if its declaration is exported.
func (w *walker) export(s space, name string, p place) {
	if p.exported {
		w.set(p.exports, s.key(name), &decl{Alias: true, Value: w.local(name, p)(s)})
	}
}

func (w *walker) imports(n *syntax.Node, p place) {
	if n.Type() == "import_alias" {
		if parts := n.Named(); len(parts) > 1 {
			e := w.Exprs[w.qualified(parts[1], p, false)]
			w.alias(p.scope, first(n).Text(), n, false, func(s space) exprID { e.Space = s; return w.add(e) })
		}
		return
	}
	w.ES = true
	clause, typeOnly := first(n), has(n, "type")
	if clause.Type() == "import_require_clause" {
		module := w.add(expr{Op: opRequire, Name: unquoted(clause.Field("source"))})
		w.alias(p.scope, first(clause).Text(), n, typeOnly, func(space) exprID { return module })
		return
	}
	module := w.add(expr{Op: opImport, Name: unquoted(n.Field("source"))})
	for _, part := range clause.Named() {
		switch part.Type() {
		case "identifier":
			w.alias(p.scope, part.Text(), n, typeOnly, w.memberOf(module, "default"))
		case "namespace_import":
			w.alias(p.scope, first(part).Text(), n, typeOnly, func(space) exprID { return module })
		case "named_imports":
			for _, s := range part.Named() {
				if name := s.Field("name"); name != nil {
					w.alias(p.scope, unquoted(s.Field("alias", "name")), s, typeOnly || has(s, "type"), w.memberOf(module, unquoted(name)))
				}
			}
		}
	}
}

func (w *walker) exports(n *syntax.Node, p place) {
	w.ES = w.ES || p.exports == exportScope
	declaration, value, source := n.Field("declaration"), n.Field("value"), n.Field("source")
	switch {
	case declaration != nil:
		w.children(n, p, declaration)
		inner := p
		inner.exported, inner.start = !has(n, "default"), n.Start
		if w.visit(declaration, inner); declaration.Type() == "import_alias" {
			name := first(declaration).Text()
			w.alias(p.exports, name, n, false, w.local(name, p))
		} else if !inner.exported {
			// Each overload repeats "export default", which must not count as a second declaration.
			delete(w.Scopes[p.exports].Names, "default")
			delete(w.Scopes[p.exports].Names, types.key("default"))
			w.alias(p.exports, "default", n, false, w.local(declaration.Field("name").Text(), p))
		}
	case value.Type() == "identifier":
		w.visit(value, p)
		w.alias(p.exports, "default", n, false, w.local(value.Text(), p))
	case value != nil:
		w.children(n, p, value)
		d := w.defaultValue(n, value, p)
		w.declare(p.exports, "default", d)
		w.set(p.exports, types.key("default"), d)
	case has(n, "=") && p.exports == exportScope:
		w.replaceModule(n, first(n), p)
	default:
		// The grammar predates "export type *", and parses its "type" as an ERROR node.
		module, typeOnly := w.add(expr{Op: opImport, Name: unquoted(source)}), has(n, "type", "ERROR")
		if has(n, "*") {
			w.Scopes[p.exports].Stars = append(w.Scopes[p.exports].Stars, module)
		}
		for _, clause := range n.Named() {
			if clause.Type() == "namespace_export" {
				w.alias(p.exports, cmp.Or(unquoted(first(clause)), "default"), n, typeOnly, func(space) exprID { return module })
			}
			for _, s := range clause.Named() {
				if s.Type() != "export_specifier" {
					continue
				}
				from := w.local(unquoted(s.Field("name")), p)
				if source != nil {
					from = w.memberOf(module, unquoted(s.Field("name")))
				}
				w.alias(p.exports, unquoted(s.Field("alias", "name")), s, typeOnly || has(s, "type"), from)
			}
		}
	}
}
