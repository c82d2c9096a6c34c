// Package rust resolves names in Rust. One pass collects a file's definitions and uses, and a resolver then
// follows the module tree and the imports. Macros are not expanded, and every cfg is treated as possibly on or
// off.
package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

type resolver struct {
	tree     *code.Tree
	files    map[string]*facts
	packages code.Memo[string, *cargo]
	roots    code.Memo[string, *unit]
	placed   code.Memo[string, []*unit]
	sources  code.Memo[string, []source]
	chain    code.Chain
}

// Open returns the Rust resolver for a tree.
func Open(tree *code.Tree) code.Language {
	return &resolver{tree: tree, files: map[string]*facts{}, chain: code.Chain{Limit: maxDepth + 1}}
}

func (r *resolver) facts(file string) (*facts, error) {
	if f := r.files[file]; f != nil {
		return f, nil
	}
	f, err := code.Facts(r.tree, file, "rust", parse)
	if err == nil {
		f.SetFile(file, strings.TrimSuffix(path.Base(file), ".rs"), "mod")
		r.files[file] = f
	}
	return f, err
}

// Outline implements code.Language.
func (r *resolver) Outline(file string) (code.Outline, error) {
	f, err := r.facts(file)
	if err != nil {
		return code.Outline{}, err
	}
	return f.Outline, nil
}

// Uses implements code.Language.
func (r *resolver) Uses(file string, target code.Symbol) ([]code.Use, error) {
	f, err := r.facts(file)
	if err != nil {
		return nil, err
	}
	name := code.LastPart(target.Name)
	in := types | values
	switch target.Kind {
	case code.Function, code.Method, code.Constant, code.Variable:
		in = values
	}
	var uses []code.Use
	for _, u := range f.Uses {
		e := f.Exprs[u.Expr]
		if u.Unread != "" {
			if e.Name == name {
				uses = append(uses, code.Use{Pos: u.Pos, Why: "is inside the macro " + u.Unread + "!; move it to a let"})
			}
			continue
		}
		// A use under another name can be the target only if "use … as" renamed it, which is impossible for a
		// method.
		if e.Name != name && (target.Kind == code.Method || e.Op == opMethod || u.Space&in == 0) {
			continue
		}
		var verdicts []code.Use
		for _, unit := range r.units(file) {
			if e.Name == name || e.Op != opMember || r.typ(unit, e.Of).inside.unit != nil {
				verdicts = append(verdicts, r.judge(unit, u, target))
			}
		}
		bound := func(v code.Use) bool { return v.Binding == code.Bound }
		switch {
		case slices.ContainsFunc(verdicts, bound) && slices.ContainsFunc(verdicts, func(v code.Use) bool { return !bound(v) }):
			uses = append(uses, code.Use{Pos: u.Pos, Call: u.Call, Binding: code.Ambiguous, Why: "is in a file that is declared as a module more than once, and does not mean the same each time"})
		case len(verdicts) > 0 && (e.Name == name || bound(verdicts[0])):
			uses = append(uses, verdicts[0])
		}
	}
	return uses, r.tree.Context().Err()
}

func (r *resolver) judge(u *unit, use use, target code.Symbol) code.Use {
	var m meaning
	for _, in := range []space{types, values} {
		if use.Space&in != 0 && m.state == absent {
			m = r.resolve(u, use.Expr, in)
		}
	}
	verdict := code.Use{Pos: use.Pos, Call: use.Call, Why: m.why}
	switch {
	case m.state == ambiguous:
		verdict.Binding = code.Ambiguous
	case m.state == unknown:
	case m.state == absent:
		verdict.Why = "has no definition, import or trait in scope that can be found"
	case !m.means(target):
		verdict.Binding, verdict.Why = code.Other, "means "+m.String()
	default:
		for _, name := range use.Macros {
			if r.redefined(place{u, u.Exprs[use.Expr].Scope}, name) {
				verdict.Why = "is in the arguments of a " + name + "! that may not be the standard one"
				return verdict
			}
		}
		verdict.Binding = code.Bound
	}
	return verdict
}

func (m meaning) means(target code.Symbol) bool {
	if m.inside.unit != nil && m.inside.at == 0 && m.inside.Symbols[0].Is(target) {
		return true
	}
	return m.def != nil && m.def.Symbol != 0 && m.unit.Symbols[m.def.Symbol].Is(target)
}

// redefined reports whether a known macro's name, such as println, may refer to some other macro at p.
func (r *resolver) redefined(p place, name string) bool {
	if crate, _, qualified := strings.Cut(name, "::"); qualified {
		// A prefix such as log:: may name one of the project's own modules rather than the crate.
		return crate != "" && r.head(p, expr{Op: opName, Name: crate}, types).state == found
	}
	for u := p.unit; u != nil; u = u.parent.unit {
		if r.lendsMacro(u, name, 0) {
			return true
		}
	}
	m := r.lookup(p, name, macros, true)
	crate, _, _ := strings.Cut(m.path, "::")
	return m.state != absent && !standardCrates[crate] && !libraryCrates[crate] && crate != "pretty_assertions"
}

func (r *resolver) lendsMacro(u *unit, name string, depth int) bool {
	return u != nil && (slices.Contains(u.Macros, name) || depth < 4 && slices.ContainsFunc(u.Mods, func(d *def) bool {
		return d.MacroUse && d.Body == 0 && r.lendsMacro(r.enter(u, d).unit, name, depth+1)
	}))
}
