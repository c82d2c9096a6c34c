package script

import (
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

// binding says how to declare the names in a destructuring pattern.
type binding struct {
	in           scopeID
	value, typed exprID
	// kind is the kind of symbol to add for each name, or "" to add none. span is the node that those symbols span.
	kind plan.SymbolKind
	span *syntax.Node
}

// leaves calls leaf for each name or member that a destructuring pattern assigns to, passing a copy of b whose
// value is the part assigned there.
func (w *walker) leaves(n *syntax.Node, p place, b binding, leaf func(*syntax.Node, binding)) {
	if n == nil || w.depth > maxNesting {
		return
	}
	w.depth++
	defer func() { w.depth-- }()
	part := func(name *syntax.Node) binding {
		c := b
		c.value, c.typed = w.member(b.value, values, unquoted(name)), w.member(b.typed, values, unquoted(name))
		return c
	}
	switch n.Type() {
	case "object_pattern", "array_pattern", "rest_pattern":
		if n.Type() != "object_pattern" {
			b.value, b.typed = 0, 0
		}
		for _, child := range n.Named() {
			w.leaves(child, p, b, leaf)
		}
	case "pair_pattern":
		w.leaves(n.Field("value"), p, part(w.key(n, p)), leaf)
	case "assignment_pattern", "object_assignment_pattern":
		b.value = 0
		w.leaves(n.Field("left"), p, b, leaf)
		p.exported = false
		w.visit(n.Field("right"), p)
	case "shorthand_property_identifier_pattern":
		leaf(n, part(n))
	case "comment":
	default:
		leaf(n, b)
	}
}

func (w *walker) bind(pattern *syntax.Node, p place, b binding) {
	w.leaves(pattern, p, b, func(n *syntax.Node, b binding) {
		if !strings.Contains(n.Type(), "identifier") {
			w.visit(n, p)
			return
		}
		d := &decl{Line: n.Start.Line, Value: b.value, Type: b.typed}
		if b.kind != "" {
			d.Symbols = []int{w.symbol(b.kind, n.Text(), n, b.span, p)}
		}
		w.declare(b.in, n.Text(), d)
		w.export(values, n.Text(), p)
	})
}

// imported reports whether an expression is a require() or import() call, or a member of one.
func (w *walker) imported(n *syntax.Node) bool {
	for n = bare(n); n.Type() == "member_expression" || n.Type() == "await_expression"; {
		n = bare(first(n))
	}
	if n.Type() != "call_expression" {
		return false
	}
	callee := n.Field("function")
	return callee.Type() == "import" || callee.Type() == "identifier" && callee.Text() == "require"
}

func (w *walker) variable(n *syntax.Node, constant, hoisted bool, p place) {
	at, value := n.Field("name"), n.Field("value")
	inner := p
	inner.top, inner.exported, inner.start = false, false, code.Pos{}
	b := binding{in: p.scope, kind: code.Variable, span: n}
	if hoisted {
		b.in = p.hoist
	} else if constant {
		b.kind = code.Constant
	}
	if p.local || b.in != p.hoist {
		b.kind = ""
	}
	w.children(n, inner, at, value, n.Field("type"))
	b.typed = w.typed(n.Field("type"), inner)
	switch name := at.Text(); {
	case name == "require" && strings.Contains(value.Text(), "createRequire("):
		w.visit(value, inner)
	case w.imported(value):
		uses := len(w.Uses)
		b.kind, b.value = "", w.visit(value, inner)
		for _, u := range w.Uses[uses:] {
			delete(w.used, u.Expr)
		}
		w.Uses = w.Uses[:uses]
		w.bind(at, p, b)
	case at.Type() != "identifier":
		b.value = w.visit(value, inner)
		w.bind(at, p, b)
	default:
		if constant {
			b.kind = valueKind(value, code.Function, b.kind)
		}
		if old := w.Scopes[b.in].Names[name]; old != nil && hoisted {
			b.kind = ""
		}
		d := w.named(b.kind, name, at, n, value, p, 0)
		if d.Type = b.typed; constant && (b.kind == code.Function || b.kind == code.Class) {
			w.Symbols[d.Symbols[0]].Also = code.Constant
		} else if b.kind == code.Constant && w.wraps(value) {
			w.Symbols[d.Symbols[0]].Also = code.Function
		}
		w.declare(b.in, name, d)
		w.export(values, name, p)
	}
}

func (w *walker) assignment(n *syntax.Node, p place) exprID {
	left, right := n.Field("left"), n.Field("right")
	w.children(n, p, left, right)
	value := w.visit(right, p)
	switch {
	case has(n, "using"):
		w.bind(left, p, binding{in: p.scope, value: value})
	case right.Type() == "call_expression" && right.Field("function").Text() == left.Text()+".bind":
		// Ignore "this.f = this.f.bind(this)", after which f is still the same method.
	case n.Type() == "assignment_expression":
		w.assign(left, value, p)
		return value
	default:
		w.assign(left, 0, p)
	}
	return 0
}

// give records an assignment to the declared name. If the name has no value yet, it sets d.Value.
// Otherwise it marks the name as reassigned.
func (d *decl) give(value exprID) {
	if d.empty {
		d.Value, d.empty = value, false
	} else {
		d.Rebound = true
	}
}

func (w *walker) assign(target *syntax.Node, value exprID, p place) {
	w.leaves(target, p, binding{value: value}, func(n *syntax.Node, b binding) {
		var id exprID
		if n.Type() == "shorthand_property_identifier_pattern" {
			id = w.useName(n, values, p)
		} else {
			id = w.visit(bare(n), p)
		}
		e, line := w.Exprs[id], n.Start.Line
		w.later = append(w.later, func() {
			of := w.Exprs[e.Of]
			switch class := w.Exprs[of.Of]; {
			case e.Op == opName:
				if d, _ := w.lookup(e.Scope, e.Name); d != nil {
					d.give(b.value)
				}
			case e.Op != opMember:
			case w.isModuleExports(e):
				w.Whole = &decl{Line: line, Alias: true, Rebound: true}
			case of.Op == opInstance && class.Op == opObject:
				if d := w.Scopes[class.Scope].Names[instances.key(e.Name)]; d != nil {
					d.give(b.value)
				} else {
					w.set(class.Scope, instances.key(e.Name), &decl{Line: line, Value: b.value})
				}
			default:
				w.Writes[e.Name] = append(w.Writes[e.Name], write{line, e.Of})
			}
		})
	})
}

func (f *facts) isModuleExports(e expr) bool {
	of := f.Exprs[e.Of]
	if e.Op != opMember || e.Name != "exports" || of.Op != opName || of.Name != "module" {
		return false
	}
	shadow, _ := f.lookup(of.Scope, "module")
	return shadow == nil
}
