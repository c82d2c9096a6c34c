package rust

import (
	"slices"
	"strconv"
	"strings"
)

// typ returns the type, trait or module that an expression names, seeing through aliases.
func (r *resolver) typ(u *unit, i int) meaning {
	return r.once(u, question{i, anySpace}, func(e expr) meaning {
		var args []meaning
		for _, arg := range e.Args {
			if m := r.typ(u, arg); e.Op == opBounded && m.state == bounded {
				args = append(args, m.args...)
			} else {
				args = append(args, m)
			}
		}
		switch e.Op {
		case opBounded:
			return meaning{state: bounded, args: args}
		case opTuple:
			return meaning{state: outside, path: tuple, args: args}
		case opSequence:
			return meaning{state: outside, path: sequence, args: args}
		default:
		}
		m := r.resolve(u, i, types)
		if m.is(alias) {
			return fill(r.typ(m.unit, m.def.Expr), m, args, 0)
		}
		if args != nil {
			m.args = args
		}
		return m
	})
}

var untyped = unsure("is reached through a value or a type that is not declared or constructed where it can be seen")

// fill returns the type m with args in place of the generic parameters of the definition `of`. Any other
// generic parameters, and deeply nested arguments, become unknown.
func fill(m, of meaning, args []meaning, depth int) meaning {
	if m.is(parameter) {
		if i := m.def.Index; m.unit == of.unit && m.def.Scope == of.def.Generics && i >= 0 && i < len(args) {
			return args[i]
		}
		return untyped
	}
	if depth > 4 {
		return untyped
	}
	m.args = slices.Clone(m.args[:min(len(m.args), 6)])
	for i, arg := range m.args {
		m.args[i] = fill(arg, of, args, depth+1)
	}
	return m
}

var (
	pointers = set("Box Rc Arc MutexGuard RwLockReadGuard RwLockWriteGuard Ref RefMut")
	// Looping over a type in collections, or over the result of a method in iterates, yields the collection's
	// first type argument.
	collections = set("Vec VecDeque HashSet BTreeSet")
	iterates    = set("iter iter_mut into_iter")
	guards      = map[string]string{
		"Mutex::lock": "MutexGuard", "RwLock::read": "RwLockReadGuard", "RwLock::write": "RwLockWriteGuard",
		"RefCell::borrow": "Ref", "RefCell::borrow_mut": "RefMut",
	}
	cells = set("Mutex RwLock RefCell")
	// The methods in unwraps return the content of a Result or Option. Those in
	// rewraps return another with the same content.
	unwraps = set("unwrap expect unwrap_or unwrap_or_else unwrap_or_default")
	rewraps = set("map_err ok ok_or ok_or_else as_ref as_mut context with_context")
)

func (m meaning) pointer() bool {
	crate, _, _ := strings.Cut(m.path, "::")
	return m.state == outside && pointers[m.name()] && (standardCrates[crate] || m.path == "Box")
}

func (m meaning) iterable() bool {
	crate, _, _ := strings.Cut(m.path, "::")
	return m.state == outside && (m.path == sequence || collections[m.name()] && (standardCrates[crate] || m.path == "Vec"))
}

// locked returns the result type of a method that locks or borrows m, which is a Mutex, RwLock or RefCell.
func (m meaning) locked(method string) meaning {
	guard := meaning{state: outside, path: "std::" + guards[m.name()+"::"+method], args: m.args}
	switch crate, _, _ := strings.Cut(m.path, "::"); {
	case crate == "parking_lot", standardCrates[crate] && m.name() == "RefCell":
		return guard
	case crate == "tokio":
		return meaning{state: outside, path: future, args: []meaning{guard}}
	case standardCrates[crate]:
		return meaning{state: outside, path: "Result", args: []meaning{guard}}
	}
	return untyped
}

func (m meaning) fallible() bool {
	return m.state == outside && (m.name() == "Result" || m.name() == "Option")
}

func (m meaning) content() meaning {
	if len(m.args) == 0 {
		return untyped
	}
	return m.args[0]
}

