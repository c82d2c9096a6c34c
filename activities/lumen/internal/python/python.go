// Package python says what a Python file defines, and binds its names through
// scopes, imports and the classes of receivers.
package python

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

type language struct {
	tree  *code.Tree
	files code.Memo[string, *file]
	chain code.Chain
}

// Open returns the Python resolver for a tree.
func Open(tree *code.Tree) code.Language {
	return &language{tree: tree, chain: code.Chain{Limit: maxChain}}
}

// file is a parsed Python file, with the cached results of resolving its names.
type file struct {
	facts
	path string
	err  error

	values  code.Memo[int, meaning]
	names   code.Memo[scoped, meaning]
	orders  code.Memo[int, []class]
	patches map[string]map[string][]patch
	imports code.Memo[string, meaning]
}

type scoped struct {
	scope int
	name  string
}

func (l *language) file(name string) *file {
	return l.files.Get(name, func() *file {
		f, ext := &file{path: name, patches: map[string]map[string][]patch{}}, path.Ext(name)
		f.facts, f.err = code.Facts(l.tree, name, "python", func(source []byte) (facts, error) { return parse(source, ext == ".pyi") })
		if f.err == nil {
			f.SetFile(name, strings.TrimSuffix(path.Base(name), ext), "__init__")
		}
		return f
	})
}

func (l *language) Outline(name string) (code.Outline, error) {
	f := l.file(name)
	if f.err != nil {
		return code.Outline{}, f.err
	}
	return f.Sorted(), nil
}

func (l *language) Uses(name string, target code.Symbol) ([]code.Use, error) {
	f := l.file(name)
	if f.err != nil {
		return nil, f.err
	}
	var uses []code.Use
	last := code.LastPart(target.Name)
	for i, e := range f.Exprs {
		if e.Pos.Line == 0 {
			continue
		}
		m := l.value(f, i)
		u := code.Use{Pos: e.Pos, Call: e.Called, Binding: code.Other, Why: "means " + m.String()}
		switch {
		case m.why == "" && m.symbol != nil && m.symbol.Is(target):
			// Box[int]() calls Box, but handlers[0]() does not call handlers.
			u.Binding, u.Why, u.Call = code.Bound, "", e.Called || e.ItemCalled && target.Kind == code.Class
		case m.typing && m.symbol != nil && m.symbol.Is(target):
			u.Why = m.why
		case e.Name != last && (!private(last) || !strings.HasSuffix(e.Name, last)):
			continue
		case m.why != "":
			u.Binding, u.Why = m.binding, m.why
		}
		uses = append(uses, u)
	}
	slices.SortStableFunc(uses, func(a, b code.Use) int { return a.Pos.Compare(b.Pos) })
	return uses, l.tree.Context().Err()
}
