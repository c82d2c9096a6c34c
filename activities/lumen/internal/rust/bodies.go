package rust

import (
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// value records the names that expression n uses in the scope with index at. It returns n's index in Exprs, or
// 0.
func (r *reader) value(n *syntax.Node, at int) int {
	if n == nil || r.depth > maxDepth {
		return 0
	}
	r.depth++
	defer func() { r.depth-- }()
	switch n.Type() {
	case "identifier", "scoped_identifier", "self":
		return r.path(n, at, values, false)
	case "generic_function":
		r.bounds(n.Field("type_arguments"), at)
		return r.value(n.Field("function"), at)
	case "call_expression":
		e := expr{Op: opCall, Of: r.callee(n.Field("function"), at)}
		for _, argument := range n.Field("arguments").Parts() {
			if v := r.value(argument, at); e.Args == nil {
				e.Args = []int{v}
			}
		}
		return r.add(e)
	case "struct_expression":
		typ := r.path(n.Field("name"), at, types, true)
		r.value(n.Field("body"), at)
		return r.add(expr{Op: opTyped, Of: typ})
	case "field_expression":
		return r.add(expr{Op: opField, Of: r.value(n.Field("value"), at), Name: textOf(n.Field("field"))})
	case "try_expression":
		return r.add(expr{Op: opUnwrap, Of: r.value(n.FirstNamed(), at)})
	case "await_expression":
		return r.add(expr{Op: opAwait, Of: r.value(n.FirstNamed(), at)})
	case "reference_expression":
		return r.value(n.Field("value"), at)
	case "parenthesized_expression":
		return r.value(n.Parts()[0], at)
	case "type_cast_expression":
		r.value(n.Field("value"), at)
		return r.add(expr{Op: opTyped, Of: r.typ(n.Field("type"), at)})
	case "block":
		// The value of a labelled block is unknown, since a break may give it another.
		if last := r.list(n, r.open(at)); n.Child("label") == nil {
			return last
		}
	case "closure_expression":
		inner := r.open(at)
		r.parameters(n.Field("parameters"), at, inner)
		r.typ(n.Field("return_type"), at)
		r.value(n.Field("body"), inner)
	case "if_expression":
		r.value(n.Field("consequence"), r.condition(n.Field("condition"), at))
		r.value(n.Field("alternative"), at)
	case "while_expression":
		r.value(n.Field("body"), r.condition(n.Field("condition"), at))
	case "for_expression":
		element := r.add(expr{Op: opElement, Of: r.value(n.Field("value"), at)})
		r.value(n.Field("body"), r.bind(n.Field("pattern"), at, element))
	case "match_expression":
		subject := r.value(n.Field("value"), at)
		for _, arm := range n.Field("body").Parts() {
			if p := arm.Field("pattern"); p != nil && !disables(arm.Child("attribute_item")) {
				r.value(arm.Field("value"), r.condition(p.Field("condition"), r.bind(p.Children[0], at, subject)))
			}
		}
	case "macro_invocation":
		r.arguments(n, at)
	case "label", "attribute_item", "inner_attribute_item", "string_literal", "raw_string_literal":
	default:
		for _, c := range n.Parts() {
			r.value(c, at)
		}
	}
	return 0
}

func (r *reader) callee(n *syntax.Node, at int) int {
	if n.Type() == "generic_function" {
		r.bounds(n.Field("type_arguments"), at)
		n = n.Field("function")
	}
	if n.Type() == "field_expression" && n.Field("field").Type() == "field_identifier" {
		return r.note(n.Field("field"), expr{Op: opMethod, Of: r.value(n.Field("value"), at), Scope: at}, values, true)
	}
	for n.Type() == "parenthesized_expression" {
		n = n.Parts()[0]
	}
	if n.Type() == "identifier" || n.Type() == "scoped_identifier" {
		return r.path(n, at, values, true)
	}
	r.value(n, at)
	return 0
}

// condition reads an if or while condition, and returns the scope in which its let bindings are visible.
func (r *reader) condition(n *syntax.Node, at int) int {
	switch n.Type() {
	case "let_condition":
		return r.let(n, at, false)
	case "let_chain":
		for _, c := range n.Parts() {
			at = r.condition(c, at)
		}
	default:
		r.value(n, at)
	}
	return at
}

func (r *reader) let(n *syntax.Node, at int, cfg bool) int {
	value := r.value(n.Field("value"), at)
	if typ := n.Field("type"); typ != nil {
		value = r.add(expr{Op: opTyped, Of: r.typ(typ, at)})
	}
	if r.value(n.Field("alternative"), at); cfg {
		value = 0
	}
	return r.bind(n.Field("pattern"), at, value)
}

func (r *reader) bind(pattern *syntax.Node, outer, value int) int {
	at := r.open(outer)
	r.pattern(pattern, at, value)
	return at
}

func capital(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(first)
}

// pattern binds a pattern's names in the scope at. value is the expression that the pattern is matched with.
func (r *reader) pattern(n *syntax.Node, at, value int) {
	if n == nil || r.depth > maxDepth {
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	inner := n.Parts()
	switch n.Type() {
	case "identifier", "shorthand_field_identifier", "self":
		d := r.define(at, def{Role: local, Name: textOf(n), Space: values, Expr: value})
		if capital(d.Name) && n.Type() == "identifier" {
			d.Role = pattern
			r.path(n, at, values, false)
		}
		return
	case "scoped_identifier", "range_pattern", "const_block":
		r.value(n, r.Scopes[at].Parent)
		return
	case "macro_invocation":
		r.hide(at, words(lex([]byte(textOf(n)))))
		return
	case "tuple_struct_pattern":
		r.path(inner[0], r.Scopes[at].Parent, values, false)
		if name := textOf(inner[0]); name == "Some" || name == "Ok" {
			value = r.add(expr{Op: opUnwrap, Of: value})
		} else {
			value = 0
		}
		inner = inner[1:]
	case "struct_pattern":
		r.typ(inner[0], at)
		inner, value = inner[1:], 0
	case "tuple_pattern":
		// The grammar has no named node for "_", so count commas to find each element's index.
		place := 0
		for _, c := range n.Children {
			switch c.Type() {
			case ",":
				place++
			case "remaining_field_pattern":
				value = 0
			default:
				if c.IsNamed {
					r.pattern(c, at, r.add(expr{Op: opField, Of: value, Name: strconv.Itoa(place)}))
				}
			}
		}
		return
	case "mut_pattern", "ref_pattern", "reference_pattern":
	default:
		value = 0
	}
	for _, c := range inner {
		r.pattern(c, at, value)
	}
}
