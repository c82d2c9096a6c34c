// Package script resolves names in JavaScript and TypeScript, with JSX. One pass collects a file's definitions
// and uses, and a resolver then follows each name through the imported files.
package script

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

const maxSteps = 500

type resolver struct {
	tree    *code.Tree
	files   map[string]*file
	configs code.Memo[string, mapping]
	// workspaces caches the npm workspace packages that are visible from each folder.
	workspaces code.Memo[string, map[string][]string]
	chain      code.Chain
}

// Open returns the JavaScript and TypeScript resolver for a tree.
func Open(tree *code.Tree) code.Language {
	return &resolver{tree: tree, files: map[string]*file{}, chain: code.Chain{Limit: maxSteps + 1}}
}

type file struct {
	*facts
	path   string
	values code.Memo[exprID, value]
}

// holder identifies the scope that has an object's or class's members.
type holder struct {
	file  *file
	scope scopeID
}

// value is the result of resolving an expression.
type value struct {
	// The field `is` holds the symbols that the expression refers to. `at` is the "file:line" of its declaration.
	is []code.Symbol
	at string
	// Members are looked up first in module's exports, and then in holder.
	module *file
	holder
	instance, super bool
	// made is the "new" that constructed an instance, if that is known.
	made *expr
	// imported says that the value is a module, or a direct member of one.
	imported, typeOnly bool
	// why is set if the value could not be resolved, and gives the reason.
	why       string
	ambiguous bool
}

func (v value) hasMembers() bool { return v.module != nil || v.file != nil }

func unknown(format string, args ...any) value { return value{why: fmt.Sprintf(format, args...)} }

func (r *resolver) load(name string) (*file, error) {
	if f := r.files[name]; f != nil {
		return f, nil
	}
	ext := path.Ext(name)
	found, err := code.Facts(r.tree, name, "script", func(source []byte) (*facts, error) { return parse(grammarOf(ext), source), nil })
	if err != nil {
		return nil, err
	}
	found.SetFile(name, strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ext), ".d"), "index")
	if declarations(name) {
		for i := range found.Symbols {
			found.Symbols[i].Flaw = ""
		}
	}
	r.files[name] = &file{facts: found, path: name}
	return r.files[name], nil
}

func (r *resolver) Outline(name string) (code.Outline, error) {
	f, err := r.load(name)
	if err != nil {
		return code.Outline{}, err
	}
	return f.Sorted(), nil
}

func (r *resolver) Uses(name string, target code.Symbol) ([]code.Use, error) {
	f, err := r.load(name)
	if err != nil {
		return nil, err
	}
	last := code.LastPart(target.Name)
	function := target.Kind == code.Function || target.Kind == code.Method
	callable := function || target.Kind == code.Class || target.Kind == code.Constant || target.Kind == code.Variable
	var uses []code.Use
	for _, u := range f.Uses {
		v := r.eval(f, u.Expr)
		found := code.Use{Pos: u.Pos, Call: u.Call && callable || u.Applied && function, Binding: code.Other, Why: v.why}
		switch is := slices.ContainsFunc(v.is, target.Is); {
		case is && v.typeOnly && found.Call:
			found.Why = "is imported only as a type"
		case is:
			found.Binding, found.Why = code.Bound, ""
		case f.Exprs[u.Expr].Name != last:
			continue
		case v.ambiguous:
			found.Binding = code.Ambiguous
		case v.at == "":
			found.Binding = code.Unknown
		default:
			found.Why = "means the one from " + v.at
		}
		uses = append(uses, found)
	}
	return uses, nil
}

var (
	circular = unknown("is defined in terms of itself")
	tooFar   = unknown("is reached through too many steps")
)

func (r *resolver) eval(f *file, id exprID) value {
	return f.values.Follow(&r.chain, id, circular, tooFar, func() value {
		v := r.work(f, f.Exprs[id])
		if f.Exprs[id].New {
			v.made = &f.Exprs[id]
		}
		return v
	})
}

