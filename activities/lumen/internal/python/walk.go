package python

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// maxNesting bounds the recursion. It is far deeper than Python itself lets brackets or blocks nest.
const maxNesting = 5000

// walker walks a file's syntax tree and collects its definitions, scopes and uses of names.
type walker struct {
	facts
	source []byte
	holes  map[int][]string
	stub   bool
	err    error

	in     int // the index of the current scope
	branch span
	late   bool
	typing bool // the walker is inside "if TYPE_CHECKING"
	depth  int
}

func parse(source []byte, stub bool) (facts, error) {
	w := walker{source: source, stub: stub, late: stub}
	w.Symbols, w.Scopes, w.Exprs = []code.Symbol{{}}, []*scope{{}}, []expr{{}}
	root := syntax.Parse(syntax.Python, source)
	if root.HasError {
		w.source, w.holes = repair(source)
		root = syntax.Parse(syntax.Python, w.source)
	}
	for _, n := range root.Named() {
		// After an error that repair could not remove, the rest of the tree is unreliable and may bind any name.
		if n.HasError || root.IsError {
			w.hole(n, []string{"*"})
			break
		}
		w.walk(n)
	}
	w.moveOutward()
	return w.facts, w.err
}

func (w *walker) hole(n *syntax.Node, names []string) {
	if w.Broken.Line == 0 {
		w.Broken = n.Start
	}
	for _, name := range names {
		if name == "*" {
			w.Stars = append(w.Stars, binding{Kind: unparsed, At: n.Start})
		} else {
			w.bind(w.key(name), n, binding{Kind: unparsed})
		}
	}
}

// moveOutward moves the bindings of global and nonlocal names to the scopes that own those names.
func (w *walker) moveOutward() {
	for _, s := range slices.Backward(w.Scopes[1:]) {
		for name, bindings := range s.Names {
			if !s.Globals[name] && !s.nonlocals[name] {
				continue
			}
			owner := w.Scopes[s.Parent]
			for owner.Kind != moduleScope && (s.Globals[name] || owner.Kind != functionScope || owner.Names[name] == nil) {
				owner = w.Scopes[owner.Parent]
			}
			for _, b := range bindings {
				if b.Kind == assigned {
					b.Symbol = variable(owner, name)
				}
				// Mark the binding as conditional, since it happens only if the function is called.
				b.Branch = span{b.At, b.At}
				add(&owner.Names, name, b)
			}
			delete(s.Names, name)
		}
	}
}

func (w *walker) scope() *scope { return w.Scopes[w.in] }

// key returns a name as Python looks it up: normalised to NFKC, and mangled if it is private to a class.
func (w *walker) key(name string) string {
	name = norm.NFKC.String(name)
	if class := w.Scopes[w.scope().class]; class.Kind == classScope && private(name) {
		return "_" + strings.TrimLeft(code.LastPart(class.name), "_") + name
	}
	return name
}

func (w *walker) name(n *syntax.Node) string { return w.key(n.Text()) }

// bind binds a name in the current scope. The binding takes effect at the end of the node passed as after.
func (w *walker) bind(name string, after *syntax.Node, b binding) {
	b.At, b.Branch, b.Typing = after.End, w.branch, w.typing && b.Kind != declared && !w.scope().shape
	add(&w.scope().Names, name, b)
}

func (w *walker) open(kind scopeKind) int {
	w.Scopes = append(w.Scopes, &scope{Kind: kind, Parent: w.in, name: w.scope().name, class: w.scope().class})
	return len(w.Scopes) - 1
}

func (w *walker) within(scope int, do func()) {
	in, branch := w.in, w.branch
	w.in, w.branch = scope, span{}
	do()
	w.in, w.branch = in, branch
}

func (w *walker) expr(e expr) int {
	w.Exprs = append(w.Exprs, e)
	return len(w.Exprs) - 1
}

func (w *walker) use(n *syntax.Node) int {
	return w.expr(expr{Kind: nameExpr, Name: w.name(n), Scope: w.in, Pos: n.Start, At: n.Start, Late: w.late})
}

func (w *walker) attribute(of int, n *syntax.Node) int {
	return w.expr(expr{Kind: attributeExpr, Name: w.name(n), Of: of, Pos: n.Start, Late: w.late})
}

// descend increments w.depth, or returns false at the limit. After true, the caller must decrement w.depth.
func (w *walker) descend() bool {
	if w.depth == maxNesting {
		w.err = errors.New("the Python is nested too deeply to be read")
		return false
	}
	w.depth++
	return true
}

