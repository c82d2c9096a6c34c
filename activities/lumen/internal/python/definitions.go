package python

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/plan"
)

var (
	nothing     = regexp.MustCompile(`^(\s|#.*)*$`)
	dottedName  = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)
	enumBase    = regexp.MustCompile(`^enum\.(Int|Str|Repr)?(Enum|Flag)$`)
	builtinType = regexp.MustCompile(`^(int|float|complex|bool|str|bytes|list|tuple|dict|set|frozenset|type|None)$`)
	collection  = regexp.MustCompile(`^(list|set|frozenset|collections\.deque|(typing|collections\.abc)\.(List|Deque|Collection|(Frozen|Abstract|Mutable)?Set|(Mutable)?Sequence|(Async)?(Iterable|Iterator|Generator)))$`)
	// harmless matches the decorators that do not change what a function returns.
	harmless = regexp.MustCompile(`^(staticmethod|classmethod|property|abc\.abstractmethod|typing\.(override|final)|functools\.(lru_)?cache)$`)
)

func (w *walker) qualified(name *syntax.Node) string {
	return strings.TrimPrefix(w.scope().name+"::"+name.Text(), "::")
}

func (w *walker) symbol(kind, also plan.SymbolKind, name, whole *syntax.Node) int {
	w.Symbols = append(w.Symbols, code.Symbol{Kind: kind, Also: also, Name: w.qualified(name), Pos: name.Start, Start: whole.Start, End: whole.End})
	if w.typing && kind != code.Type && !w.scope().shape {
		w.Symbols[len(w.Symbols)-1].Flaw = "is only declared, under TYPE_CHECKING"
	}
	return len(w.Symbols) - 1
}

// origin returns the dotted name that an expression starts with, with the file's imports
// expanded. After "import typing as t", "t.Final[int]" gives "typing.Final".
func (w *walker) origin(n *syntax.Node) string {
	const longest = 100
	text := n.Text()[:min(len(n.Text()), longest)]
	if i := strings.IndexAny(text, "[("); i >= 0 {
		text = text[:i]
	}
	return w.spelled(text)
}

func (w *walker) spelled(text string) string {
	head, _, _ := strings.Cut(text, ".")
	if b := w.Scopes[0].Names[head]; len(b) > 0 && b[0].Kind == imported {
		text = strings.TrimSuffix(b[0].Module+"."+b[0].Member, ".") + text[len(head):]
	}
	return strings.Replace(text, "typing_extensions.", "typing.", 1)
}

// definition walks the def or class n. whole is the node that also includes its decorators.
func (w *walker) definition(n, whole *syntax.Node, decorators []*syntax.Node) {
	name := n.Field("name")
	if len(n.Field("body").Parts()) == 0 {
		// The grammar allows an empty body, and Python does not.
		w.hole(n, []string{name.Text()})
		return
	}
	b := binding{Kind: defined, endByte: whole.To}
	var static, onClass, property, accessor, abstract, wrapped bool
	for _, d := range decorators {
		d = d.Parts()[0]
		if of, part, _ := strings.Cut(d.Text(), "."); of == name.Text() && slices.Contains([]string{"getter", "setter", "deleter"}, part) {
			accessor = true
			continue
		}
		w.called(w.walk(d))
		origin := w.origin(d)
		static, onClass = static || origin == "staticmethod", onClass || origin == "classmethod"
		b.overload, property = b.overload || origin == "typing.overload", property || origin == "property"
		abstract, wrapped = abstract || origin == "abc.abstractmethod", wrapped || !harmless.MatchString(origin)
	}

	outer := w.in
	w.in = w.typeParameters(n.Field("type_parameters"))
	b.Body = w.open(functionScope)
	body := w.Scopes[b.Body]
	body.name, body.Property = w.qualified(name), property
	kind, also, receiver := code.Function, plan.SymbolKind(""), 0
	switch {
	case n.Type() == "class_definition":
		body.Kind, body.class = classScope, b.Body
		kind, also = w.bases(n.Field("superclasses"), body)
	case w.Scopes[outer].Kind == classScope:
		if kind = code.Method; !static {
			receiver = w.expr(expr{Kind: classExpr, Scope: outer})
		}
		if !static && !onClass && !slices.Contains([]string{"__new__", "__init_subclass__", "__class_getitem__"}, name.Text()) {
			receiver = w.expr(expr{Kind: instanceExpr, Of: receiver})
		}
	}
	w.parameters(n.Field("parameters"), b.Body, receiver)
	returns := n.Field("return_type")
	if w.walk(returns); !wrapped {
		body.Returns, body.Self, body.Async = w.annotation(returns), w.origin(returns) == "typing.Self", n.Children[0].Type() == "async"
	}
	w.in = outer

	earlier := w.scope().Names[w.name(name)]
	if last := len(earlier) - 1; last >= 0 && earlier[last].Kind == defined && (accessor || earlier[last].overload) {
		w.continues(&earlier[last], b, name, whole)
	} else {
		b.Symbol = w.symbol(kind, also, name, whole)
		if s := &w.Symbols[b.Symbol]; body.shape {
			s.Flaw = ""
		} else if b.overload && !w.stub && !abstract && !w.scope().shape {
			s.Flaw = "is only declared, by overloads with no implementation"
		}
		w.bind(w.name(name), whole, b)
	}
	w.within(b.Body, func() { w.walk(n.Field("body")) })
}

