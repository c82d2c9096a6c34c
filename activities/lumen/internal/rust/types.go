//go:build cgo

package rust

import (
	"slices"
	"strconv"

	sitter "github.com/smacker/go-tree-sitter"
)

func (r *reader) add(e expr) int {
	r.Exprs = append(r.Exprs, e)
	return len(r.Exprs) - 1
}

var keywords = set("self super crate")

// note adds an expression that ends in a name, records the use of that name, and returns the expression's index.
func (r *reader) note(name *sitter.Node, e expr, in space, call bool) int {
	e.Name = r.text(name)
	i := r.add(e)
	if name != nil && !keywords[e.Name] {
		r.Uses = append(r.Uses, use{Pos: r.pos(r.start(name)), Expr: i, Space: in, Call: call, Macros: r.within})
	}
	return i
}

func (r *reader) typ(n *sitter.Node, at int) int { return r.path(n, at, types, false) }

// path reads a path or a type, whose last name is in the given namespace.
func (r *reader) path(n *sitter.Node, at int, in space, call bool) int {
	if n == nil || r.depth > maxDepth {
		return 0
	}
	r.depth++
	defer func() { r.depth-- }()
	switch n.Type() {
	case "identifier", "type_identifier", "primitive_type", "self", "super", "crate":
		return r.note(n, expr{Op: opName, Scope: at}, in, call)
	case "scoped_identifier", "scoped_type_identifier":
		e := expr{Op: opGlobal, Scope: at}
		if base := part(n, "path"); base != nil {
			e.Op, e.Of = opMember, r.typ(base, at)
		}
		return r.note(part(n, "name"), e, in, call)
	case "generic_type", "generic_type_with_turbofish":
		return r.add(expr{Op: opGeneric, Of: r.path(part(n, "type"), at, in, call), Args: r.bounds(part(n, "type_arguments"), at)})
	case "reference_type", "higher_ranked_trait_bound":
		return r.typ(part(n, "type"), at)
	case "bracketed_type":
		return r.typ(n.NamedChild(0), at)
	case "qualified_type":
		return r.add(expr{Op: opQualified, Of: r.typ(part(n, "type"), at), Args: []int{r.typ(part(n, "alias"), at)}})
	case "dynamic_type", "abstract_type", "bounded_type":
		return r.add(expr{Op: opBounded, Args: r.bounds(n, at)})
	case "type_binding", "parameter":
		r.typ(part(n, "type"), at)
	case "array_type":
		r.value(part(n, "length"), at)
		return r.add(expr{Op: opSequence, Args: []int{r.typ(part(n, "element"), at)}})
	case "block", "macro_invocation":
		r.value(n, at)
	case "tuple_type":
		inner := r.bounds(n, at)
		if len(inner) == 1 && r.Exprs[inner[0]].Op == opBounded {
			return inner[0]
		}
		return r.add(expr{Op: opTuple, Args: inner})
	case "lifetime", "attribute_item":
	default:
		r.bounds(n, at)
	}
	return 0
}

// bounds reads a list of types.
func (r *reader) bounds(n *sitter.Node, at int) (all []int) {
	for _, c := range parts(n) {
		if c.Type() == "lifetime" {
			continue
		}
		all = append(all, r.typ(c, at))
		// A bare generic argument may be a constant as well as a type.
		if n.Type() == "type_arguments" && c.Type() == "type_identifier" && len(r.Uses) > 0 {
			r.Uses[len(r.Uses)-1].Space = types | values
		}
	}
	return all
}

// generics defines an item's generic parameters in a new scope, and returns that scope.
func (r *reader) generics(item *sitter.Node, outer int) int {
	at, index := r.open(outer), 0
	for _, n := range parts(part(item, "type_parameters")) {
		if n.Type() == "optional_type_parameter" {
			r.typ(part(n, "default_type"), at)
			n = part(n, "name")
		}
		d := def{Role: parameter, Space: types, Index: index}
		switch n.Type() {
		case "constrained_type_parameter":
			d.Bounds, n = r.bounds(part(n, "bounds"), at), part(n, "left")
		case "const_parameter":
			r.typ(part(n, "type"), at)
			d.Space, n = types|values, part(n, "name")
		}
		if n.Type() == "type_identifier" || n.Type() == "identifier" {
			d.Name, index = r.text(n), index+1
			r.define(at, d)
		}
	}
	for _, n := range parts(child(item, "where_clause")) {
		r.typ(part(n, "left"), at)
		bounds := r.bounds(part(n, "bounds"), at)
		for _, d := range r.Scopes[at].Names[r.text(part(n, "left"))] {
			d.Bounds = append(d.Bounds, bounds...)
		}
	}
	return at
}

// fields reads the fields of a struct, or the variants of an enum.
func (r *reader) fields(body *sitter.Node, home, at int) {
	position := 0
	for _, n := range parts(body) {
		switch n.Type() {
		case "attribute_item", "visibility_modifier":
		case "enum_variant":
			r.define(home, def{Role: variant, Name: r.text(part(n, "name")), Space: types | values, Vis: public})
			r.fields(part(n, "body"), r.open(at), at)
			r.value(part(n, "value"), at)
		case "field_declaration":
			r.define(home, def{Role: field, Name: r.text(part(n, "name")), Expr: r.typ(part(n, "type"), at)})
		default:
			r.define(home, def{Role: field, Name: strconv.Itoa(position), Expr: r.typ(n, at)})
			position++
		}
	}
}

// parameters binds the parameters of a function or closure in the scope home, and returns how it takes self.
func (r *reader) parameters(list *sitter.Node, at, home int) (receiver string) {
	for _, n := range parts(list) {
		switch n.Type() {
		case "attribute_item":
		case "self_parameter":
			if receiver = byValue; r.text(n)[0] == '&' {
				receiver = "&" + r.text(child(n, "mutable_specifier"))
			}
			self := r.add(expr{Op: opName, Name: "Self", Scope: at})
			r.define(home, def{Role: local, Name: "self", Space: values, Expr: r.add(expr{Op: opTyped, Of: self})})
		case "parameter":
			if kind(part(n, "pattern")) == "self" {
				receiver = r.text(part(n, "type"))
			}
			r.pattern(part(n, "pattern"), home, r.add(expr{Op: opTyped, Of: r.typ(part(n, "type"), at)}))
		default:
			r.pattern(n, home, 0)
		}
	}
	return receiver
}

func (r *reader) takesSelf(function *sitter.Node) bool {
	return slices.ContainsFunc(parts(part(function, "parameters")), func(n *sitter.Node) bool {
		return n.Type() == "self_parameter" || n.Type() == "parameter" && kind(part(n, "pattern")) == "self"
	})
}

const byValue = "Self"