// walk records the definitions and uses in a node, and returns the index of its expression, or 0.
func (w *walker) walk(n *syntax.Node) int {
	if n == nil || !w.descend() {
		return 0
	}
	defer func() { w.depth-- }()
	switch n.Type() {
	case "identifier":
		return w.use(n)
	case "none":
		return w.expr(expr{Kind: noneExpr})
	case "integer":
		if names, cut := w.holes[n.From]; cut {
			w.hole(n, names)
		}
	case "attribute", "member_type":
		p := n.Parts()
		of := w.walk(p[0])
		if w.Exprs[of].Kind == nameExpr && w.Exprs[of].Name == "__all__" {
			w.export(nil, slices.Contains([]string{"append", "extend"}, p[1].Text()))
		}
		return w.attribute(of, p[1])
	case "call":
		return w.call(n)
	case "await":
		return w.expr(expr{Kind: awaitExpr, Of: w.each(n.Parts())})
	case "subscript":
		p := n.Parts()
		of := w.walk(p[0])
		w.each(p[1:])
		return w.expr(expr{Kind: itemExpr, Of: of})
	// The grammar can misread "*f()" as a call of "*f", so treat "*f" like "(f)" and walk what is inside.
	case "parenthesized_expression", "list_splat":
		return w.walk(n.Parts()[0])
	case "boolean_operator":
		return w.expr(expr{Kind: eitherExpr, Of: w.walk(n.Field("left")), Or: w.walk(n.Field("right"))})
	case "conditional_expression":
		p := n.Parts()
		w.walk(p[1])
		return w.expr(expr{Kind: eitherExpr, Of: w.walk(p[0]), Or: w.walk(p[2])})
	case "keyword_argument":
		w.walk(n.Field("value"))
	case "type":
		late := w.late
		w.late = true
		w.each(n.Parts())
		w.late = late
	case "named_expression":
		value, owner := w.walk(n.Field("value")), w.in
		if n.Parent.Type() == "conditional_expression" {
			// The grammar wrongly ends "x := a if b else c" after a, so the value is unknown.
			value = 0
		}
		for w.Scopes[owner].Kind == comprehensionScope {
			owner = w.Scopes[owner].Parent
		}
		w.within(owner, func() { w.bind(w.name(n.Field("name")), n, binding{Kind: assigned, Value: value}) })
		return value
	case "lambda":
		body := w.open(functionScope)
		w.parameters(n.Field("parameters"), body, 0)
		w.within(body, func() { w.walk(n.Field("body")) })
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		w.comprehension(n)
	case "assignment":
		return w.assignment(n)
	default:
		w.statement(n)
	}
	return 0
}

// each walks the nodes. If there is exactly one, it returns that node's expression.
func (w *walker) each(nodes []*syntax.Node) (only int) {
	for _, n := range nodes {
		if e := w.walk(n); len(nodes) == 1 {
			only = e
		}
	}
	return only
}

func (w *walker) called(callee int) {
	if e := &w.Exprs[callee]; e.Kind == itemExpr && e.Of != 0 {
		w.Exprs[e.Of].ItemCalled = true
	} else if callee != 0 {
		e.Called = true
	}
}

func (w *walker) call(n *syntax.Node) int {
	callee, arguments := w.walk(n.Field("function")), n.Field("arguments")
	w.called(callee)
	first := len(w.Exprs)
	w.walk(arguments)
	if e := w.Exprs[callee]; e.Kind != nameExpr || e.Name != "super" {
		return w.expr(expr{Kind: instanceExpr, Of: callee})
	}
	switch p := arguments.Parts(); {
	case len(p) == 0 && w.scope().self != "":
		return w.expr(expr{Kind: superExpr, Of: w.expr(expr{Kind: classExpr, Scope: w.scope().class}), Or: callee})
	case len(p) == 2 && p[0].Type() == "identifier" && p[1].Text() == w.scope().self:
		return w.expr(expr{Kind: superExpr, Of: first, Or: callee})
	}
	return 0
}

func (w *walker) comprehension(n *syntax.Node) {
	inner, first := w.open(comprehensionScope), true
	for _, part := range n.Parts() {
		if part.Type() != "for_in_clause" {
			w.within(inner, func() { w.walk(part) })
			continue
		}
		p, over := part.Parts(), 0
		if first {
			over = w.each(p[1:])
		} else {
			w.within(inner, func() { over = w.each(p[1:]) })
		}
		w.within(inner, func() { w.target(p[0], p[0], binding{Value: w.expr(expr{Kind: eachExpr, Of: over})}) })
		first = false
	}
}
