package python

import (
	"fmt"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// attribute resolves the expression `of.name`, as it is used in the file f.
func (l *language) attribute(f *file, of meaning, name string) meaning {
	var m meaning
	switch {
	case of.why != "":
		return meaning{why: "is an attribute of something that " + of.why, binding: of.binding}
	case of.module != nil:
		if m = l.member(of.module, name); m.absent {
			return unknown("%s", m.why)
		}
	case of.class.file != nil:
		m = l.inherited(of.valueInfo, name)
	default:
		return unknown("is an attribute of a value whose class is not certain; annotate that value, or construct it in the same function")
	}
	if m.symbol == nil || m.symbol.Kind == code.Variable || m.symbol.Kind == code.Constant || m.isProperty() {
		if l.patched(f, name, of.valueInfo) != 0 {
			m.valueInfo = valueInfo{}
		} else if m.isProperty() && of.instance && !m.function.Async {
			m.valueInfo = l.returned(m.valueInfo, of.valueInfo)
		}
		return m
	}
	for _, in := range []*file{f, l.file(m.symbol.Path)} {
		if line := l.patched(in, name, of.valueInfo); line != 0 {
			return replaced(m, in, line)
		}
	}
	return m
}

func (m meaning) isProperty() bool { return m.function != nil && m.function.Property }

// key identifies a module or class. An instance has the key of its class.
func (h valueInfo) key() string {
	if h.module != nil {
		return h.module.String()
	} else if h.class.file != nil {
		return fmt.Sprint(h.class.file.path, ":", h.class.scope)
	}
	return ""
}

// patch is an assignment to an attribute. made is the constructor call that created the assigned-to object, if
// known.
type patch struct {
	line int
	made *expr
}

// patched returns a line of f that may assign to the attribute name of the given value, or 0 if there is none.
func (l *language) patched(f *file, name string, of valueInfo) int {
	if f.patches[name] == nil && f.Stores[name] != nil {
		f.patches[name] = map[string][]patch{}
		for _, store := range f.Stores[name] {
			on := l.value(f, f.Exprs[store].Of)
			f.patches[name][on.key()] = append(f.patches[name][on.key()], patch{f.Exprs[store].Pos.Line, on.made})
		}
	}
	for _, p := range f.patches[name][of.key()] {
		if p.made == nil || of.made == nil || p.made == of.made {
			return p.line
		}
	}
	return 0
}

func replaced(m meaning, in *file, line int) meaning {
	return ambiguous("could be %s or what %s:%d assigns in its place", m, in.path, line)
}
