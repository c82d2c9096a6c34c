//go:build cgo

package script

import (
	"cmp"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// alias declares a name as both a value and a type. from returns the
// expression that it refers to in each namespace.
func (w *walker) alias(in scopeID, name string, n *sitter.Node, typeOnly bool, from func(space) exprID) {
	for _, s := range []space{values, types} {
		w.declare(in, s.key(name), &decl{Line: w.start(n).Line, Alias: true, TypeOnly: typeOnly, Value: from(s)})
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

func (w *walker) imports(n *sitter.Node, p place) {
	if n.Type() == "import_alias" {
		if of := n.NamedChild(1); of != nil {
			e := w.Exprs[w.qualified(of, p, false)]
			w.alias(p.scope, w.text(first(n)), n, false, func(s space) exprID { e.Space = s; return w.add(e) })
		}
		return
	}
	w.ES = true
	clause, typeOnly := first(n), has(n, "type")
	if kindOf(clause) == "import_require_clause" {
		module := w.add(expr{Op: opRequire, Name: w.name(field(clause, "source"))})
		w.alias(p.scope, w.text(first(clause)), n, typeOnly, func(space) exprID { return module })
		return
	}
	module := w.add(expr{Op: opImport, Name: w.name(field(n, "source"))})
	for part := range syntax.Children(clause) {
		switch part.Type() {
		case "identifier":
			w.alias(p.scope, w.text(part), n, typeOnly, w.memberOf(module, "default"))
		case "namespace_import":
			w.alias(p.scope, w.text(first(part)), n, typeOnly, func(space) exprID { return module })
		case "named_imports":
			for s := range syntax.Children(part) {
				if name := field(s, "name"); name != nil {
					w.alias(p.scope, w.name(field(s, "alias", "name")), s, typeOnly || has(s, "type"), w.memberOf(module, w.name(name)))
				}
			}
		}
	}
}

func (w *walker) exports(n *sitter.Node, p place) {
	w.ES = w.ES || p.exports == exportScope
	declaration, value, source := field(n, "declaration"), field(n, "value"), field(n, "source")
	switch {
	case declaration != nil:
		w.children(n, p, declaration)
		inner := p
		inner.exported, inner.start = !has(n, "default"), w.start(n)
		if w.visit(declaration, inner); declaration.Type() == "import_alias" {
			name := w.text(first(declaration))
			w.alias(p.exports, name, n, false, w.local(name, p))
		} else if !inner.exported {
			// Each overload repeats "export default", which must not count as a second declaration.
			delete(w.Scopes[p.exports].Names, "default")
			delete(w.Scopes[p.exports].Names, types.key("default"))
			w.alias(p.exports, "default", n, false, w.local(w.text(field(declaration, "name")), p))
		}
	case kindOf(value) == "identifier":
		w.visit(value, p)
		w.alias(p.exports, "default", n, false, w.local(w.text(value), p))
	case value != nil:
		w.children(n, p, value)
		d := w.defaultValue(n, value, p)
		w.declare(p.exports, "default", d)
		w.set(p.exports, types.key("default"), d)
	case has(n, "=") && p.exports == exportScope:
		w.replaceModule(n, first(n), p)
	default:
		// The grammar predates "export type *", and parses its "type" as an ERROR node.
		module, typeOnly := w.add(expr{Op: opImport, Name: w.name(source)}), has(n, "type", "ERROR")
		if has(n, "*") {
			w.Scopes[p.exports].Stars = append(w.Scopes[p.exports].Stars, module)
		}
		for clause := range syntax.Children(n) {
			if clause.Type() == "namespace_export" {
				w.alias(p.exports, cmp.Or(w.name(first(clause)), "default"), n, typeOnly, func(space) exprID { return module })
			}
			for s := range syntax.Children(clause) {
				if s.Type() != "export_specifier" {
					continue
				}
				from := w.local(w.name(field(s, "name")), p)
				if source != nil {
					from = w.memberOf(module, w.name(field(s, "name")))
				}
				w.alias(p.exports, w.name(field(s, "alias", "name")), s, typeOnly || has(s, "type"), from)
			}
		}
	}
}
