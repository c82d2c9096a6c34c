package script

import "github.com/tenaz/tenaz/activities/lumen/internal/syntax"

// typeExpr is the part of visit that handles types, and any node that only contains other nodes.
func (w *walker) typeExpr(n *syntax.Node, kind string, p place) exprID {
	switch kind {
	case "type_identifier":
		return w.useName(n, types, p)
	case "nested_type_identifier":
		return w.qualified(n, p, true)
	case "generic_type":
		named := w.visit(n.Field("name"), p)
		w.children(n, p, n.Field("name"))
		return named
	case "union_type":
		var some []exprID
		for _, part := range n.Named() {
			if e := w.visit(part, p); part.Type() != "literal_type" || part.Text() != "null" && part.Text() != "undefined" {
				some = append(some, e)
			}
		}
		if len(some) == 1 {
			return some[0]
		}
	case "object_type":
		members := w.open(0)
		w.members(n, p, members, "")
		return w.object(members)
	case "type_parameter", "mapped_type_clause", "infer_type":
		w.declare(p.scope, types.key(first(n).Text()), &decl{Line: n.Start.Line})
		w.children(n, p, first(n))
	case "function_type", "constructor_type", "call_signature", "construct_signature":
		w.function(n, p, "", 0, 0)
	case "index_signature", "required_parameter", "optional_parameter", "type_predicate":
		// The names in these nodes are only labels, and must not be recorded as uses.
		p.scope = w.open(p.scope)
		if label := n.Field("name"); label.Type() == "identifier" || label.Type() == "rest_pattern" {
			w.children(n, p, label)
		} else {
			w.children(n, p)
		}
	case "asserts":
		if first(n).Type() != "identifier" {
			w.children(n, p)
		}
	default:
		w.children(n, p)
	}
	return 0
}

// qualified returns the expression for a dotted name of a type or namespace. If used is true, it records each
// part as a use.
func (w *walker) qualified(n *syntax.Node, p place, used bool) exprID {
	e, last := expr{Op: opName, Space: types, Scope: p.scope}, n
	if left := n.Field("module", "object"); left != nil {
		e, last = expr{Op: opMember, Space: types, Of: w.qualified(left, p, used)}, n.Field("name", "property")
	}
	if e.Name = last.Text(); used && last != nil {
		return w.use(last, w.add(e))
	}
	return w.add(e)
}
