package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

func (w *walker) set(in scopeID, key string, d *decl) {
	if w.Scopes[in].Names == nil {
		w.Scopes[in].Names = map[string]*decl{}
	}
	d.After = len(w.Scopes[in].Spreads)
	w.Scopes[in].Names[key] = d
}

// declare adds a name to a scope. A name that is declared twice is marked
// Rebound, and keeps both declarations' symbols.
func (w *walker) declare(in scopeID, key string, d *decl) {
	if old := w.Scopes[in].Names[key]; old != nil {
		d.Rebound, d.Type, d.empty, d.Symbols = true, 0, false, append(old.Symbols, d.Symbols...)
	}
	w.set(in, key, d)
}

func join(owner, name string) string {
	if owner == "" {
		return name
	}
	return owner + "::" + name
}

// symbol adds a symbol and returns its index. The node `at` is its name, and n is its whole definition.
func (w *walker) symbol(kind plan.SymbolKind, name string, at, n *syntax.Node, p place) int {
	if p.local && p.owner == "" {
		p.owner = "(anonymous)"
	}
	w.Symbols = append(w.Symbols, code.Symbol{
		Kind: kind, Name: join(p.owner, name), Flaw: flaw(kind, n, p),
		Pos: at.Start, Start: cmp.Or(p.start, n.Start), End: n.End,
	})
	return len(w.Symbols) - 1
}

// flaw returns the Symbol.Flaw for a declaration that has no implementation, or "".
func flaw(kind plan.SymbolKind, n *syntax.Node, p place) string {
	bodiless := n.Type() == "function_signature" || n.Type() == "method_signature" && n.Parent.Type() == "class_body"
	switch {
	case bodiless:
		return "is only declared, with no body"
	case p.ambient && kind != code.Interface && kind != code.Type && kind != code.Module:
		return "is only declared, with the keyword declare"
	}
	return ""
}

// define declares a function, class, type, namespace or method, and returns its
// members' scope and its full name. Overloads, accessors and declarations that
// TypeScript merges are one symbol.
func (w *walker) define(kind plan.SymbolKind, at, n *syntax.Node, p place, spaces ...space) (members scopeID, full string) {
	name := unquoted(at)
	reopens := kind == code.Interface || kind == code.Module || kind == code.Enum
	signature := reopens || strings.HasSuffix(n.Type(), "_signature") || has(n, "get", "set")
	symbol := 0
	merges := func(old *decl) bool {
		return old != nil && !old.Rebound && len(old.Symbols) > 0 && w.Exprs[old.Value].Op == opObject && (old.signature || signature)
	}
	for _, s := range spaces {
		if old := w.Scopes[p.scope].Names[s.key(name)]; merges(old) {
			members = w.Exprs[old.Value].Scope
			if i := slices.IndexFunc(old.Symbols, func(i int) bool { return w.Symbols[i].Kind == kind }); i >= 0 {
				symbol = old.Symbols[i]
			}
		}
	}
	if symbol == 0 {
		symbol = w.symbol(kind, name, at, n, p)
	} else if s := &w.Symbols[symbol]; s.End.Compare(w.Symbols[len(w.Symbols)-1].Pos) > 0 && (len(w.Uses) == 0 || w.Uses[len(w.Uses)-1].Pos.Compare(s.End) < 0) {
		// Extend the merged symbol's span only if no other symbol or use lies between its declarations.
		s.End = n.End
	}
	if flaw(kind, n, p) == "" {
		w.Symbols[symbol].Flaw = ""
	}
	if members == 0 {
		members = w.open(0)
	}
	for _, s := range spaces {
		if old := w.Scopes[p.scope].Names[s.key(name)]; !merges(old) {
			w.declare(p.scope, s.key(name), &decl{Line: at.Start.Line, Symbols: []int{symbol}, Value: w.object(members), signature: signature})
		} else if old.signature = old.signature && signature; !slices.Contains(old.Symbols, symbol) {
			old.Symbols = append(old.Symbols, symbol)
		}
		w.export(s, name, p)
	}
	return members, w.Symbols[symbol].Name
}

