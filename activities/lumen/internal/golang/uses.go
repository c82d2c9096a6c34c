package golang

import (
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

func (l *language) Uses(name string, target code.Symbol) ([]code.Use, error) {
	file, err := l.file(name)
	if err != nil {
		return nil, err
	}
	key := loaderKey{platform: l.platformOf(name), target: target.Path, asker: file}
	key.module, _ = l.nearest(path.Dir(name), "go.mod")
	if strings.HasSuffix(file.Name.Name, "_test") {
		key.tested = path.Dir(name)
	}
	home, err := l.file(target.Path)
	if err != nil {
		return nil, err
	}
	foreign := path.Dir(name) != path.Dir(target.Path) || file.Name.Name != home.Name.Name
	for ; ; key.reach++ {
		// ownImports needs a separate loader for each file. After two files, loading all dependencies once is cheaper.
		if key.reach == ownImports {
			if l.askers[name] = true; len(l.askers) > 2 {
				continue
			}
		}
		b := binder{language: l, target: target, reach: key.reach, foreign: foreign, info: l.loader(key).bind(name, file), settled: true}
		b.unbuilt = name != target.Path && !l.builds(key.platform, target.Path)
		if uses := b.uses(file); b.settled || key.reach == dependencies {
			return uses, l.tree.Context().Err()
		}
	}
}

// binder reads the uses of a target out of a file that has been type-checked.
type binder struct {
	*language
	target code.Symbol
	info   *types.Info
	reach  reach
	// foreign says that the target is in another package than the searched file.
	foreign bool
	// unbuilt says that build constraints exclude the target's file whenever the searched file is built.
	unbuilt bool
	// settled becomes false if loading more packages could change what some name refers to.
	settled bool
}

func (b *binder) uses(file *ast.File) []code.Use {
	var uses []code.Use
	name := code.LastPart(b.target.Name)
	called, selected := map[*ast.Ident]bool{}, map[*ast.Ident]*types.Selection{}
	// members are the identifiers that can only name a field or method.
	members := map[*ast.Ident]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.CallExpr:
			called[b.callee(n.Fun)] = true
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && b.target.Kind != code.Constant && b.target.Kind != code.Variable {
				members[key] = b.info.Uses[key] == nil
			}
		case *ast.SelectorExpr:
			selected[n.Sel] = b.info.Selections[n]
			// A name selected from some other package cannot be the target, even if that package is not loaded.
			qualifier, _ := n.X.(*ast.Ident)
			_, isValue := b.info.Uses[qualifier].(*types.Var)
			members[n.Sel] = b.target.Kind != code.Method && (qualifier == nil || isValue)
			from, ok := b.info.Uses[qualifier].(*types.PkgName)
			if ok && n.Sel.Name == name && !b.unbuilt && from.Imported().Path() != path.Dir(b.target.Path) {
				uses = append(uses, code.Use{Pos: place(b.fset, n.Sel.Pos()), Binding: code.Other, Why: "means the one from package " + from.Imported().Path()})
				return false
			}
		case *ast.Ident:
			object := b.info.Uses[n]
			if _, defines := b.info.Defs[n]; object == nil && defines || n.Name != name && !b.isTarget(object) {
				break
			}
			u := code.Use{Binding: code.Other}
			switch {
			case members[n] && object == nil:
				u.Why = "is the name of a field or of another method"
			case b.foreign && b.target.Kind != code.Module && !n.IsExported() && (object == nil || b.isTarget(object)):
				u.Why = "cannot mean it, as its package does not export it"
			case members[n]:
				u = b.meaning(object, nil)
			default:
				u = b.meaning(object, selected[n])
			}
			_, conversion := object.(*types.TypeName)
			u.Pos, u.Call = place(b.fset, n.Pos()), called[n] && !conversion
			uses = append(uses, u)
		}
		return true
	})
	return uses
}

// callee returns the identifier that names the called function, or nil if there is none.
func (b *binder) callee(fun ast.Expr) *ast.Ident {
	var generic ast.Expr
	switch f := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return f
	case *ast.SelectorExpr:
		return f.Sel
	case *ast.IndexExpr:
		generic = f.X
	case *ast.IndexListExpr:
		generic = f.X
	default:
		return nil
	}
	// f[T]() calls f, but handlers[0]() calls an element and not handlers.
	id := b.callee(generic)
	if _, isFunc := b.info.Uses[id].(*types.Func); !isFunc {
		return nil
	}
	return id
}

func (b *binder) isTarget(object types.Object) bool {
	if imported, ok := object.(*types.PkgName); ok {
		pkg := imported.Imported()
		return b.target.Kind == code.Module && pkg.Path() == path.Dir(b.target.Path) && pkg.Name() == b.target.Name && pkg.Scope().Len() > 0
	}
	inTree := object != nil && !isOutside(object) && object.Pos().IsValid()
	return inTree && b.fset.File(object.Pos()).Name() == b.target.Path && place(b.fset, object.Pos()) == b.target.Pos
}

func (b *binder) meaning(object types.Object, selection *types.Selection) code.Use {
	if object == nil && b.unbuilt {
		return code.Use{Binding: code.Other, Why: "cannot mean it, as build constraints leave " + b.target.Path + " out"}
	}
	// An embedded type that is not loaded could have a method of the same name that takes precedence.
	embedded := selection != nil && len(selection.Index()) > 1
	if object == nil || embedded && hidesSomething(selection.Recv(), len(selection.Index())) {
		b.settled = false
		return code.Use{Binding: code.Unknown, Why: "has no type that can be worked out: it is undefined, ambiguous, or comes through a package that is not on this machine"}
	} else if embedded && b.reach < wholeTree {
		b.settled = false
	}
	if b.isTarget(object) {
		return code.Use{Binding: code.Bound}
	}
	where := "Go itself"
	if at := b.fset.PositionFor(object.Pos(), false); isOutside(object) {
		where = "package " + object.Pkg().Name()
	} else if at.IsValid() {
		where = fmt.Sprintf("%s:%d", at.Filename, at.Line)
	}
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
		return code.Use{Binding: code.Unknown, Why: "goes through the interface's method from " + where + ", and any implementation could be behind that"}
	}
	return code.Use{Binding: code.Other, Why: "means the one from " + where}
}

// hidesSomething reports whether t embeds a type that was not loaded, fewer than depth levels down.
func hidesSomething(t types.Type, depth int) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.Invalid
	case *types.Struct:
		for field := range u.Fields() {
			if depth > 1 && field.Embedded() && hidesSomething(field.Type(), depth-1) {
				return true
			}
		}
	}
	return false
}
