package rust

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func mutate(f *code.Function, m code.Mutation) []code.Splice {
	if m == code.NegateCondition {
		return f.NegateFirstIf("!", f.ConditionBeforeBrace)
	}
	keyword := f.Seek(f.Head, "fn")
	parameters := f.Seek(keyword, "(")
	signature := f.Words(f.Closing(parameters)+1, f.Seek(parameters, "where", "{"))
	value, ok := valueOf(strings.TrimPrefix(strings.Join(signature, ""), "->"), m == code.ReturnZero)
	if !ok || slices.Contains(f.Words(f.Head, keyword), "const") {
		return nil
	}
	return []code.Splice{f.Prepend("if true { return " + value + "; }")}
}

// These match types that are written without spaces.
var (
	numberType  = regexp.MustCompile(`^[iuf](8|16|32|64|128|size)$`)
	defaultType = regexp.MustCompile(`^(|\(\)|bool|char|String|&('\w+)?str|(Vec|Option|HashMap|HashSet|BTreeMap|BTreeSet|VecDeque)<.*>)$`)
	resultType  = regexp.MustCompile(`^(?:\w+::)*Result<([^,<]*(?:<.*>)?)(?:,.*)?>$`)
)

// valueOf returns an expression for a type's default value, or for some other value. ok is false if it
// knows none.
func valueOf(typ string, zero bool) (value string, ok bool) {
	if m := resultType.FindStringSubmatch(typ); m != nil {
		value, ok = valueOf(m[1], zero)
		return "Ok(" + value + ")", ok
	}
	switch inner, optional := strings.CutPrefix(typ, "Option<"); {
	case zero:
		return "Default::default()", numberType.MatchString(typ) || defaultType.MatchString(typ)
	case optional:
		value, ok = valueOf(strings.TrimSuffix(inner, ">"), true)
		return "Some(" + value + ")", ok
	case numberType.MatchString(typ):
		return "97 as " + typ, true
	case typ == "bool":
		return "true", true
	}
	return `"broken".into()`, typ == "String" || typ == "&str"
}