// statement reads n if it is a declaration, import or export, and reports whether it is.
func (w *walker) statement(n *syntax.Node, kind string, p place) bool {
	inner := p
	inner.top, inner.exported, inner.start = false, false, code.Pos{}
	name := func() *syntax.Node { return cmp.Or(n.Field("name"), n) }
	switch kind {
	case "import_statement", "import_alias":
		w.imports(n, inner)
	case "export_statement":
		w.exports(n, inner)
	case "ambient_declaration":
		p.ambient = true
		w.children(n, p)
	case "expression_statement":
		if !p.top || !w.definingAssignment(first(n), inner) {
			w.children(n, inner)
		}
	case "function_declaration", "generator_function_declaration", "function_signature":
		members, full := w.define(code.Function, name(), n, p, values)
		w.function(n, inner, full, 0, members)
		if text, line := name().Text(), n.Start.Line; p.scope != p.hoist {
			// Outside an ES module, a function declared in a block is also hoisted like a var.
			w.later = append(w.later, func() {
				if !w.ES {
					w.declare(p.hoist, text, &decl{Line: line, Alias: true, Rebound: true})
				}
			})
		}
	case "class_declaration", "abstract_class_declaration":
		members, full := w.define(code.Class, name(), n, p, values, types)
		w.class(n, inner, members, full)
	case "interface_declaration":
		members, full := w.define(code.Interface, name(), n, p, types)
		inner.ambient = false
		w.class(n, inner, members, full)
	case "type_alias_declaration":
		members, full := w.define(code.Type, name(), n, p, types)
		inner.scope, inner.ambient = w.open(p.scope), false
		value := n.Field("value")
		if w.children(n, inner, name(), value); value.Type() == "object_type" {
			w.members(value, inner, members, full)
		} else {
			base := w.visit(value, inner)
			w.Scopes[members].Bases = []exprID{base}
		}
	case "enum_declaration":
		members, full := w.define(code.Enum, name(), n, p, values, types)
		inner.scope, inner.owner = w.open(p.scope), full
		w.Scopes[inner.scope].Shares = members
		for _, m := range n.Field("body").Named() {
			if at := cmp.Or(m.Field("name"), m); at.Type() == "property_identifier" || at.Type() == "string" {
				d := &decl{Line: at.Start.Line, Symbols: []int{w.symbol(code.Constant, unquoted(at), at, m, inner)}}
				w.declare(members, unquoted(at), d)
				w.set(members, types.key(unquoted(at)), d)
				w.visit(m.Field("value"), inner)
			}
		}
	case "internal_module", "module":
		w.namespace(n, p)
	case "lexical_declaration", "variable_declaration":
		for _, d := range n.Named() {
			if d.Type() == "variable_declarator" && !w.beyond(d) {
				w.variable(d, has(n, "const"), kind == "variable_declaration", p)
			} else {
				w.visit(d, inner)
			}
			p.start = code.Pos{}
		}
	default:
		return false
	}
	return true
}

func (w *walker) namespace(n *syntax.Node, p place) {
	var parts []*syntax.Node
	for at := n.Field("name"); at != nil; at = at.Field("object") {
		parts = append(parts, cmp.Or(at.Field("property"), at))
	}
	for _, at := range slices.Backward(parts) {
		if at.Type() == "string" {
			// `declare module "x"` describes another module, so put its names in a scope that this file cannot see.
			p.scope, p.exported = w.open(p.scope), false
		}
		members, full := w.define(code.Module, at, n, p, values, types)
		body := w.open(p.scope)
		w.Scopes[body].Shares = members
		p = place{scope: body, hoist: body, exports: members, owner: full, local: p.local, ambient: p.ambient, exported: true}
	}
	p.exported = n.Parent.Type() == "ambient_declaration"
	w.children(n.Field("body"), p)
}

// bare returns an expression without its brackets and casts.
func bare(n *syntax.Node) *syntax.Node {
	for slices.Contains([]string{"parenthesized_expression", "as_expression", "satisfies_expression"}, n.Type()) {
		n = first(n)
	}
	return n
}

// valueKind returns the kind of symbol for the expression n: the parameter `function` if n is a function,
// code.Class if it is a class, and otherwise the parameter `other`.
func valueKind(n *syntax.Node, function, other plan.SymbolKind) plan.SymbolKind {
	switch bare(n).Type() {
	case "arrow_function", "function_expression", "generator_function":
		return function
	case "class":
		return code.Class
	}
	return other
}

// value walks an expression that may be the value of the symbol named full, which is "" if there is no symbol.
func (w *walker) value(n *syntax.Node, p place, full string) exprID {
	return w.valueOf(n, p, full, 0, nil)
}

// valueOf is like the value method, but also takes what "this" means in a non-arrow function, and the symbols
// that a named function or class expression's own name refers to.
func (w *walker) valueOf(n *syntax.Node, p place, full string, this exprID, symbols []int) exprID {
	b, kind := bare(n), valueKind(n, code.Function, "")
	if b == nil || w.depth > maxNesting {
		return 0
	}
	w.depth++
	defer func() { w.depth-- }()
	if kind == "" && b.Type() != "object" {
		if b.Type() == "call_expression" && b.Field("function").Text() == "Object.freeze" && first(b.Field("arguments")).Type() == "object" {
			return w.value(first(b.Field("arguments")), p, full)
		}
		p.owner = cmp.Or(full, p.owner)
		return w.visit(n, p)
	}
	members := w.open(0)
	self := w.object(members)
	if name := b.Field("name"); name != nil {
		p.scope = w.open(p.scope)
		d := &decl{Line: name.Start.Line, Value: self, Symbols: symbols}
		if w.set(p.scope, name.Text(), d); kind == code.Class {
			w.set(p.scope, types.key(name.Text()), d)
		}
	}
	switch kind {
	case code.Function:
		w.function(b, p, full, this, members)
	case code.Class:
		w.class(b, p, members, full)
	default:
		w.literal(b, p, members, code.Method, full)
	}
	for ; n != b; n = first(n) {
		w.children(n, p, first(n))
	}
	return self
}

// named walks a value and returns a declaration that gives it a name. It also adds a symbol, unless kind is "".
func (w *walker) named(kind plan.SymbolKind, name string, at, n, value *syntax.Node, p place, this exprID) *decl {
	d, full := &decl{Line: at.Start.Line, empty: value == nil}, ""
	if kind != "" {
		d.Symbols = []int{w.symbol(kind, name, at, n, p)}
		full = w.Symbols[d.Symbols[0]].Name
	}
	p.top, p.exported, p.start = false, false, code.Pos{}
	d.Value = w.valueOf(value, p, full, this, d.Symbols)
	return d
}
