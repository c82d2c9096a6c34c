package rust

import (
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// imports reads a use tree. prefix is the expression for the path before it, or 0.
func (r *reader) imports(n *syntax.Node, prefix, in int, d def, depth int) {
	if depth > maxDepth {
		return
	}
	switch n.Type() {
	case "use_list":
		for _, c := range n.Parts() {
			r.imports(c, prefix, in, d, depth+1)
		}
	case "scoped_use_list":
		r.imports(n.Field("list"), r.importPath(n.Field("path"), prefix, in), in, d, depth+1)
	case "use_wildcard":
		d.Scope, d.Expr = in, r.importPath(n.FirstNamed(), prefix, in)
		r.Scopes[in].Globs = append(r.Scopes[in].Globs, &d)
	default:
		as := n.Field("alias")
		if as != nil {
			n = n.Field("path")
		}
		if d.Role, d.Space, d.Expr = imported, anySpace, r.importPath(n, prefix, in); n.Type() == "self" {
			d.Space = types
		}
		d.Name = r.Exprs[d.Expr].Name
		if as != nil {
			d.Name = renamed + d.Name
			r.define(in, d)
			d.Name = textOf(as)
		}
		r.define(in, d)
	}
}

// renamed is a prefix for a second entry that "use Trait as Other" defines. The entry shows that
// the trait's methods are in scope, though its original name is not.
const renamed = "as "

func (r *reader) importPath(n *syntax.Node, prefix, in int) int {
	head := opImported
	for _, t := range lex([]byte(strings.ReplaceAll(textOf(n), "r#", ""))) {
		switch {
		case !t.word():
			head = opGlobal
		case prefix == 0:
			prefix = r.add(expr{Op: head, Name: t.text, Scope: in})
		case t.text != "self":
			prefix = r.add(expr{Op: opMember, Name: t.text, Of: prefix, Scope: in})
		}
	}
	return prefix
}
