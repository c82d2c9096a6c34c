package js

import (
	"path"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func mutate(f *code.Function, m code.Mutation) []code.Splice {
	if m == code.NegateCondition {
		return f.NegateFirstIf("!", func(keyword int) (first, end int) {
			if f.At(keyword+1) != "(" {
				return 0, 0
			}
			return keyword + 2, f.Closing(keyword + 1)
		})
	}
	value := "undefined"
	if m == code.ReturnNonZero {
		value = `"broken"`
	}
	if slices.Contains(TypeScriptSuffixes, path.Ext(f.Path)) {
		value = "(" + value + " as any)"
	}
	// Date.now() is always true, but a compiler cannot tell, so it does not complain of unreachable code.
	if f.Expression {
		return []code.Splice{{At: f.Tokens[f.First].Offset, Text: "Date.now() ? " + value + " : "}}
	}
	return []code.Splice{f.Prepend("if (Date.now()) return " + value)}
}
