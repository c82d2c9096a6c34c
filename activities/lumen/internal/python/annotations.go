package python

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// annotation returns an expression for a value whose type annotation is n. It parses the text rather than
// the syntax tree, since any part may be a quoted string. It records no uses.
func (w *walker) annotation(n *syntax.Node) int {
	const longest = 500
	if n == nil || n.To-n.From > longest {
		return 0
	}
	return w.typed(strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(n.Text())), ""), n.Start)
}

func (w *walker) typed(text string, at code.Pos) int {
	choices := split(text, '|')
	head, arguments, _ := strings.Cut(text, "[")
	inner := split(strings.TrimSuffix(arguments, "]"), ',')
	if len(choices) == 1 {
		origin := w.spelled(head)
		if collection.MatchString(origin) || (origin == "tuple" || origin == "typing.Tuple") && inner[len(inner)-1] == "..." {
			return w.expr(expr{Kind: manyExpr, Of: w.typed(inner[0], at)})
		}
		switch head[strings.LastIndex(head, ".")+1:] {
		case "Optional", "Final", "ClassVar", "Annotated":
			return w.typed(inner[0], at)
		case "type", "Type":
			return w.classOf(w.typed(inner[0], at))
		case "Union":
			choices = inner
		default:
			if !dottedName.MatchString(head) || arguments != "" && !strings.HasSuffix(arguments, "]") {
				return 0
			}
			names := strings.Split(head, ".")
			of := w.expr(expr{Kind: nameExpr, Name: w.key(names[0]), Scope: w.in, At: at, Late: true})
			for _, name := range names[1:] {
				of = w.expr(expr{Kind: attributeExpr, Name: w.key(name), Of: of, Late: true})
			}
			return w.expr(expr{Kind: instanceExpr, Of: of})
		}
	}
	if choices = slices.DeleteFunc(choices, func(c string) bool { return c == "None" }); len(choices) != 1 {
		return 0
	}
	return w.typed(choices[0], at)
}

// classOf returns the expression for an instance's class, or 0 if the given expression is not an instance.
func (w *walker) classOf(instance int) int {
	if e := w.Exprs[instance]; e.Kind == instanceExpr {
		return e.Of
	}
	return 0
}

// split cuts text at each separator that is outside brackets.
func split(text string, separator rune) []string {
	var pieces []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '[' || c == '(':
			depth++
		case c == ']' || c == ')':
			depth--
		case c == separator && depth == 0:
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}