func (m meaning) pointee() meaning {
	for m.pointer() {
		m = m.content()
	}
	return m
}

const (
	future   = "core::future::Future"
	tuple    = "a tuple"
	sequence = "a slice, an array or an iterator"
)

// typeOf returns the type of a value.
func (r *resolver) typeOf(u *unit, i int) meaning {
	return r.once(u, question{i, 0}, func(e expr) meaning {
		switch e.Op {
		case opTyped:
			if m := r.typ(u, e.Of); m.is(variant) {
				return r.enumOf(u, e.Of)
			} else if m.state != absent {
				return m
			}
		case opName, opMember:
			switch m := r.resolve(u, i, values); {
			case m.is(local):
				return r.typeOf(m.unit, m.def.Expr)
			case m.is(constant), m.is(static):
				return fill(r.typ(m.unit, m.def.Expr), m, nil, 0)
			case m.is(data):
				return m
			case m.is(variant):
				return r.enumOf(u, i)
			}
		case opField:
			owner := r.typeOf(u, e.Of).pointee()
			if i, err := strconv.Atoi(e.Name); err == nil && owner.path == tuple && i < len(owner.args) {
				return owner.args[i]
			}
			if owner.is(data) {
				if fields := owner.unit.Scopes[owner.def.Body].Names[e.Name]; len(fields) == 1 {
					return fill(r.typ(owner.unit, fields[0].Expr), owner, owner.args, 0)
				}
			}
		case opUnwrap:
			if m := r.typeOf(u, e.Of); m.fallible() {
				return m.content()
			}
		case opAwait:
			if m := r.typeOf(u, e.Of); m.path == future {
				return m.content()
			}
		case opElement:
			if m := r.typeOf(u, e.Of); m.iterable() {
				return m.content()
			}
		case opCall:
			return r.result(u, e)
		default:
		}
		return untyped
	})
}

func (r *resolver) enumOf(u *unit, variant int) meaning {
	if e := u.Exprs[variant]; e.Op == opMember {
		if m := r.typ(u, e.Of); m.is(data) {
			return m
		}
	}
	return untyped
}

// result returns the type of a call.
func (r *resolver) result(u *unit, call expr) meaning {
	var owner meaning
	e := u.Exprs[call.Of]
	switch e.Op {
	case opMethod:
		owner = r.typeOf(u, e.Of)
	case opMember:
		owner = r.typ(u, e.Of)
	default:
	}
	switch method := e.Op == opMethod; {
	case method && owner.fallible() && unwraps[e.Name]:
		return owner.content()
	case method && owner.fallible() && rewraps[e.Name], method && owner.pointer() && e.Name == "clone":
		return owner
	case method && owner.pointee().iterable() && iterates[e.Name]:
		return meaning{state: outside, path: sequence, args: owner.pointee().args}
	case method && owner.pointee().state == outside && guards[owner.pointee().name()+"::"+e.Name] != "":
		return owner.pointee().locked(e.Name)
	case !method && (owner.pointer() || owner.state == outside && cells[owner.name()]) && len(call.Args) > 0 && e.Name == "new":
		// The wrapped value has the argument's type, unless explicit type arguments (::<T>) gave one.
		if owner.args == nil {
			owner.args = []meaning{r.typeOf(u, call.Args[0])}
		}
		return owner
	case !method && owner.pointer() && len(call.Args) > 0 && e.Name == "clone":
		return r.typeOf(u, call.Args[0])
	}
	switch m := r.resolve(u, call.Of, values); {
	case m.is(function):
		returned := fill(r.typ(m.unit, m.def.Expr), m, nil, 0)
		if m.def.Async {
			return meaning{state: outside, path: future, args: []meaning{returned}}
		}
		return returned
	case m.is(data):
		return m
	case m.is(variant):
		return r.enumOf(u, call.Of)
	case m.state == absent && owner.is(data) && (e.Name == "default" || e.Name == "clone"):
		// The type has no impl of this method, so assume that it is derived and returns Self.
		return owner
	}
	return untyped
}
