package rust

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

// list reads items and statements, and defines their names in the scope
// home. It returns the expression of the last one.
func (r *reader) list(n *syntax.Node, home int) (value int) {
	at := home
	if r.inType {
		at = r.Scopes[home].Parent
	}
	gaps := func(before int) {
		for ; len(r.gaps) > 0 && r.gaps[0].start < before && len(r.within) == 0; r.gaps = r.gaps[1:] {
			r.hide(home, r.gaps[0].names)
			r.Mentions = append(r.Mentions, r.gaps[0].names...)
			if at != home && !r.inType {
				r.hide(at, r.gaps[0].names)
			}
		}
	}
	var d def
	for _, c := range n.Parts() {
		gaps(c.From)
		if c.Type() == "attribute_item" {
			r.attribute(c, &d)
			continue
		}
		value = 0
		switch invoked := invocation(c); {
		case c.Type() == "inner_attribute_item" && disables(c):
			return 0
		case d.never, d.testOnly && r.under == "" && c.Type() == "expression_statement":
		case c.Type() == "let_declaration":
			at = r.let(c, at, d.Cfg)
		case invoked != nil:
			at = r.macroStatement(invoked, home, at, n.Type() == "block")
		case !r.item(c, home, at, d):
			value = r.value(c, at)
		}
		d = def{}
	}
	if n.Type() == "source_file" {
		gaps(len(r.source))
	}
	gaps(n.To)
	return value
}

var items = map[string]struct {
	kind  plan.SymbolKind
	role  role
	space space
}{
	"function_item":           {code.Function, function, values},
	"function_signature_item": {code.Function, function, values},
	"struct_item":             {code.Struct, data, types},
	"union_item":              {code.Struct, data, types},
	"enum_item":               {code.Enum, data, types},
	"trait_item":              {code.Trait, trait, types},
	"type_item":               {code.Type, alias, types},
	"associated_type":         {code.Type, alias, types},
	"const_item":              {code.Constant, constant, values},
	"static_item":             {code.Variable, static, values},
	"mod_item":                {code.Module, module, types},
}

// item reads n if it is an item, and reports whether it is. d has the item's attributes already.
func (r *reader) item(n *syntax.Node, home, at int, d def) bool {
	if r.depth++; r.depth > maxDepth {
		r.depth--
		return true
	}
	defer func(name, alias, under string, inType bool) {
		r.name, r.alias, r.under, r.inType, r.depth = name, alias, under, inType, r.depth-1
	}(r.name, r.alias, r.under, r.inType)
	if d.testOnly && r.under == "" && !d.isTest && n.Type() != "mod_item" {
		// A #[cfg(test)] item outside a test module is named as if it were in a module called tests.
		r.name, r.alias, r.under = "tests::"+r.name, "tests::"+r.alias, "tests::"
	}
	switch strings.Join(strings.Fields(textOf(n.Child("visibility_modifier"))), "") {
	case "", "pub(self)":
	case "pub":
		d.Vis = public
	case "pub(super)":
		d.Vis = inParent
	default:
		d.Vis = inCrate
	}
	d.Name = textOf(n.Field("name"))
	switch n.Type() {
	case "use_declaration":
		r.imports(n.Field("argument"), 0, home, d, 0)
	case "extern_crate_declaration":
		d.Role, d.Space, d.Expr = imported, types, r.add(expr{Op: opCrate, Name: d.Name})
		if as := n.Field("alias"); as != nil {
			d.Name = textOf(as)
		}
		r.define(home, d)
	case "foreign_mod_item":
		r.list(n.Field("body"), home)
	case "macro_definition":
		r.Macros, r.rules[d.Name] = append(r.Macros, d.Name), lex([]byte(textOf(n)))
		if slices.Contains(words(r.rules[d.Name]), "mod") {
			r.mention(textOf(n))
		}
		r.define(home, def{Role: macro, Name: d.Name, Space: macros, Vis: public})
	case "impl_item":
		r.impl(n, at, d.Cfg)
	default:
		is, ok := items[n.Type()]
		if !ok {
			return false
		}
		if d.Role, d.Space = is.role, is.space; r.inType && d.Role == function {
			is.kind = code.Method
		}
		if d.Name != "_" {
			symbol := code.Symbol{Kind: is.kind, Name: r.name + d.Name, Pos: r.pos(n.Field("name").From), Start: r.pos(n.From), End: r.pos(n.To)}
			if r.alias != r.name {
				symbol.Alias = r.alias + d.Name
			}
			if n.Type() == "function_signature_item" && n.Parent.Parent.Type() != "trait_item" || d.Role == static && n.Field("value") == nil {
				symbol.Flaw = "is only declared, with no body"
			}
			if !d.isTest {
				symbol.Under = r.under
			}
			r.Symbols = append(r.Symbols, symbol)
			d.Symbol, r.name, r.alias = len(r.Symbols)-1, symbol.Name+"::", r.alias+d.Name+"::"
		}
		if r.inType = false; d.testOnly && r.under == "" {
			r.under = r.name
		}
		item := r.define(home, d)
		r.definition(n, item, at)
		if is.kind == code.Method && item.Receiver == "" && d.Symbol != 0 {
			r.Symbols[d.Symbol].Also = code.Function
		}
	}
	return true
}