// continues merges a later definition, such as an overload or a property's setter, into the symbol of the
// name's earlier binding. The symbol's span never includes other code that lies between the two.
func (w *walker) continues(first *binding, next binding, name, whole *syntax.Node) {
	s := &w.Symbols[first.Symbol]
	adjacent := nothing.Match(w.source[first.endByte:whole.From])
	if adjacent || first.overload {
		s.End, first.endByte = whole.End, next.endByte
	}
	if first.overload {
		s.Pos, first.Body, first.Branch, first.overload = name.Start, next.Body, w.branch, next.overload
		// An implementation outside TYPE_CHECKING exists at run time, even if its overloads are under
		// TYPE_CHECKING.
		if !next.overload && !w.typing {
			s.Flaw, first.Typing = "", false
		}
		if !adjacent {
			s.Start = whole.Start
		}
	}
}

func (w *walker) bases(list *syntax.Node, class *scope) (kind, also plan.SymbolKind) {
	kind = code.Class
	for _, n := range list.Parts() {
		base, origin := w.walk(n), w.origin(n)
		local := w.Scopes[0].Names[origin]
		class.shape = class.shape || origin == "typing.Protocol" || origin == "typing.TypedDict"
		switch {
		case origin == "typing.Protocol":
			kind, also = code.Interface, code.Class
		case enumBase.MatchString(origin), len(local) == 1 && w.Scopes[local[0].Body].enum:
			kind, also, class.enum = code.Enum, code.Class, true
			fallthrough
		// Skip the listed bases, which have no methods that could hide those of another base.
		case n.Type() != "keyword_argument" && !slices.Contains([]string{"object", "abc.ABC", "typing.Generic"}, origin):
			class.Bases = append(class.Bases, base)
		}
	}
	return kind, also
}

// typeParameters binds type parameters in a new scope and returns it. With none, it returns the current scope.
func (w *walker) typeParameters(list *syntax.Node) int {
	if list == nil {
		return w.in
	}
	generic := w.open(genericScope)
	w.within(generic, func() {
		for _, p := range list.Parts() {
			w.bind(w.key(word.FindString(p.Text())), p, binding{})
			w.walk(p)
		}
	})
	return generic
}

// parameters binds a function's parameters in the scope body. Defaults and
// annotations are resolved in the enclosing scope.
func (w *walker) parameters(list *syntax.Node, body, receiver int) {
	for i, p := range list.Parts() {
		w.walk(p.Field("type"))
		w.walk(p.Field("value"))
		name, b := p, binding{Type: w.annotation(p.Field("type"))}
		if strings.HasSuffix(p.Type(), "_parameter") {
			name = p.Parts()[0]
		}
		if name.Type() != "identifier" {
			// The annotation of *args or **kwargs describes the items, so it is not used for the name itself.
			w.within(body, func() {
				for _, n := range name.Parts() {
					w.target(n, p, binding{})
				}
			})
			continue
		}
		if i == 0 && receiver != 0 {
			w.Scopes[body].self, b = w.name(name), binding{Value: receiver}
		}
		w.within(body, func() { w.bind(w.name(name), p, b) })
	}
}

func (w *walker) typeAlias(n, left, right *syntax.Node) {
	name, list := left.Parts()[0], (*syntax.Node)(nil)
	if p := name.Parts(); name.Type() == "generic_type" {
		name, list = p[0], p[1]
	}
	if name.Type() != "identifier" {
		// The grammar misreads "type(x).y = z" as a type alias.
		w.each(n.Parts())
		return
	}
	b := binding{Kind: defined}
	w.within(w.typeParameters(list), func() {
		w.walk(right)
		b.Value = w.classOf(w.annotation(right))
	})
	if w.scope().Kind <= classScope {
		b.Symbol = w.symbol(code.Type, "", name, n)
	}
	w.bind(w.name(name), n, b)
}

func (w *walker) variableKind(name, assignment *syntax.Node) (kind, also plan.SymbolKind) {
	text, annotation, value := name.Text(), w.origin(assignment.Field("type")), assignment.Field("right")
	upper := text == strings.ToUpper(text) && text != strings.ToLower(text)
	switch {
	case annotation == "typing.TypeAlias", w.origin(value) == "typing.NewType":
		return code.Type, code.Variable
	case annotation == "typing.Final", upper, w.scope().enum && value != nil && text[0] != '_':
		return code.Constant, code.Variable
	case annotation == "" && value != nil && w.spellsType(value):
		return code.Type, code.Variable
	}
	return code.Variable, ""
}

// spellsType reports whether an expression can only be a type, such as list[int] or Cart | None.
func (w *walker) spellsType(n *syntax.Node) bool {
	switch origin := w.origin(n); n.Type() {
	case "binary_operator":
		return n.Field("operator").Type() == "|" && (w.spellsType(n.Field("right")) || w.spellsType(n.Field("left")))
	case "subscript":
		return strings.HasPrefix(origin, "typing.") || strings.HasPrefix(origin, "collections.abc.") || builtinType.MatchString(origin)
	case "identifier":
		return builtinType.MatchString(origin) && w.Scopes[0].Names[origin] == nil
	}
	return n.Type() == "none" && n.Parent.Type() == "binary_operator"
}
