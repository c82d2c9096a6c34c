//go:build cgo

package python

import (
	"errors"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	grammar "github.com/smacker/go-tree-sitter/python"
	"golang.org/x/text/unicode/norm"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// maxNesting bounds the recursion. It is far deeper than Python itself lets brackets or blocks nest.
const maxNesting = 5000

// walker turns a syntax tree into facts.
type walker struct {
	facts
	source []byte
	holes  map[uint32][]string
	stub   bool
	err    error

	in     int // the scope
	branch span
	late   bool
	typing bool // under "if TYPE_CHECKING"
	depth  int
}

func parse(source []byte, stub bool) (facts, error) {
	w := walker{source: source, stub: stub, late: stub}
	w.Symbols, w.Scopes, w.Exprs = []code.Symbol{{}}, []*scope{{}}, []expr{{}}
	broken := false
	err := syntax.Read(grammar.GetLanguage(), source, func(root *sitter.Node) {
		if broken = root.HasError(); !broken {
			w.module(root)
		}
	})
	if broken {
		w.source, w.holes = repair(source)
		err = syntax.Read(grammar.GetLanguage(), w.source, w.module)
	}
	return w.facts, errors.Join(err, w.err)
}

func (w *walker) module(root *sitter.Node) {
	for n := range syntax.Children(root) {
		// After an error that repair could not remove, the rest of the tree is unreliable and may bind any name.
		if n.HasError() || root.IsError() {
			w.hole(n, []string{"*"})
			break
		}
		w.walk(n)
	}
	w.moveOutward()
}

func (w *walker) hole(n *sitter.Node, names []string) {
	if w.Broken.Line == 0 {
		w.Broken = syntax.Start(n)
	}
	for _, name := range names {
		if name == "*" {
			w.Stars = append(w.Stars, binding{Kind: unparsed, At: syntax.Start(n)})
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

func field(n *sitter.Node, name string) *sitter.Node { return n.ChildByFieldName(name) }

// parts returns a node's children, without comments.
func parts(n *sitter.Node) []*sitter.Node {
	if n == nil || n.NamedChildCount() == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(syntax.Children(n)), func(c *sitter.Node) bool { return c.IsExtra() })
}

func (w *walker) text(n *sitter.Node) string { return n.Content(w.source) }

func (w *walker) scope() *scope { return w.Scopes[w.in] }

// key returns a name as Python looks it up: normalised to NFKC, and mangled if it is private to a class.
func (w *walker) key(name string) string {
	name = norm.NFKC.String(name)
	if class := w.Scopes[w.scope().class]; class.Kind == classScope && private(name) {
		return "_" + strings.TrimLeft(code.LastPart(class.name), "_") + name
	}
	return name
}

func (w *walker) name(n *sitter.Node) string { return w.key(w.text(n)) }

// bind binds a name in the current scope, taking effect at the end of the node after.
func (w *walker) bind(name string, after *sitter.Node, b binding) {
	b.At, b.Branch, b.Typing = syntax.End(after), w.branch, w.typing && b.Kind != declared && !w.scope().shape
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

func (w *walker) use(n *sitter.Node) int {
	return w.expr(expr{Kind: nameExpr, Name: w.name(n), Scope: w.in, Pos: syntax.Start(n), At: syntax.Start(n), Late: w.late})
}

func (w *walker) attribute(of int, n *sitter.Node) int {
	return w.expr(expr{Kind: attributeExpr, Name: w.name(n), Of: of, Pos: syntax.Start(n), Late: w.late})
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
func (w *walker) walk(n *sitter.Node) int {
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
		if names, cut := w.holes[n.StartByte()]; cut {
			w.hole(n, names)
		}
	case "attribute", "member_type":
		p := parts(n)
		of := w.walk(p[0])
		if w.Exprs[of].Kind == nameExpr && w.Exprs[of].Name == "__all__" {
			w.export(nil, slices.Contains([]string{"append", "extend"}, w.text(p[1])))
		}
		return w.attribute(of, p[1])
	case "call":
		return w.call(n)
	case "await":
		return w.expr(expr{Kind: awaitExpr, Of: w.each(parts(n))})
	case "subscript":
		p := parts(n)
		of := w.walk(p[0])
		w.each(p[1:])
		return w.expr(expr{Kind: itemExpr, Of: of})
	// The grammar can misread "*f()" as a call of "*f", so look through a splat as through brackets.
	case "parenthesized_expression", "list_splat":
		return w.walk(parts(n)[0])
	case "boolean_operator":
		return w.expr(expr{Kind: eitherExpr, Of: w.walk(field(n, "left")), Or: w.walk(field(n, "right"))})
	case "conditional_expression":
		p := parts(n)
		w.walk(p[1])
		return w.expr(expr{Kind: eitherExpr, Of: w.walk(p[0]), Or: w.walk(p[2])})
	case "keyword_argument":
		w.walk(field(n, "value"))
	case "type":
		late := w.late
		w.late = true
		w.each(parts(n))
		w.late = late
	case "named_expression":
		value, owner := w.walk(field(n, "value")), w.in
		if n.Parent().Type() == "conditional_expression" {
			// The grammar wrongly ends "x := a if b else c" after a, so the value is unknown.
			value = 0
		}
		for w.Scopes[owner].Kind == comprehensionScope {
			owner = w.Scopes[owner].Parent
		}
		w.within(owner, func() { w.bind(w.name(field(n, "name")), n, binding{Kind: assigned, Value: value}) })
		return value
	case "lambda":
		body := w.open(functionScope)
		w.parameters(field(n, "parameters"), body, 0)
		w.within(body, func() { w.walk(field(n, "body")) })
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
func (w *walker) each(nodes []*sitter.Node) (only int) {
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

func (w *walker) call(n *sitter.Node) int {
	callee, arguments := w.walk(field(n, "function")), field(n, "arguments")
	w.called(callee)
	first := len(w.Exprs)
	w.walk(arguments)
	if e := w.Exprs[callee]; e.Kind != nameExpr || e.Name != "super" {
		return w.expr(expr{Kind: instanceExpr, Of: callee})
	}
	switch p := parts(arguments); {
	case len(p) == 0 && w.scope().self != "":
		return w.expr(expr{Kind: superExpr, Of: w.expr(expr{Kind: classExpr, Scope: w.scope().class}), Or: callee})
	case len(p) == 2 && p[0].Type() == "identifier" && w.text(p[1]) == w.scope().self:
		return w.expr(expr{Kind: superExpr, Of: first, Or: callee})
	}
	return 0
}

func (w *walker) comprehension(n *sitter.Node) {
	inner, first := w.open(comprehensionScope), true
	for _, part := range parts(n) {
		if part.Type() != "for_in_clause" {
			w.within(inner, func() { w.walk(part) })
			continue
		}
		p, over := parts(part), 0
		if first {
			over = w.each(p[1:])
		} else {
			w.within(inner, func() { over = w.each(p[1:]) })
		}
		w.within(inner, func() { w.target(p[0], p[0], binding{Value: w.expr(expr{Kind: eachExpr, Of: over})}) })
		first = false
	}
}
