package lumen

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// find returns the one definition that a hint names, and the outline of its file.
func (r *reading) find(d plan.Definition) (code.Symbol, code.Outline, error) {
	file := path.Clean(d.Path)
	outline, err := r.outline(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s %s is not found, as there is no file %s", d.Kind, d.Name, file)
	}
	if err != nil {
		return code.Symbol{}, outline, err
	}
	exact, loose, nested := named(outline, d.Name)
	wrongKind := func(s code.Symbol) bool { return !sameKind(s.Kind, d.Kind) && !sameKind(s.Also, d.Kind) }
	for _, symbols := range [][]code.Symbol{exact, loose} {
		switch found := slices.DeleteFunc(slices.Clone(symbols), wrongKind); len(found) {
		case 0:
		case 1:
			if flaw := r.flaw(found[0]); flaw != "" {
				return code.Symbol{}, outline, fmt.Errorf("%s %s in %s %s", d.Kind, d.Name, file, flaw)
			}
			return found[0], outline, nil
		default:
			return code.Symbol{}, outline, fmt.Errorf("%s %s is ambiguous in %s, where it could be %s", d.Kind, d.Name, file, list(found))
		}
	}
	if len(nested) > 0 {
		return code.Symbol{}, outline, fmt.Errorf("%s %s is not found in %s but inside a function or test code; if that is meant, give the full name of %s", d.Kind, d.Name, file, list(nested))
	}
	if source, _ := r.tree.Read(file); text.IsUTF16(source) {
		return code.Symbol{}, outline, fmt.Errorf("%s %s is not found in %s, which is in UTF-16; save it as UTF-8", d.Kind, d.Name, file)
	}
	// Leave out the file's module, which often has the same name as the symbol that is asked for.
	others := slices.DeleteFunc(slices.Concat(exact, loose), outline.Symbols[0].Is)
	if len(others) > 0 {
		return code.Symbol{}, outline, fmt.Errorf("%s %s is of the wrong kind: %s has %s", d.Kind, d.Name, file, list(others))
	}
	return code.Symbol{}, outline, fmt.Errorf("%s %s is not found in %s%s%s", d.Kind, d.Name, file, near(outline, d), syntaxNote(outline))
}

func (r *reading) flaw(s code.Symbol) string {
	l, _ := r.language(s.Path)
	if v, ok := l.(code.FlawChecker); ok {
		return v.Flaw(s)
	}
	return s.Flaw
}

// named returns the symbols whose name equals name (exact) and those whose name ends in it (loose). A symbol
// inside a function or test module goes in nested instead, since a hint must give more of its name.
func named(o code.Outline, name string) (exact, loose, nested []code.Symbol) {
	for i, s := range o.Symbols {
		switch {
		case s.Name == name, s.Alias == name, i > 0 && o.Symbols[0].Name+"::"+s.Name == name:
			exact = append(exact, s)
		case !strings.HasSuffix(s.Name, "::"+name) && !strings.HasSuffix(s.Alias, "::"+name):
		case dropsTooMuch(o, s, name):
			nested = append(nested, s)
		default:
			loose = append(loose, s)
		}
	}
	return exact, loose, nested
}

// dropsTooMuch reports whether name, a suffix of the symbol's full name, omits
// an enclosing function or the symbol's Under prefix.
func dropsTooMuch(o code.Outline, s code.Symbol, name string) bool {
	dropped, ok := strings.CutSuffix(s.Name, "::"+name)
	if !ok {
		dropped = strings.TrimSuffix(s.Alias, "::"+name)
	}
	dropped += "::"
	return s.Under != "" && strings.HasPrefix(dropped, s.Under) || slices.ContainsFunc(o.Symbols, func(f code.Symbol) bool {
		runs := f.Kind == code.Function || f.Kind == code.Method || f.Also == code.Function
		return runs && f.Holds(s.Pos) && (strings.HasPrefix(dropped, f.Name+"::") || strings.HasPrefix(dropped, f.Alias+"::"))
	})
}

func sameKind(a, b plan.SymbolKind) bool {
	abstract := func(k plan.SymbolKind) bool { return k == code.Trait || k == code.Interface }
	return a == b || abstract(a) && abstract(b)
}

func near(o code.Outline, d plan.Definition) string {
	var found []code.Symbol
	for i, s := range o.Symbols {
		_, slip := plan.Nearest(code.LastPart(d.Name), []string{code.LastPart(s.Name)})
		if i == 0 && d.Kind == code.Module || i > 0 && slip {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		return ""
	}
	return "; did you mean " + list(found) + "?"
}

func syntaxNote(o code.Outline) string {
	if o.Broken.Line == 0 {
		return ""
	}
	return fmt.Sprintf(" (the file cannot be parsed at line %d)", o.Broken.Line)
}

func list(symbols []code.Symbol) string {
	const most = 5
	var names []string
	for _, s := range symbols[:min(len(symbols), most)] {
		names = append(names, fmt.Sprintf("%s %s (line %d)", s.Kind, cmp.Or(s.Alias, s.Name), s.Pos.Line))
	}
	if more := len(symbols) - most; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, " or ")
}

// owner returns the innermost symbol that contains a position. The initialiser of a
// variable or constant counts as part of the code around it.
func owner(o code.Outline, at code.Pos) code.Symbol {
	best := o.Symbols[0]
	for _, s := range o.Symbols[1:] {
		if s.Holds(at) && s.Kind != code.Variable && s.Kind != code.Constant && best.Start.Compare(s.Start) <= 0 {
			best = s
		}
	}
	return best
}

// inside reports whether a position is within a symbol. For a module, only its top-level code counts.
func inside(o code.Outline, s code.Symbol, at code.Pos) bool {
	if s.Kind == code.Module {
		return owner(o, at).Is(s)
	}
	return s.Holds(at)
}
