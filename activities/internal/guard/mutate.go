package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// A mutation breaks a function, if it can. Outside Go it only inserts, and puts
// the stamp in all that it inserts, so that it can be found again after a kill.
type mutation func(f *function, stamp string) []splice

func returnZero(f *function, stamp string) []splice  { return f.returnEarly(stamp, false) }
func returnOther(f *function, stamp string) []splice { return f.returnEarly(stamp, true) }

var (
	number      = regexp.MustCompile(`^(u?int\d*|float\d+|byte|rune|[iuf](8|16|32|64|128|size))$`)
	rustDefault = regexp.MustCompile(`^(|\(\)|bool|char|String|&('\w+)?str|(Vec|Option|HashMap|HashSet|BTreeMap|BTreeSet|VecDeque)<.*>)$`)
	rustResult  = regexp.MustCompile(`^(?:\w+::)*Result<([^,<]*(?:<.*>)?)(?:,.*)?>$`)
)

// returnEarly makes a function return at once: a zero, or else some other value.
func (f *function) returnEarly(stamp string, other bool) []splice {
	switch f.language {
	case change.Go:
		return f.returnEarlyGo(other)
	case change.Rust:
		value, ok := rustValue(f.results[0], other)
		if !ok || slices.Contains(f.words(f.head, f.first), "const") {
			return nil
		}
		return []splice{f.prepend(fmt.Sprintf("if true { return %s; /*%s*/ }", value, stamp))}
	case change.Python:
		if strings.HasPrefix(f.name, "__") && (other || f.name != "__init__") {
			return nil
		}
		if other {
			return []splice{f.prepend(`return "` + stamp + `"`)}
		}
		return []splice{f.prepend(`return "` + stamp + `" and None`)}
	default:
		value := "undefined /*" + stamp + "*/"
		if other {
			value = `"` + stamp + `"`
		}
		if strings.Contains(f.path[strings.LastIndex(f.path, "."):], "ts") {
			value += " as any"
		}
		if f.expression {
			return f.wrap("Date.now() ? "+value+" : (", ")", stamp)
		}
		return []splice{f.prepend("if (Date.now()) return " + value)}
	}
}

// returnEarlyGo names the results, so that a bare return gives zeros of any type.
func (f *function) returnEarlyGo(other bool) []splice {
	var results []string
	statement := ""
	for i, typ := range f.results {
		name := fmt.Sprint("tenazResult", i)
		results = append(results, name+" "+typ)
		value := map[string]string{"bool": "true", "string": `"broken"`, "error": "struct{ error }{}"}[typ]
		switch {
		case number.MatchString(typ):
			value = "97"
		case strings.HasPrefix(typ, "[]"):
			value = "append(" + name + ", make(" + typ + ", 1)...)"
		case strings.HasPrefix(typ, "*"):
			value = "new(" + typ[1:] + ")"
		}
		if other && value != "" {
			statement += name + " = " + value + "; "
		}
	}
	if other && statement == "" || f.name == "init" {
		return nil
	}
	old := f.text[f.signature[0]:f.signature[1]]
	if len(results) == 0 {
		return []splice{f.prepend("if true { return }")}
	}
	// The body becomes a closure, which keeps any names that its results had.
	return []splice{
		{at: f.signature[0], Old: old, New: " (" + strings.Join(results, ", ") + ") { _ = func()" + old},
		{at: f.after(f.end), New: "; " + statement + "return }"},
	}
}

func rustValue(typ string, other bool) (string, bool) {
	if m := rustResult.FindStringSubmatch(typ); m != nil {
		value, ok := rustValue(m[1], other)
		return "Ok(" + value + ")", ok
	}
	switch inner, optional := strings.CutPrefix(typ, "Option<"); {
	case !other:
		return "Default::default()", number.MatchString(typ) || rustDefault.MatchString(typ)
	case optional:
		value, ok := rustValue(strings.TrimSuffix(inner, ">"), false)
		return "Some(" + value + ")", ok
	case number.MatchString(typ):
		return "97 as " + typ, true
	case typ == "bool":
		return "true", true
	}
	return `"broken".into()`, typ == "String" || typ == "&str"
}

// negate turns round the first condition in a function.
func negate(f *function, stamp string) []splice {
	for i := f.first; i < f.end; i++ {
		if f.at(i) != "if" {
			continue
		}
		end, before, after := f.seek(i+1, "{", ";"), "/*<"+stamp+"*/!(", ")/*"+stamp+">*/"
		switch f.language {
		case change.Python:
			end, before, after = f.seek(i+1, ":"), `"`+stamp+`" and not (`, `) and "`+stamp+`"`
			if !f.startsLine(i) || f.at(end) != ":" || f.at(end+1) == "=" {
				continue
			}
		case change.JavaScript:
			i, end = i+1, f.closing(i+1)
		default:
			if f.at(end) != "{" || slices.Contains(f.words(i, end), "let") {
				continue
			}
		}
		if i+1 < end && end <= f.end {
			return []splice{{at: f.offsets[i+1], New: before}, {at: f.after(end - 1), New: after}}
		}
	}
	return nil
}
