package python

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// statement walks a node that is not an expression with a value to track.
func (w *walker) statement(n *syntax.Node) {
	p := n.Parts()
	switch kind := n.Type(); kind {
	case "function_definition", "class_definition":
		w.definition(n, n, nil)
	case "decorated_definition":
		w.definition(n.Field("definition"), n, p[:len(p)-1])
	case "type_alias_statement":
		w.typeAlias(n, p[0], p[1])
	case "import_statement", "import_from_statement":
		w.imports(n, p)
	case "future_import_statement":
	case "global_statement", "nonlocal_statement":
		names := &w.scope().Globals
		if kind == "nonlocal_statement" {
			names = &w.scope().nonlocals
		}
		if *names == nil {
			*names = map[string]bool{}
		}
		for _, name := range p {
			(*names)[w.name(name)] = true
		}
	case "augmented_assignment":
		w.each(p)
		if p[0].Type() == "identifier" {
			w.bind(w.name(p[0]), n, binding{Kind: assigned, Symbol: variable(w.scope(), w.name(p[0]))})
		}
		if w.in == 0 && p[0].Text() == "__all__" {
			w.export(p[1], n.Field("operator").Type() == "+=")
		}
	case "delete_statement":
		w.target(p[0], n, binding{})
	case "with_item":
		if item := p[0]; item.Type() == "as_pattern" {
			entered := w.expr(expr{Kind: enteredExpr, Of: w.walk(item.Parts()[0])})
			w.target(item.Field("alias"), item, binding{Value: entered})
		} else {
			w.walk(item)
		}
	case "as_pattern_target":
		w.target(n, n, binding{})
	case "case_pattern":
		w.pattern(n)
	case "return_statement":
		s := w.scope()
		s.returnsOther = s.returnsOther || len(p) != 1 || p[0].Text() != s.self
		s.ReturnsSelf = !s.returnsOther
		w.each(p)
	case "if_statement", "elif_clause", "else_clause", "while_statement", "for_statement", "except_clause", "except_group_clause", "case_clause":
		w.branches(n, p)
	default:
		w.each(p)
	}
}

// branches walks a statement or clause whose block may not run.
func (w *walker) branches(n *syntax.Node, p []*syntax.Node) {
	outer, late, typing := w.branch, w.late, w.typing
	// unrun is the block that only a type checker enters, such as the body of "if TYPE_CHECKING".
	var unrun *syntax.Node
	switch n.Type() {
	case "if_statement", "elif_clause":
		test := p[0].Text()
		w.Script = w.Script || strings.Contains(test, "__name__") && strings.Contains(test, "__main__")
		if w.checksTypes(p[0]) {
			unrun = n.Field("consequence")
		} else if p[0].Type() == "not_operator" && w.checksTypes(p[0].Field("argument")) {
			unrun = n.Field("alternative")
		}
	case "for_statement":
		item := w.expr(expr{Kind: eachExpr, Of: w.walk(p[1])})
		w.branch = span{n.Start, n.End}
		w.target(p[0], p[1], binding{Value: item})
		p = p[2:]
	}
	for _, part := range p {
		checked := part == unrun
		w.late, w.typing = late || checked, typing || checked && !w.stub
		if w.branch = outer; part.Type() == "block" && !checked {
			w.branch = span{part.Start, part.End}
		}
		w.walk(part)
	}
	w.branch, w.late, w.typing = outer, late, typing
}

func (w *walker) checksTypes(test *syntax.Node) bool {
	text := strings.Trim(test.Text(), "()")
	return text == "TYPE_CHECKING" || w.spelled(text) == "typing.TYPE_CHECKING"
}

// pattern binds the names that a match statement's case pattern captures.
func (w *walker) pattern(n *syntax.Node) {
	if !w.descend() {
		return
	}
	defer func() { w.depth-- }()
	p := n.Parts()
	switch n.Type() {
	case "identifier":
		w.bind(w.name(n), n, binding{})
		return
	case "keyword_pattern":
		p = p[1:]
	case "class_pattern":
		w.dotted(p[0].Parts())
		p = p[1:]
	case "dotted_name":
		if len(p) > 1 {
			w.dotted(p)
			return
		}
	}
	for _, part := range p {
		w.pattern(part)
	}
}

func (w *walker) dotted(names []*syntax.Node) {
	of := w.use(names[0])
	for _, name := range names[1:] {
		of = w.attribute(of, name)
	}
}

