//go:build cgo

package script

import (
	"cmp"
	"regexp"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// function walks anything that has parameters. If members is not 0, the
// declared return type is recorded in that scope.
func (w *walker) function(n *sitter.Node, p place, full string, this exprID, members scopeID) {
	p.scope = w.open(p.scope)
	p.hoist, p.local, p.owner = p.scope, true, cmp.Or(full, p.owner)
	if n.Type() != "arrow_function" {
		p.this = this
	}
	parameters, body := field(n, "parameters", "parameter"), field(n, "body")
	if kindOf(parameters) == "identifier" {
		w.bind(parameters, p, binding{in: p.scope})
	}
	for parameter := range syntax.Children(parameters) {
		pattern, declared := field(parameter, "pattern"), field(parameter, "type")
		if pattern == nil {
			w.bind(parameter, p, binding{in: p.scope})
			continue
		}
		typed, fallback := w.typed(declared, p), field(parameter, "value")
		if made := w.visit(fallback, p); declared == nil && w.Exprs[made].New {
			// TypeScript infers the parameter's type from its default.
			typed = w.instance(w.Exprs[made].Of)
		}
		if pattern.Type() == "this" {
			p.this = typed
		}
		w.bind(pattern, p, binding{in: p.scope, typed: typed})
		w.children(parameter, p, pattern, declared, fallback)
		if class := w.Exprs[w.Exprs[this].Of]; class.Op == opObject && has(parameter, "accessibility_modifier", "readonly") {
			w.declare(class.Scope, instances.key(w.text(pattern)), &decl{Line: w.start(pattern).Line, Type: typed})
		}
	}
	returns := field(n, "return_type")
	if r := w.result(returns, p); members != 0 && !has(n, "get", "set", "static get") {
		w.Scopes[members].Returns = append(w.Scopes[members].Returns, r)
	}
	if w.children(n, p, field(n, "name"), parameters, returns, body); kindOf(body) == "statement_block" {
		w.children(body, p)
	} else {
		w.visit(body, p)
	}
}

func (w *walker) typed(annotation *sitter.Node, p place) exprID {
	if annotation == nil {
		return 0
	}
	return w.instance(w.visit(annotation, p))
}

// result walks a function's return type.
func (w *walker) result(annotation *sitter.Node, p place) result {
	if t := first(annotation); kindOf(t) == "generic_type" && w.text(field(t, "name")) == "Promise" {
		w.visit(field(t, "name"), p)
		return result{Type: w.instance(w.children(field(t, "type_arguments"), p)), Promised: true}
	}
	return result{Type: w.typed(annotation, p)}
}

var (
	// wrappingMethod matches the methods that return a wrapped function. Most methods
	// that take a function, such as map and then, do not.
	wrappingMethod = regexp.MustCompile(`^(memo|forwardRef|lazy|debounce|throttle|memoize|once)$`)
	notWrapper     = regexp.MustCompile(`^(set(Timeout|Interval|Immediate)|request\w+(Frame|Callback)|queueMicrotask|useMemo|useState|computed|createServer|String|Boolean|Number)$`)
)

// wraps reports whether an expression looks like a wrapped function, such as memo(() => …).
func (w *walker) wraps(n *sitter.Node) bool {
	for n = bare(n); kindOf(n) == "call_expression"; {
		callee := field(n, "function")
		plain := kindOf(callee) == "identifier" && !notWrapper.MatchString(w.text(callee))
		if !plain && (kindOf(callee) != "member_expression" || !wrappingMethod.MatchString(w.text(field(callee, "property")))) {
			return false
		}
		if n = bare(first(field(n, "arguments"))); valueKind(n, code.Function, "") == code.Function {
			return true
		}
	}
	return false
}
