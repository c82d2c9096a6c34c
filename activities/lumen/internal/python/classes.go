package python

import (
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// class identifies a class by its file and the scope of its body. A negative scope
// stands for a base class that could not be resolved.
type class struct {
	file  *file
	scope int
}

// inherited looks an attribute up on a class or an instance.
func (l *language) inherited(of valueInfo, name string) meaning {
	order := l.order(of.class)
	var fields []meaning
	for _, c := range order {
		if c.scope > 0 && !of.super && c.file.Scopes[c.scope].Fields[name] != nil {
			fields = append(fields, c.file.names.Follow(&l.chain, scoped{c.scope, "." + name}, circular, tooFar, func() meaning {
				return agree(l.meanings(c.file, c.file.Scopes[c.scope].Fields[name], false))
			}))
		}
	}
	if of.super {
		order = order[1:]
	}
	for _, c := range order {
		if c.scope < 0 {
			if fields != nil {
				break
			}
			return unknown("may come from a base class that cannot be followed from %s", c.file.path)
		}
		bindings := c.file.Scopes[c.scope].Names[name]
		if bindings == nil {
			continue
		}
		m := certain(c.file, bindings, code.Pos{}, l.named(c.file, c.scope, name))
		switch line := l.patched(c.file, name, valueInfo{class: c, made: of.made}); {
		case m.why != "", m.isProperty():
		case line != 0 && m.function != nil:
			return replaced(m, c.file, line)
		case fields == nil:
		case bindings[0].Kind == defined:
			return ambiguous("could be %s or %s", m, fields[0])
		default:
			// A class variable and an instance field of the same name are one attribute, which may hold either value.
			if field := agree(fields).valueInfo; bindings[0].Type == 0 || field != (valueInfo{}) {
				m.valueInfo = either(m.valueInfo, field)
			}
		}
		return m
	}
	if fields != nil {
		return agree(fields)
	}
	return meaning{absent: true, why: "is not an attribute that its class in " + of.class.file.path + " defines"}
}

// order returns a class and its bases in Python's method resolution order (C3).
func (l *language) order(c class) []class {
	unsure := []class{c, {c.file, -len(c.file.Exprs)}}
	return c.file.orders.Follow(&l.chain, c.scope, unsure, unsure, func() []class { return l.mergeBases(c, unsure) })
}

// mergeBases computes a class's method resolution order from those of its bases. It returns unsure if they
// conflict or are too many.
func (l *language) mergeBases(c class, unsure []class) []class {
	const most = 100
	f := c.file
	var lists [][]class
	var bases []class
	for _, e := range f.Scopes[c.scope].Bases {
		list := []class{{f, -1 - e}}
		if base := l.value(f, e); base.class.file != nil && !base.instance {
			list = l.order(base.class)
		}
		lists, bases = append(lists, list), append(bases, list[0])
	}
	lists = append(lists, bases)
	order := []class{c}
	for len(order) < most && len(bases) < most {
		if lists = slices.DeleteFunc(lists, func(list []class) bool { return len(list) == 0 }); len(lists) == 0 {
			return order
		}
		i := slices.IndexFunc(lists, func(list []class) bool {
			return !slices.ContainsFunc(lists, func(other []class) bool { return slices.Contains(other[1:], list[0]) })
		})
		if i < 0 {
			break
		}
		next := lists[i][0]
		order = append(order, next)
		for j, list := range lists {
			if list[0] == next {
				lists[j] = list[1:]
			}
		}
	}
	return unsure
}
