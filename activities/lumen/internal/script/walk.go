package script

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

const maxNesting = 2000

// walker walks a file's syntax tree and collects its definitions, scopes and uses of names.
type walker struct {
	facts
	// After a syntax error, nodes from limit on are not trusted, and uses on the lines in brokenLines are dropped.
	limit       code.Pos
	brokenLines map[int]bool
	depth       int
	// later holds work to run at the end, once every declaration is known.
	later []func()
	// used maps an expression to its index in Uses.
	used map[exprID]int
	// detached says that the variable exports no longer refers to module.exports.
	detached bool
}

// place is the context in which a node is walked.
type place struct {
	// scope receives let and const declarations, hoist receives var declarations, and exports receives exports.
	scope, hoist, exports scopeID
	this, base            exprID
	// owner is the name of the enclosing symbol.
	owner string
	// local says that the node is inside a function. top says that it is a top-level statement.
	local, top bool
	// exported says that the node is the declaration in an export statement.
	exported bool
	// ambient says that the node is under the keyword "declare".
	ambient bool
	// start, if set, is where the next symbol's span begins, so that it includes "export" or decorators.
	start code.Pos
}

func newWalker() *walker {
	w := &walker{brokenLines: map[int]bool{}, used: map[exprID]int{}}
	w.Symbols, w.Scopes, w.Exprs = make([]code.Symbol, 1), make([]scope, exportScope+1), make([]expr, 1)
	w.Writes = map[string][]write{}
	return w
}

func (w *walker) finish() *facts {
	for _, do := range w.later {
		do()
	}
	w.Uses = slices.DeleteFunc(w.Uses, func(u use) bool { return w.brokenLines[u.Pos.Line] })
	slices.SortStableFunc(w.Uses, func(a, b use) int { return a.Pos.Compare(b.Pos) })
	return &w.facts
}

// has reports whether a keyword or modifier is among a node's first children.
func has(n *syntax.Node, kinds ...string) bool {
	leading := n.Children[:min(len(n.Children), 12)]
	return slices.ContainsFunc(leading, func(c *syntax.Node) bool { return slices.Contains(kinds, c.Type()) })
}

func first(n *syntax.Node) *syntax.Node {
	return lo.FindOrElse(n.Named(), nil, func(child *syntax.Node) bool { return child.Type() != "comment" })
}

// unquoted returns a node's text without quotes.
func unquoted(n *syntax.Node) string { return strings.Trim(n.Text(), "'\"`") }

func (w *walker) add(e expr) exprID {
	w.Exprs = append(w.Exprs, e)
	return exprID(len(w.Exprs) - 1)
}

func (w *walker) open(parent scopeID) scopeID {
	w.Scopes = append(w.Scopes, scope{Parent: parent})
	return scopeID(len(w.Scopes) - 1)
}

func (w *walker) object(members scopeID) exprID { return w.add(expr{Op: opObject, Scope: members}) }
func (w *walker) instance(of exprID) exprID     { return w.add(expr{Op: opInstance, Of: of}) }
func (w *walker) member(of exprID, s space, name string) exprID {
	return w.add(expr{Op: opMember, Of: of, Space: s, Name: name})
}

func (w *walker) use(n *syntax.Node, e exprID) exprID {
	w.used[e] = len(w.Uses)
	w.Uses = append(w.Uses, use{Pos: n.Start, Expr: e})
	return e
}

func (w *walker) useName(n *syntax.Node, s space, p place) exprID {
	return w.use(n, w.add(expr{Op: opName, Name: n.Text(), Space: s, Scope: p.scope}))
}

func (w *walker) called(e exprID) exprID {
	for w.Exprs[e].Op == opCast {
		e = w.Exprs[e].Of
	}
	if i, ok := w.used[e]; ok {
		w.Uses[i].Call = true
	}
	if x := w.Exprs[e]; x.Op == opMember && (x.Name == "call" || x.Name == "apply") {
		if i, ok := w.used[x.Of]; ok {
			w.Uses[i].Applied = true
		}
	}
	return e
}

// construct records "new class" as a call of the class and of its constructor, and returns the instance.
func (w *walker) construct(class exprID) exprID {
	made := w.add(expr{Op: opInstance, Of: w.called(class), New: true})
	if i, ok := w.used[class]; ok {
		w.Uses = append(w.Uses, use{Pos: w.Uses[i].Pos, Expr: w.member(made, values, "constructor"), Call: true})
	}
	return made
}

// children visits the children of n that are not in skip, and returns the expression of the last one.
func (w *walker) children(n *syntax.Node, p place, skip ...*syntax.Node) (last exprID) {
	for _, child := range n.Named() {
		if child.Type() != "comment" && !slices.Contains(skip, child) {
			last = w.visit(child, p)
		}
	}
	return last
}

