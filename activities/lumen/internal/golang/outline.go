// Package golang reads Go with go/parser, and binds its names with go/types.
// It builds nothing, fetches nothing, and runs none of the tree's code.
package golang

import (
	"go/ast"
	"go/token"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/plan"
)

type language struct {
	tree    *code.Tree
	fset    *token.FileSet
	files   map[string]*ast.File
	loaders code.Memo[loaderKey, *loader]
	built   code.Memo[builtKey, bool]
	// askers are the searched files for which external packages had to be loaded.
	askers map[string]bool
}

// Open returns the Go resolver for a tree.
func Open(tree *code.Tree) code.Language {
	return &language{tree: tree, fset: token.NewFileSet(), files: map[string]*ast.File{}, askers: map[string]bool{}}
}

func (l *language) Outline(path string) (code.Outline, error) {
	o, err := code.Facts(l.tree, path, "outline", outline)
	for i := range o.Symbols {
		o.Symbols[i].Path = path
	}
	return o, err
}

func outline(source []byte) (code.Outline, error) {
	fset := token.NewFileSet()
	file, broken := parse(fset, "", source)
	o := code.Outline{Broken: broken, Symbols: []code.Symbol{code.FileModule(file.Name.Name)}}
	add := func(kind plan.SymbolKind, owner string, name *ast.Ident, whole ast.Node) {
		if name.Name != "_" {
			o.Symbols = append(o.Symbols, code.Symbol{
				Kind: kind, Name: owner + name.Name, Pos: place(fset, name.Pos()), Start: place(fset, whole.Pos()), End: place(fset, whole.End()),
			})
		}
	}
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				add(code.Function, "", d.Name, d)
			} else if len(d.Recv.List) == 1 {
				add(code.Method, typeName(d.Recv.List[0].Type)+"::", d.Name, d)
			}
			if last := &o.Symbols[len(o.Symbols)-1]; d.Body == nil && last.Pos == place(fset, d.Name.Pos()) && !linked(source, d.Name.Name) {
				last.Flaw = bodiless
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				declare(d.Tok, spec, add)
			}
		}
	}
	if neverBuilt(source[:fset.PositionFor(file.Package, false).Offset], file) {
		for i := range o.Symbols {
			o.Symbols[i].Flaw = unbuilt
		}
	}
	return o, nil
}

func declare(keyword token.Token, spec ast.Spec, add func(plan.SymbolKind, string, *ast.Ident, ast.Node)) {
	switch s := spec.(type) {
	case *ast.ValueSpec:
		kind := code.Variable
		if keyword == token.CONST {
			kind = code.Constant
		}
		for i, name := range s.Names {
			// In `a, b = f(), g()`, the definition of a spans only f().
			if len(s.Names) > 1 && len(s.Values) == len(s.Names) {
				add(kind, "", name, s.Values[i])
			} else {
				add(kind, "", name, s)
			}
		}
	case *ast.TypeSpec:
		iface, isInterface := s.Type.(*ast.InterfaceType)
		switch _, isStruct := s.Type.(*ast.StructType); {
		case s.Assign.IsValid(), !isStruct && !isInterface:
			add(code.Type, "", s.Name, s)
		case isStruct:
			add(code.Struct, "", s.Name, s)
		default:
			add(code.Interface, "", s.Name, s)
			for _, method := range iface.Methods.List {
				for _, name := range method.Names {
					add(code.Method, s.Name.Name+"::", name, method)
				}
			}
		}
	}
}

// typeName returns T for a receiver such as *T[K, V].
func typeName(receiver ast.Expr) (name string) {
	ast.Inspect(receiver, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return name == ""
	})
	return name
}

// place converts a position, ignoring //line directives.
func place(fset *token.FileSet, pos token.Pos) code.Pos {
	at := fset.PositionFor(pos, false)
	return code.Pos{Line: at.Line, Col: at.Column}
}