func (r *resolver) work(f *file, e expr) value {
	switch e.Op {
	case opName:
		switch d, opaque := f.lookup(e.Scope, e.Space.key(e.Name)); {
		case opaque:
			return unknown("may be changed by with or eval")
		case d != nil:
			return r.declared(f, d, false)
		case e.Name == "exports" && !f.ES:
			return value{module: f}
		}
		return unknown("is neither declared nor imported there")
	case opMember:
		if f.isModuleExports(e) {
			return r.whole(f)
		}
		return r.member(f, r.eval(f, e.Of), e)
	case opObject:
		return value{holder: holder{f, e.Scope}}
	case opInstance:
		of := r.eval(f, e.Of)
		return value{holder: of.holder, instance: true, why: of.why}
	case opSuper:
		of := r.eval(f, e.Of)
		return value{holder: of.holder, instance: of.instance, super: true}
	case opCall, opAwait:
		if v := r.returned(r.eval(f, e.Of), e.Op == opAwait); v.hasMembers() {
			return v
		}
	case opCast:
		// For a call, prefer the cast's type, which narrows the declared return type.
		if op, as := f.Exprs[e.Of].Op, r.eval(f, e.As); (op == opCall || op == opAwait) && as.hasMembers() {
			return as
		}
		if of := r.eval(f, e.Of); of.hasMembers() {
			return of
		}
		return r.eval(f, e.As)
	case opImport, opRequire:
		if d, _ := f.lookup(e.Scope, "require"); d != nil {
			return unknown("comes through a require that is declared at line %d", d.Line)
		}
		name := r.locate(f.path, e.Name)
		if name == "" {
			return unknown("comes from %q, which is no source file of this project", e.Name)
		}
		module, err := r.load(name)
		if err != nil {
			return unknown("comes from %q, and %v", e.Name, err)
		}
		return r.whole(module)
	case opUnknown:
	}
	return unknown("is reached through a value whose type is neither declared nor constructed there")
}

// returned gives an instance of a function's declared return type, if all its signatures agree.
func (r *resolver) returned(function value, awaited bool) (v value) {
	if function.file == nil || function.instance || function.typeOnly {
		return v
	}
	for i, result := range function.file.Scopes[function.scope].Returns {
		next := r.eval(function.file, result.Type)
		if result.Promised && !awaited || i > 0 && next.holder != v.holder {
			return value{}
		}
		v = next
	}
	return v
}

// whole returns the value that importing a module gives.
func (r *resolver) whole(f *file) value {
	v := value{at: f.path}
	if f.Whole != nil {
		if v = r.declared(f, f.Whole, false); f.Whole.Rebound {
			return unknown("comes from %s, which sets module.exports conditionally at line %d", f.path, f.Whole.Line)
		}
	}
	if v.module != nil && len(f.Scopes[exportScope].Names) == 0 {
		f = v.module
	}
	v.is, v.module, v.imported = append(slices.Clip(v.is), f.Symbols[0]), f, true
	return v
}

// declared returns the value of a declared name. written says that something else assigns to it. A reassigned
// variable is still the same symbol, but a reassigned function or class becomes ambiguous.
func (r *resolver) declared(f *file, d *decl, written bool) value {
	var v value
	own := make([]code.Symbol, len(d.Symbols))
	for i, s := range d.Symbols {
		own[i] = f.Symbols[s]
	}
	at := fmt.Sprintf("%s:%d", f.path, d.Line)
	if !d.Rebound && !written {
		if v = r.eval(f, d.Value); d.Alias {
			v.typeOnly = v.typeOnly || d.TypeOnly
			return v
		}
	} else if d.Alias || slices.ContainsFunc(own, func(s code.Symbol) bool { return s.Kind != code.Variable && s.Kind != code.Constant }) {
		return value{ambiguous: true, why: "may be the one from " + at + ", or another that is declared or assigned under that name"}
	}
	// "const f = mod.f" acts as an import, so f refers to the original symbol. "const g = f" does not.
	taken := v.imported && (f.Exprs[d.Value].Op != opName || v.module != nil)
	if taken && len(own) == 0 && (d.Type == 0 || v.at != "") || d.Type == 0 && len(own) == 0 && v.why != "" && f.required(d.Value) {
		return v
	}
	if taken {
		own = append(own, v.is...)
	}
	if !v.hasMembers() && d.Type != 0 {
		v = r.eval(f, d.Type)
	}
	return value{is: own, at: at, module: v.module, holder: v.holder, instance: v.instance, made: v.made}
}

func (f *file) required(id exprID) bool {
	for f.Exprs[id].Op == opMember {
		id = f.Exprs[id].Of
	}
	return f.Exprs[id].Op == opRequire
}