func (w *walker) imports(n *syntax.Node, p []*syntax.Node) {
	dotted := func(n *syntax.Node) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(n.Text(), `\`, "")), "")
	}
	from := ""
	if n.Type() == "import_from_statement" {
		from, p = dotted(p[0]), p[1:]
		w.Relative = w.Relative || strings.HasPrefix(from, ".")
	}
	for _, item := range p {
		// "import a.b" binds a, and "import a.b as c" binds a.b.
		name, _, _ := strings.Cut(dotted(item), ".")
		what := name
		if item.Type() == "aliased_import" {
			what, name = dotted(item.Field("name")), item.Field("alias").Text()
		}
		switch {
		case item.Type() == "wildcard_import":
			w.Stars = append(w.Stars, binding{Kind: imported, Module: from, At: n.End, Branch: w.branch, Typing: w.typing})
		case from == "":
			w.bind(w.key(name), n, binding{Kind: imported, Module: what})
		default:
			w.bind(w.key(name), n, binding{Kind: imported, Module: from, Member: w.key(what)})
		}
		if name == "__all__" {
			w.export(nil, false)
		}
	}
}

// export records an assignment of list to __all__, or, if grows is true, an extension of __all__ by list.
func (w *walker) export(list *syntax.Node, grows bool) {
	sure := w.branch == span{} && w.in == 0
	if w.All == nil || !grows {
		w.All = &exports{}
	}
	if !sure || list == nil || !slices.Contains([]string{"list", "tuple", "expression_list"}, list.Type()) {
		w.All.Open = true
		return
	}
	for _, item := range list.Parts() {
		if name := strings.Trim(item.Text(), `"'`); item.Type() == "string" && word.FindString(name) == name {
			w.All.Names = append(w.All.Names, name)
		} else {
			w.All.Open = true
		}
	}
}

func (w *walker) assignment(n *syntax.Node) int {
	left, right, annotation := n.Field("left"), n.Field("right"), n.Field("type")
	w.walk(annotation)
	b := binding{Kind: assigned, Value: w.walk(right), Type: w.annotation(annotation)}
	if right == nil {
		b.Kind = declared
	}
	value := b.Value
	// In "x = x or Default()", the only new value for x is the default.
	e := w.Exprs[value]
	if of := w.Exprs[e.Of]; e.Kind == eitherExpr && of.Kind == nameExpr && of.Name == left.Text() && w.scope().Kind == functionScope {
		b.Value = e.Or
	}
	if w.in == 0 && right != nil && left.Text() == "__all__" {
		w.export(right, false)
	}
	w.target(left, n, b)
	return value
}

// target binds the names in n, which a statement assigns to.
func (w *walker) target(n, statement *syntax.Node, b binding) {
	if !w.descend() {
		return
	}
	defer func() { w.depth-- }()
	switch s := w.scope(); n.Type() {
	case "identifier":
		name := w.name(n)
		if s.Globals[name] {
			w.use(n)
		} else if b.Kind == assigned && s.Kind <= classScope || b.Kind == declared && (s.Kind == classScope || w.stub) {
			if b.Symbol = variable(s, name); b.Symbol == 0 {
				kind, also := w.variableKind(n, statement)
				b.Symbol = w.symbol(kind, also, n, statement)
			} else if !w.typing && b.Kind == assigned {
				w.Symbols[b.Symbol].Flaw = ""
			}
		}
		w.bind(name, statement, b)
	case "attribute":
		id := w.walk(n)
		e := w.Exprs[id]
		if of := w.Exprs[e.Of]; of.Kind == nameExpr && of.Name == s.self {
			b.At = statement.End
			add(&w.Scopes[s.class].Fields, e.Name, b)
		} else {
			add(&w.Stores, e.Name, id)
		}
	case "pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "expression_list", "tuple", "list", "list_splat":
		b = binding{Kind: b.Kind}
		fallthrough
	case "as_pattern_target", "parenthesized_expression":
		for _, part := range n.Parts() {
			w.target(part, statement, b)
		}
	default:
		w.walk(n)
	}
}

// variable returns the symbol that an earlier assignment to the name created, or 0.
func variable(s *scope, name string) int {
	b, _ := lo.Find(s.Names[name], func(b binding) bool { return b.Kind != defined && b.Symbol != 0 })
	return b.Symbol
}
