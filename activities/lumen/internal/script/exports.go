package script

import (
	"cmp"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

// definingAssignment reads n if it is a top-level assignment that exports something or adds
// a method to a function or object. It reports whether n is one.
func (w *walker) definingAssignment(n *syntax.Node, p place) bool {
	if n.Type() != "assignment_expression" || n.HasError {
		return false
	}
	left, right := n.Field("left"), n.Field("right")
	target, object, at := left.Text(), left.Field("object").Text(), left.Field("property")
	top := w.Scopes[topScope].Names
	if top["module"] == nil && (target == "module.exports" || target == "exports" && right.Field("left").Text() == "module.exports") {
		w.detached = target != "exports"
		if next := right.Field("left").Text(); right.Type() == "assignment_expression" && (next == "exports" || next == "module.exports") {
			w.detached, right = false, right.Field("right")
		}
		w.replaceModule(n, right, p)
		return true
	}
	if target == "exports" {
		w.detached = true
	}
	if at == nil {
		return false
	}
	if object == "module.exports" && top["module"] == nil || object == "exports" && top["exports"] == nil {
		// Skip "exports.x = void 0", which compilers emit before the real assignment.
		if !strings.HasSuffix(right.Text(), "void 0") {
			d := w.exportedValue(at.Text(), at, n, right, p, code.Variable, w.add(expr{Op: opName, Name: "exports", Scope: topScope}))
			if object != "exports" || !w.detached {
				w.declare(exportScope, at.Text(), d)
			}
		}
		return true
	}
	name, prototype := strings.CutSuffix(object, ".prototype")
	owner, kind := top[name], valueKind(right, code.Method, "")
	if owner == nil || kind == "" || len(owner.Symbols) == 0 || w.Exprs[owner.Value].Op != opObject {
		return false
	}
	s, this := values, owner.Value
	if prototype {
		s, this = instances, w.instance(this)
	}
	p.owner = name
	w.declare(w.Exprs[owner.Value].Scope, s.key(at.Text()), w.named(kind, at.Text(), at, n, right, p, this))
	return true
}

// exportedValue returns the declaration for an expression that is exported under a name. A reference to
// something else becomes an alias. A function or class becomes a symbol of that kind, and any other value a
// symbol whose kind is the argument other.
func (w *walker) exportedValue(name string, at, n, value *syntax.Node, p place, other plan.SymbolKind, this exprID) *decl {
	if kind := bare(value).Type(); kind == "identifier" || kind == "member_expression" || w.imported(value) {
		return &decl{Line: n.Start.Line, Alias: true, Value: w.visit(value, p)}
	}
	d := w.named(valueKind(value, code.Function, other), name, at, n, value, p, this)
	if len(d.Symbols) > 0 && w.wraps(value) {
		w.Symbols[d.Symbols[0]].Also = code.Function
	}
	return d
}

// defaultValue returns the declaration for a module's default export. Its symbol has
// the function's or class's own name, or else "default".
func (w *walker) defaultValue(n, value *syntax.Node, p place) *decl {
	if bare(value).Type() == "object" {
		return &decl{Line: n.Start.Line, Value: w.value(value, p, "default")}
	}
	var own *syntax.Node
	if valueKind(value, code.Function, "") != "" {
		own = bare(value).Field("name")
	}
	return w.exportedValue(cmp.Or(own.Text(), "default"), cmp.Or(own, n), n, value, p, "", 0)
}

func (w *walker) replaceModule(n, value *syntax.Node, p place) {
	w.Scopes[exportScope].Names = nil
	if value.Type() != "object" {
		w.Whole = w.defaultValue(n, value, p)
		return
	}
	members := w.open(0)
	w.literal(value, p, members, code.Function, "")
	w.Whole = &decl{Line: n.Start.Line, Value: w.object(members)}
}
