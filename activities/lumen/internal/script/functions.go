package script

import (
	"cmp"
	"regexp"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// function walks anything that has parameters. If members is not 0, the
// declared return type is recorded in that scope.
func (w *walker) function(n *syntax.Node, p place, full string, this exprID, members scopeID) {
	p.scope = w.open(p.scope)
	p.hoist, p.local, p.owner = p.scope, true, cmp.Or(full, p.owner)
	if n.Type() != "arrow_function" {
		p.this = this
	}
	parameters, body := n.Field("parameters", "parameter"), n.Field("body")
	if parameters.Type() == "identifier" {
		w.bind(parameters, p, binding{in: p.scope})
	}
	for _, parameter := range parameters.Named() {
		pattern, declared := parameter.Field("pattern"), parameter.Field("type")
		if pattern == nil {
			w.bind(parameter, p, binding{in: p.scope})
			continue
		}
		typed, fallback := w.typed(declared, p), parameter.Field("value")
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
			w.declare(class.Scope, instances.key(pattern.Text()), &decl{Line: pattern.Start.Line, Type: typed})
		}
	}
	returns := n.Field("return_type")
	if r := w.result(returns, p); members != 0 && !has(n, "get", "set", "static get") {
		w.Scopes[members].Returns = append(w.Scopes[members].Returns, r)
	}
	if w.children(n, p, n.Field("name"), parameters, returns, body); body.Type() == "statement_block" {
		w.children(body, p)
	} else {
		w.visit(body, p)
	}
}

func (w *walker) typed(annotation *syntax.Node, p place) exprID {
	if annotation == nil {
		return 0
	}
	return w.instance(w.visit(annotation, p))
}

// result walks a function's return type.
func (w *walker) result(annotation *syntax.Node, p place) result {
	if t := first(annotation); t.Type() == "generic_type" && t.Field("name").Text() == "Promise" {
		w.visit(t.Field("name"), p)
		return result{Type: w.instance(w.children(t.Field("type_arguments"), p)), Promised: true}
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
func (w *walker) wraps(n *syntax.Node) bool {
	for n = bare(n); n.Type() == "call_expression"; {
		callee := n.Field("function")
		plain := callee.Type() == "identifier" && !notWrapper.MatchString(callee.Text())
		if !plain && (callee.Type() != "member_expression" || !wrappingMethod.MatchString(callee.Field("property").Text())) {
			return false
		}
		if n = bare(first(n.Field("arguments"))); valueKind(n, code.Function, "") == code.Function {
			return true
		}
	}
	return false
}
