package rust

import (
	"strconv"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

func (r *reader) add(e expr) int {
	r.Exprs = append(r.Exprs, e)
	return len(r.Exprs) - 1
}

var keywords = set("self super crate")

// note adds an expression that ends in a name, records the use of that name, and returns the expression's index.
func (r *reader) note(name *syntax.Node, e expr, in space, call bool) int {
	e.Name = textOf(name)
	i := r.add(e)
	if name != nil && !keywords[e.Name] {
		r.Uses = append(r.Uses, use{Pos: r.pos(name.From), Expr: i, Space: in, Call: call, Macros: r.within})
	}
	return i
}

func (r *reader) typ(n *syntax.Node, at int) int { return r.path(n, at, types, false) }

// path reads a path or a type, whose last name is in the given namespace.
func (r *reader) path(n *syntax.Node, at int, in space, call bool) int {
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
		if base := n.Field("path"); base != nil {
			e.Op, e.Of = opMember, r.typ(base, at)
		}
		return r.note(n.Field("name"), e, in, call)
	case "generic_type", "generic_type_with_turbofish":
		return r.add(expr{Op: opGeneric, Of: r.path(n.Field("type"), at, in, call), Args: r.bounds(n.Field("type_arguments"), at)})
	case "reference_type", "higher_ranked_trait_bound":
		return r.typ(n.Field("type"), at)
	case "bracketed_type":
		return r.typ(n.FirstNamed(), at)
	case "qualified_type":
		return r.add(expr{Op: opQualified, Of: r.typ(n.Field("type"), at), Args: []int{r.typ(n.Field("alias"), at)}})
	case "dynamic_type", "abstract_type", "bounded_type":
		return r.add(expr{Op: opBounded, Args: r.bounds(n, at)})
	case "type_binding", "parameter":
		r.typ(n.Field("type"), at)
	case "array_type":
		r.value(n.Field("length"), at)
		return r.add(expr{Op: opSequence, Args: []int{r.typ(n.Field("element"), at)}})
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
func (r *reader) bounds(n *syntax.Node, at int) (all []int) {
	for _, c := range n.Parts() {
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
func (r *reader) generics(item *syntax.Node, outer int) int {
	at, index := r.open(outer), 0
	for _, n := range item.Field("type_parameters").Parts() {
		if n.Type() == "optional_type_parameter" {
			r.typ(n.Field("default_type"), at)
			n = n.Field("name")
		}
		d := def{Role: parameter, Space: types, Index: index}
		switch n.Type() {
		case "constrained_type_parameter":
			d.Bounds, n = r.bounds(n.Field("bounds"), at), n.Field("left")
		case "const_parameter":
			r.typ(n.Field("type"), at)
			d.Space, n = types|values, n.Field("name")
		}
		if n.Type() == "type_identifier" || n.Type() == "identifier" {
			d.Name, index = textOf(n), index+1
			r.define(at, d)
		}
	}
	for _, n := range item.Child("where_clause").Parts() {
		r.typ(n.Field("left"), at)
		bounds := r.bounds(n.Field("bounds"), at)
		for _, d := range r.Scopes[at].Names[textOf(n.Field("left"))] {
			d.Bounds = append(d.Bounds, bounds...)
		}
	}
	return at
}

// fields reads the fields of a struct, or the variants of an enum.
func (r *reader) fields(body *syntax.Node, home, at int) {
	position := 0
	for _, n := range body.Parts() {
		switch n.Type() {
		case "attribute_item", "visibility_modifier":
		case "enum_variant":
			r.define(home, def{Role: variant, Name: textOf(n.Field("name")), Space: types | values, Vis: public})
			r.fields(n.Field("body"), r.open(at), at)
			r.value(n.Field("value"), at)
		case "field_declaration":
			r.define(home, def{Role: field, Name: textOf(n.Field("name")), Expr: r.typ(n.Field("type"), at)})
		default:
			r.define(home, def{Role: field, Name: strconv.Itoa(position), Expr: r.typ(n, at)})
			position++
		}
	}
}

// parameters binds the parameters of a function or closure in the scope home, and returns how it takes self.
func (r *reader) parameters(list *syntax.Node, at, home int) (receiver string) {
	for _, n := range list.Parts() {
		switch n.Type() {
		case "attribute_item":
		case "self_parameter":
			if receiver = byValue; textOf(n)[0] == '&' {
				receiver = "&" + textOf(n.Child("mutable_specifier"))
			}
			self := r.add(expr{Op: opName, Name: "Self", Scope: at})
			r.define(home, def{Role: local, Name: "self", Space: values, Expr: r.add(expr{Op: opTyped, Of: self})})
		case "parameter":
			if n.Field("pattern").Type() == "self" {
				receiver = textOf(n.Field("type"))
			}
			r.pattern(n.Field("pattern"), home, r.add(expr{Op: opTyped, Of: r.typ(n.Field("type"), at)}))
		default:
			r.pattern(n, home, 0)
		}
	}
	return receiver
}

const byValue = "Self"