func (r *reader) definition(n *syntax.Node, d *def, at int) {
	body := n.Field("body")
	if d.Role == module {
		if r.Mods = append(r.Mods, d); body != nil {
			d.Body = r.open(d.Scope)
			r.Scopes[d.Body].Module, r.Scopes[d.Body].Dir = true, cmp.Or(d.Path, d.Name)
			r.list(body, d.Body)
		}
		return
	}
	d.Generics = r.generics(n, at)
	itself := func() int { return r.add(expr{Op: opName, Name: d.Name, Scope: d.Scope}) }
	switch at = d.Generics; d.Role {
	case function:
		d.Async = strings.Contains(textOf(n.Child("function_modifiers")), "async")
		d.Expr = r.typ(n.Field("return_type"), at)
		inner := r.open(at)
		d.Receiver = r.parameters(n.Field("parameters"), at, inner)
		r.value(body, inner)
	case trait:
		d.Bounds, d.Body, r.Scopes[at].Trait = r.bounds(n.Field("bounds"), at), r.open(at), itself()
		r.define(at, def{Role: parameter, Name: "Self", Space: types, Index: -1, Bounds: []int{r.Scopes[at].Trait}})
		r.inType = true
		r.list(body, d.Body)
	case data:
		r.define(at, def{Role: selfType, Name: "Self", Space: types, Expr: itself()})
		if n.Type() == "struct_item" && body.Type() != "field_declaration_list" {
			d.Space |= values
		}
		d.Body = r.open(at)
		r.fields(body, d.Body, at)
	default:
		d.Expr = r.typ(n.Field("type"), at)
		r.bounds(n.Field("bounds"), at)
		r.value(n.Field("value"), at)
	}
}

func (r *reader) impl(n *syntax.Node, at int, cfg bool) {
	at = r.generics(n, at)
	typ, of := n.Field("type"), n.Field("trait")
	i := impl{Type: r.typ(typ, at), Trait: r.typ(of, at), Body: r.open(at), Cfg: cfg, ForReference: typ.Type() == "reference_type"}
	r.Impls, r.Scopes[at].Trait = append(r.Impls, i), i.Trait
	r.define(at, def{Role: selfType, Name: "Self", Space: types | values, Expr: i.Type})
	r.name, r.alias, r.inType = r.name+shortName(typ)+"::", r.alias+shortName(typ)+"::", true
	if of != nil {
		r.alias += shortName(of) + "::"
	}
	if body := n.Field("body"); body != nil {
		r.list(body, i.Body)
	}
}

// shortName is a type's name without its path, its arguments or a reference.
func shortName(n *syntax.Node) string {
	for {
		switch n.Type() {
		case "generic_type", "reference_type", "pointer_type":
			n = n.Field("type")
		case "dynamic_type":
			n = n.Field("trait")
		case "bounded_type":
			n = n.FirstNamed()
		case "scoped_type_identifier", "scoped_identifier":
			n = n.Field("name")
		default:
			return strings.Join(strings.Fields(textOf(n)), "")
		}
	}
}