func (w *walker) beyond(n *syntax.Node) bool {
	return w.limit.Line > 0 && n.Start.Compare(w.limit) >= 0
}

// visit records the definitions and uses in a node, and returns its expression, or 0.
func (w *walker) visit(n *syntax.Node, p place) exprID {
	if n == nil || w.depth > maxNesting {
		return 0
	}
	if n.IsError || w.beyond(n) {
		w.declareUnparsed(n, p)
		return 0
	}
	w.depth++
	defer func() { w.depth-- }()
	kind := n.Type()
	if w.statement(n, kind, p) {
		return 0
	}
	p.top, p.exported, p.start = false, false, code.Pos{}
	switch kind {
	case "identifier", "shorthand_property_identifier":
		return w.useName(n, values, p)
	case "this":
		return p.this
	case "super":
		return w.add(expr{Op: opSuper, Of: p.this})
	case "member_expression", "nested_identifier":
		of, property := w.visit(n.Field("object"), p), n.Field("property")
		if property == nil {
			return 0
		}
		w.children(n, p, n.Field("object"), property)
		return w.use(property, w.member(of, values, property.Text()))
	case "subscript_expression":
		of, index := w.visit(n.Field("object"), p), n.Field("index")
		if w.visit(index, p); index.Type() == "string" {
			return w.member(of, values, unquoted(index))
		}
	case "call_expression":
		return w.call(n, p)
	case "new_expression":
		made := w.construct(w.visit(n.Field("constructor"), p))
		w.children(n, p, n.Field("constructor"))
		return made
	case "decorator":
		w.called(w.children(n, p))
	case "jsx_opening_element", "jsx_self_closing_element":
		// A JSX tag in lower case is a built-in element such as div, and never a name in scope.
		tag := n.Field("name")
		if name := tag.Text(); tag.Type() == "member_expression" || tag.Type() == "identifier" && name != "" && (name[0] < 'a' || name[0] > 'z') {
			w.called(w.visit(tag, p))
		}
		w.children(n, p, tag)
	case "jsx_closing_element", "jsx_namespace_name", "comment", "string":
	case "await_expression":
		e := w.children(n, p)
		if call := w.Exprs[e]; call.Op == opCall {
			return w.add(expr{Op: opAwait, Of: call.Of})
		}
		return e
	case "parenthesized_expression", "non_null_expression", "type_annotation", "parenthesized_type":
		return w.children(n, p)
	case "satisfies_expression", "as_expression":
		value := w.visit(first(n), p)
		return w.add(expr{Op: opCast, Of: value, As: w.instance(w.children(n, p, first(n)))})
	case "assignment_expression", "augmented_assignment_expression":
		return w.assignment(n, p)
	case "update_expression", "unary_expression":
		if kind == "update_expression" || has(n, "delete") {
			w.assign(n.Field("argument"), 0, p)
		} else {
			w.children(n, p)
		}
	case "arrow_function", "function_expression", "generator_function", "class", "object":
		return w.value(n, p, "")
	case "statement_block", "switch_body", "for_statement", "conditional_type":
		p.scope = w.open(p.scope)
		w.children(n, p)
	case "for_in_statement", "catch_clause":
		p.scope = w.open(p.scope)
		left := n.Field("left", "parameter")
		switch {
		case has(n, "var"):
			w.bind(left, p, binding{in: p.hoist})
		case has(n, "let", "const", "catch"):
			w.bind(left, p, binding{in: p.scope})
		default:
			w.assign(left, 0, p)
		}
		w.children(n, p, left)
	case "with_statement":
		p.scope = w.open(p.scope)
		w.Scopes[p.scope].Opaque = true
		w.children(n, p)
	default:
		return w.typeExpr(n, kind, p)
	}
	return 0
}

func (w *walker) call(n *syntax.Node, p place) (result exprID) {
	callee, arguments := n.Field("function"), n.Field("arguments")
	switch name := callee.Text(); {
	case (name == "require" || name == "import" && n.Parent.Type() == "await_expression") && first(arguments).Type() == "string":
		e := expr{Op: opRequire, Name: unquoted(first(arguments)), Scope: p.scope}
		if name == "import" {
			e.Op = opImport
		}
		return w.add(e)
	case name == "Object.freeze":
		return w.children(arguments, p)
	case name == "super":
		w.construct(w.use(callee, w.add(w.Exprs[p.base])))
	case name == "eval":
		w.Scopes[p.hoist].Opaque = true
	default:
		result = w.add(expr{Op: opCall, Of: w.called(w.visit(callee, p))})
	}
	w.children(n, p, callee)
	return result
}
