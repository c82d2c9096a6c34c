package python

import (
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func mutate(f *code.Function, m code.Mutation) []code.Splice {
	if m == code.NegateCondition {
		return f.NegateFirstIf("not ", func(keyword int) (first, end int) {
			end = f.Seek(keyword+1, ":")
			if !f.StartsLine(keyword) || f.At(end) != ":" || f.At(end+1) == "=" {
				return 0, 0 // it is part of an expression, or it assigns with :=
			}
			return keyword + 1, end
		})
	}
	// Python raises an error if a special method returns the wrong type, which any test would notice.
	if strings.HasPrefix(f.Name, "__") && (m != code.ReturnZero || f.Name != "__init__") {
		return nil
	}
	statement, separator := "return", "; "
	if m == code.ReturnNonZero {
		statement = `return "broken"`
	}
	if f.StartsLine(f.First) {
		separator = "\n" + f.Indent(f.First)
	}
	return []code.Splice{{At: f.Tokens[f.First].Offset, Text: statement + separator}}
}
