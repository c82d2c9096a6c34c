package python

import (
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// meaning is the result of resolving a name or an expression.
type meaning struct {
	// why is set if resolving failed, and binding then says how to report the failure.
	why     string
	binding code.Binding
	// absent says that there is no such name.
	absent bool
	// typing says that the name is bound only under TYPE_CHECKING, and so does not exist at run time.
	typing bool

	// symbol is the definition that the name refers to. If it is nil, the field what describes the value for
	// messages.
	symbol *code.Symbol
	what   string
	valueInfo
}

// valueInfo is what is known about a value, for looking up its attributes.
type valueInfo struct {
	module *module
	// class is the value itself if it is a class, or the value's class if it is an instance.
	class           class
	instance, super bool
	none            bool
	// made is the call that constructed an instance, if that is known.
	made *expr
	// items is the class of a collection's elements.
	items class
	// These two fields are set if the value is a function: the scope of its body, and the file that defines it.
	function *scope
	in       *file
}

func unknown(format string, args ...any) meaning { return meaning{why: fmt.Sprintf(format, args...)} }

func ambiguous(format string, args ...any) meaning {
	return meaning{why: fmt.Sprintf(format, args...), binding: code.Ambiguous}
}

var (
	circular = unknown("is defined by way of itself")
	tooFar   = unknown("is reached by too long a chain of names")
)

func (m meaning) String() string {
	switch {
	case m.symbol != nil:
		return fmt.Sprintf("the %s from %s:%d", m.symbol.Kind, m.symbol.Path, m.symbol.Pos.Line)
	case m.what != "":
		return m.what
	}
	return "something that cannot be followed"
}

// maxChain is how many names, imports and bases are followed in a row.
const maxChain = 500

func (l *language) value(f *file, i int) meaning {
	return f.values.Follow(&l.chain, i, circular, tooFar, func() meaning {
		var m meaning
		e := &f.Exprs[i]
		switch e.Kind {
		case nameExpr:
			m = l.lookup(f, *e)
		case attributeExpr:
			m = l.attribute(f, l.value(f, e.Of), e.Name)
		default:
			if m.valueInfo = l.result(f, e); e.Kind == instanceExpr && f.Exprs[e.Of].Called && l.value(f, e.Of).typing {
				return l.value(f, e.Of)
			}
		}
		if m.typing && m.why == "" && (!e.Late || e.Called) {
			return meaning{binding: code.Other, symbol: m.symbol, typing: true, why: "is bound only under TYPE_CHECKING, and so is not there when the code runs"}
		}
		return m
	})
}

// result returns what is known about the value of an expression other than a name or an attribute.
func (l *language) result(f *file, e *expr) valueInfo {
	if e.Kind == noneExpr || e.Kind == otherExpr {
		return valueInfo{none: e.Kind == noneExpr}
	}
	if e.Kind == classExpr {
		return valueInfo{class: class{f, e.Scope}}
	}
	of := l.value(f, e.Of).valueInfo
	isClass := of.class.file != nil && !of.instance
	switch {
	case e.Kind == eitherExpr:
		return either(of, l.value(f, e.Or).valueInfo)
	case e.Kind == instanceExpr && isClass && f.Exprs[e.Of].Called:
		return valueInfo{class: of.class, instance: true, made: e}
	case e.Kind == instanceExpr && isClass:
		return valueInfo{class: of.class, instance: true}
	case e.Kind == instanceExpr:
		return l.call(f, e.Of, false)
	case e.Kind == awaitExpr && f.Exprs[e.Of].Kind == instanceExpr:
		return l.call(f, f.Exprs[e.Of].Of, true)
	case e.Kind == manyExpr && of.instance:
		return valueInfo{items: of.class}
	case e.Kind == eachExpr && of.items.file != nil:
		return valueInfo{class: of.items, instance: true}
	case e.Kind == superExpr && isClass && l.value(f, e.Or).absent:
		return valueInfo{class: of.class, instance: true, super: true}
	case e.Kind == itemExpr && isClass:
		return of
	case e.Kind == enteredExpr && of.instance:
		enter := l.inherited(of, "__enter__")
		if enter.absent {
			enter = l.inherited(of, "__aenter__")
		}
		if enter.function != nil && enter.function.ReturnsSelf {
			return of
		}
	}
	return valueInfo{}
}

// call returns what is known about a call's result, from the function's return annotation.
func (l *language) call(f *file, callee int, awaited bool) valueInfo {
	e, def := f.Exprs[callee], l.value(f, callee).valueInfo
	if !e.Called || def.function == nil || def.function.Property {
		return valueInfo{}
	}
	var receiver valueInfo
	if e.Kind == attributeExpr {
		receiver = l.value(f, e.Of).valueInfo
	}
	// An async function gives its result only when awaited, except an async generator, which is looped over.
	if result := l.returned(def, receiver); def.function.Async == awaited || !awaited && result.items.file != nil {
		return result
	}
	return valueInfo{}
}

func (l *language) returned(def, receiver valueInfo) valueInfo {
	if def.function.Self && receiver.class.file != nil {
		return valueInfo{class: receiver.class, instance: true}
	}
	return l.value(def.in, def.function.Returns).valueInfo
}

// either returns what is known about a value that is a or b. It ignores a None, since
// None has no attributes that could be confused with the other's.
func either(a, b valueInfo) valueInfo {
	if !a.none && !b.none && a.made != b.made {
		a.made, b.made = nil, nil
	}
	switch {
	case a.none:
		return b
	case b.none, a == b:
		return a
	}
	return valueInfo{}
}

// lookup resolves a name by Python's scoping rules.
func (l *language) lookup(f *file, e expr) meaning {
	// direct says that no function lies between the use and scope i. Only then are a class body's names visible.
	direct := true
	for i := e.Scope; i != 0 && !f.Scopes[i].Globals[e.Name]; i = f.Scopes[i].Parent {
		s := f.Scopes[i]
		bindings := s.Names[e.Name]
		switch {
		case bindings == nil, s.Kind == classScope && !direct:
		case s.Kind != classScope:
			return l.named(f, i, e.Name)
		case slices.ContainsFunc(bindings, func(b binding) bool { return b.before(e.At) }):
			return certain(f, bindings, e.At, l.named(f, i, e.Name))
		case slices.ContainsFunc(bindings, func(b binding) bool { return b.Branch != span{} || e.Late && f.Scopes[b.Body].Kind == classScope }):
			return ambiguous("is bound later in its class, at %s:%d", f.path, bindings[0].At.Line)
		default:
			// In a class body, a name that is bound only later is looked up in the module, skipping
			// enclosing functions.
			return l.global(f, e)
		}
		direct = direct && s.Kind == genericScope
	}
	return l.global(f, e)
}

func (b binding) before(p code.Pos) bool { return b.Kind != declared && b.At.Compare(p) <= 0 }

func (l *language) global(f *file, e expr) meaning {
	bindings := f.Scopes[0].Names[e.Name]
	m := certain(f, bindings, e.At, l.named(f, 0, e.Name))
	in := f.Scopes[e.Scope]
	for in.Kind != moduleScope && in.Kind != functionScope {
		in = f.Scopes[in.Parent]
	}
	before := func(b binding) bool { return b.before(e.At) }
	early := !slices.ContainsFunc(bindings, before) && (bindings != nil || !slices.ContainsFunc(f.Stars, before))
	if in.Kind == moduleScope && !e.Late && m.why == "" && early {
		return unknown("is used before it is bound")
	}
	return m
}

// certain returns m if the name is sure to be defined at the given position. If its only definition is in
// a branch that may not have run by then, the result is ambiguous.
func certain(f *file, bindings []binding, at code.Pos, m meaning) meaning {
	if m.why == "" && len(bindings) == 1 && bindings[0].Kind == defined && !bindings[0].Branch.covers(at) {
		return ambiguous("is defined only under a condition, at %s:%d", f.path, f.Symbols[bindings[0].Symbol].Pos.Line)
	}
	return m
}

// named returns what a name means in the scope that binds it.
func (l *language) named(f *file, scope int, name string) meaning {
	return f.names.Follow(&l.chain, scoped{scope, name}, circular, tooFar, func() meaning {
		bindings := f.Scopes[scope].Names[name]
		meanings := l.meanings(f, bindings, f.Scopes[scope].Kind > classScope)
		if scope == 0 {
			meanings = append(meanings, l.starred(f, name)...)
		}
		if len(meanings) == 0 {
			return meaning{absent: true, why: "is neither defined in " + f.path + " nor imported there"}
		}
		return agree(meanings)
	})
}

func (l *language) meanings(f *file, bindings []binding, local bool) []meaning {
	var meanings []meaning
	what := "the field or variable"
	if local {
		what = "the local name"
	}
	// A bare annotation gives the type for every assignment whose value is unknown.
	var annotated valueInfo
	if i := slices.IndexFunc(bindings, func(b binding) bool { return b.Kind == declared }); i >= 0 {
		annotated = l.value(f, bindings[i].Type).valueInfo
	}
	for _, b := range bindings {
		m := meaning{what: fmt.Sprintf("%s bound at %s:%d", what, f.path, b.At.Line)}
		if b.Symbol != 0 {
			m.symbol = &f.Symbols[b.Symbol]
		}
		switch body := f.Scopes[b.Body]; {
		case b.Kind == declared && b.Symbol == 0 && slices.ContainsFunc(bindings, func(b binding) bool { return b.Kind != declared }):
			continue
		case b.Kind == unparsed:
			m = unknown("may be bound by what cannot be parsed at %s:%d", f.path, b.At.Line)
		case b.Kind == imported:
			m = l.imported(f, b)
		case body.Kind == classScope:
			m.class = class{f, b.Body}
		case body.Kind == functionScope:
			m.function, m.in = body, f
		default:
			declared := annotated
			if b.Type != 0 {
				declared = l.value(f, b.Type).valueInfo
			}
			m.valueInfo = l.value(f, b.Value).valueInfo
			// Use the declared type if the value is unknown or None. Also use it for a variable that is not
			// local, since other code may assign it any subclass of that type.
			unhelpful := m.valueInfo == (valueInfo{}) || m.none && b.Type != 0
			if unhelpful || !local && m.class.file != nil && slices.Contains(l.order(m.class), declared.class) {
				m.valueInfo = declared
			}
		}
		m.typing = m.typing || b.Typing
		meanings = append(meanings, m)
	}
	return meanings
}

// agree merges the meanings of a name that is bound in several places. The
// result is ambiguous if they name different symbols.
func agree(meanings []meaning) meaning {
	m := meanings[0]
	for _, next := range meanings[1:] {
		switch {
		case m.symbol != next.symbol:
			return ambiguous("could be %s or %s", m, next)
		case next.why != "":
			m = next
		case m.why == "":
			m.valueInfo, m.typing = either(m.valueInfo, next.valueInfo), m.typing && next.typing
		}
	}
	return m
}
