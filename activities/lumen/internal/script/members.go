package script

import (
	"cmp"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

// class walks a class or an interface.
func (w *walker) class(n *syntax.Node, p place, members scopeID, full string) {
	p.scope, p.base = w.open(p.scope), 0
	extend := func(base exprID) {
		p.base, w.Scopes[members].Bases = base, append(w.Scopes[members].Bases, base)
	}
	heritage := cmp.Or(n.Child("class_heritage"), n.Child("extends_type_clause"))
	w.children(n, p, n.Field("name"), n.Field("body"), heritage)
	for _, part := range heritage.Named() {
		switch part.Type() {
		case "extends_clause":
			extend(w.visit(part.Field("value"), p))
			w.children(part, p, part.Field("value"))
		case "implements_clause", "comment":
			w.visit(part, p)
		default:
			extend(w.visit(part, p))
		}
	}
	w.members(n.Field("body"), p, members, full)
}

// key returns a member's name, or nil if it is computed.
func (w *walker) key(m *syntax.Node, p place) *syntax.Node {
	at := m.Field("name", "property", "key")
	if at.Type() == "computed_property_name" {
		w.visit(at, p)
		return nil
	}
	return at
}

// method declares the method m in the given scope of members, and walks it. It adds a symbol only if owned is
// true, meaning that the class or object has a name.
func (w *walker) method(kind plan.SymbolKind, m *syntax.Node, p place, members scopeID, s space, owned bool, this exprID) {
	full, own := "", scopeID(0)
	if at := w.key(m, p); at != nil && owned {
		in := p
		in.scope = members
		own, full = w.define(kind, at, m, in, s)
	} else if at != nil {
		w.declare(members, s.key(unquoted(at)), &decl{Line: at.Start.Line})
	}
	p.start = code.Pos{}
	w.function(m, p, full, this, own)
}

// members walks the body of a class, an interface or an object type.
func (w *walker) members(body *syntax.Node, p place, members scopeID, full string) {
	p.owner = cmp.Or(full, p.owner)
	class := w.object(members)
	instance := w.instance(class)
	var decorators []*syntax.Node
	for _, m := range body.Named() {
		q, s := p, instances
		if q.this = instance; has(m, "static", "static get") {
			q.this, s = class, values
		}
		switch kind := m.Type(); {
		case w.beyond(m), m.IsError:
			// An unparsed member may override an inherited one, so treat the base class as unknown.
			w.Scopes[members].Bases = []exprID{0}
		case kind == "comment":
			continue
		case kind == "decorator":
			decorators = append(decorators, m)
			continue
		case kind == "method_definition", strings.HasSuffix(kind, "method_signature"):
			if len(decorators) > 0 {
				q.start = decorators[0].Start
			}
			w.method(code.Method, m, q, members, s, full != "", q.this)
		case strings.HasSuffix(kind, "field_definition"), kind == "property_signature":
			w.property(m, q, members, s, full != "")
		default:
			q.scope, q.local = w.open(p.scope), true
			q.hoist = q.scope
			w.visit(m, q)
		}
		for _, d := range decorators {
			w.visit(d, p)
		}
		decorators = nil
	}
	for key, static := range w.Scopes[members].Names {
		if twin := w.Scopes[members].Names[instances.key(key)]; twin != nil && len(twin.Symbols) > 0 && len(static.Symbols) > 0 {
			w.Symbols[static.Symbols[0]].Alias = join(full, "static::"+key)
			w.Symbols[twin.Symbols[0]].Alias = join(full, "prototype::"+key)
		}
	}
}

func (w *walker) property(m *syntax.Node, p place, members scopeID, s space, owned bool) {
	at, value, declared := w.key(m, p), m.Field("value"), m.Field("type")
	if at == nil {
		w.visit(value, p)
		return
	}
	var kind plan.SymbolKind
	if s == values {
		if kind = code.Variable; has(m, "readonly") {
			kind = code.Constant
		}
	}
	if kind = valueKind(value, code.Method, kind); !owned {
		kind = ""
	}
	d := w.named(kind, unquoted(at), at, m, value, p, p.this)
	d.Type = w.typed(declared, p)
	w.declare(members, s.key(unquoted(at)), d)
	w.children(m, p, at, value, declared)
}

// literal walks an object literal. Its functions become symbols of the given
// kind if the object has a name or is module.exports.
func (w *walker) literal(n *syntax.Node, p place, members scopeID, kind plan.SymbolKind, full string) {
	owned := full != "" || kind == code.Function
	p.owner = cmp.Or(full, p.owner)
	this := w.object(members)
	for _, m := range n.Named() {
		if at := m.Field("key", "name"); at.Type() == "computed_property_name" && !strings.HasPrefix(at.Text(), "[Symbol.") {
			// Treat a computed key as an unknown spread, since it may replace any earlier member.
			w.Scopes[members].Spreads = append(w.Scopes[members].Spreads, 0)
		}
		switch what := m.Type(); {
		case w.beyond(m):
			return
		case what == "method_definition":
			w.method(kind, m, p, members, values, owned, this)
		case what == "shorthand_property_identifier":
			w.declare(members, m.Text(), &decl{Line: m.Start.Line, Alias: true, Value: w.visit(m, p)})
		case what == "spread_element":
			from := w.children(m, p)
			w.Scopes[members].Spreads = append(w.Scopes[members].Spreads, from)
		case what == "pair":
			at, value := w.key(m, p), m.Field("value")
			if at == nil {
				w.visit(value, p)
				continue
			}
			d := &decl{Line: at.Start.Line, Alias: true}
			switch is := valueKind(value, kind, ""); {
			case kind == code.Function:
				d = w.exportedValue(unquoted(at), at, m, value, p, code.Variable, this)
			case owned && is != "":
				d = w.named(is, unquoted(at), at, m, value, p, this)
			case owned && value.Type() == "object":
				d.Value = w.value(value, p, join(p.owner, unquoted(at)))
			default:
				d.Value = w.valueOf(value, p, "", this, nil)
			}
			w.declare(members, unquoted(at), d)
		default:
			w.visit(m, p)
		}
	}
}
