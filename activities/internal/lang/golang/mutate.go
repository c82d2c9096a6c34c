package golang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func mutate(f *code.Function, m code.Mutation) []code.Splice {
	if f.Name == "init" {
		return nil
	}
	if m == code.NegateCondition {
		return f.NegateFirstIf("!", f.ConditionBeforeBrace)
	}
	results, splices := nameResults(f)
	assignments := ""
	if m == code.ReturnNonZero {
		for _, r := range results {
			if value := nonZero(r.typ); value != "" {
				assignments += r.name + " = " + value + "; "
			}
		}
		if assignments == "" {
			return nil
		}
	}
	return append(splices, f.Prepend("if true { "+assignments+"return }"))
}

// result is one of the values that a function returns.
type result struct{ name, typ string }

// nameResults returns a function's results, and the splices that name them if they have no names.
// With names, a bare return gives zeros of any type.
func nameResults(f *code.Function) (results []result, splices []code.Splice) {
	const preamble = "package p;"
	start := f.Tokens[f.Head].Offset
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", preamble+f.Text[start:f.After(f.First-1)]+"}", parser.SkipObjectResolution)
	if err != nil || len(file.Decls) == 0 {
		return nil, nil
	}
	decl, ok := file.Decls[0].(*ast.FuncDecl)
	if !ok || decl.Type.Results == nil {
		return nil, nil
	}
	offset := func(p token.Pos) int { return start + set.PositionFor(p, false).Offset - len(preamble) }
	list := decl.Type.Results
	if !list.Opening.IsValid() {
		splices = []code.Splice{{At: offset(list.Pos()), Text: "("}, {At: offset(list.End()), Text: ")"}}
	}
	for i, field := range list.List {
		typ := types.ExprString(field.Type)
		for _, name := range field.Names {
			results = append(results, result{name.Name, typ})
		}
		if len(field.Names) == 0 {
			name := fmt.Sprint("tenazResult", i)
			results = append(results, result{name, typ})
			splices = append(splices, code.Splice{At: offset(field.Pos()), Text: name + " "})
		}
	}
	return results, splices
}

var numberType = regexp.MustCompile(`^(u?int\d*|float\d+|byte|rune)$`)

// nonZero returns an expression for a value of the type that is not its zero, or "" if it knows none.
func nonZero(typ string) string {
	switch {
	case numberType.MatchString(typ):
		return "97"
	case typ == "bool":
		return "true"
	case typ == "string":
		return `"broken"`
	case typ == "error":
		return "struct{ error }{}"
	case strings.HasPrefix(typ, "[]"):
		return "make(" + typ + ", 1)"
	case strings.HasPrefix(typ, "*"):
		return "new(" + typ[1:] + ")"
	}
	return ""
}
