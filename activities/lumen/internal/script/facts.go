package script

import "github.com/tenaz/tenaz/activities/lumen/internal/code"

// facts are the cached result of parsing a file. Index 0 of Scopes and Exprs
// means none or unknown, and Symbols[0] is the module.
type facts struct {
	code.Outline
	Scopes []scope
	Exprs  []expr
	Uses   []use
	// Writes are the assignments to members, by the member's name.
	Writes map[string][]write
	// Whole is the value that "module.exports =" or "export =" exports in place of the module, or nil.
	Whole *decl
	// ES says that the file has an import or export statement.
	ES bool
}

// write is an assignment to a member of the object that the expression Of gives.
type write struct {
	Line int
	Of   exprID
}

type (
	scopeID int
	exprID  int
)

// Every file has these scopes.
const (
	topScope scopeID = iota + 1
	exportScope
)

// space is one of TypeScript's namespaces, such as values or types. It is the prefix of a key in scope.Names.
type space string

const (
	values    space = ""
	types     space = "type "
	instances space = "this "
)

func (s space) key(name string) string { return string(s) + name }

// scope is a block, or the members of a module, namespace, class, type or object.
type scope struct {
	Parent scopeID          `json:",omitempty"`
	Names  map[string]*decl `json:",omitempty"`
	// Shares is the scope of a namespace's or enum's members, which its body can use without a qualifier.
	Shares scopeID `json:",omitempty"`
	// Opaque says that "with" or "eval" may add any name to the scope.
	Opaque bool `json:",omitempty"`
	// Bases, Stars and Spreads give further members: from "extends", from "export *" and from "...x".
	Bases, Stars, Spreads []exprID `json:",omitempty"`
	// Returns has, for a function, the declared return type of each of its signatures.
	Returns []result `json:",omitempty"`
}

// result is a declared return type. Promised says that it is wrapped in a Promise.
type result struct {
	Type     exprID `json:",omitempty"`
	Promised bool   `json:",omitempty"`
}

// decl is the declaration of a name in a scope.
type decl struct {
	Line    int
	Symbols []int `json:",omitempty"`
	// Value is the assigned expression. Type is an expression that stands for a value of the declared type.
	Value, Type exprID `json:",omitempty"`
	// Alias says that the name is only another name for Value, as an import is.
	Alias    bool `json:",omitempty"`
	TypeOnly bool `json:",omitempty"`
	// Rebound says that the name is declared or assigned again, and so may hold something other than Value.
	Rebound bool `json:",omitempty"`
	// After is how many of the scope's Spreads come before this member. Only later ones can override it.
	After int `json:",omitempty"`

	// empty says that the name was declared without a value. signature says that it was declared without a body.
	empty, signature bool
}

type op int

const (
	opUnknown  op = iota
	opName        // Name, looked up from Scope
	opMember      // Of.Name
	opObject      // an object whose members are the names in Scope
	opInstance    // an instance of Of
	opSuper       // Of without its own members, as "super" sees it
	opCast        // Of, cast to the type As
	opImport      // an import of the module Name
	opRequire     // require(Name), unless Scope defines its own require
	opCall        // what calling Of returns
	opAwait       // what calling Of returns, awaited
)

// expr is an expression or a type, reduced to what is needed to resolve names.
type expr struct {
	Op     op      `json:",omitempty"`
	Name   string  `json:",omitempty"`
	Space  space   `json:",omitempty"`
	Scope  scopeID `json:",omitempty"`
	Of, As exprID  `json:",omitempty"`
	// New marks an opInstance that comes from a "new" expression.
	New bool `json:",omitempty"`
}

type use struct {
	Pos  code.Pos
	Expr exprID
	Call bool `json:",omitempty"`
	// Applied says that the name is called through .call or .apply.
	Applied bool `json:",omitempty"`
}

// lookup returns the declaration of a key in s or an enclosing scope, or nil.
// opaque says that the search passed through an Opaque scope.
func (f *facts) lookup(s scopeID, key string) (d *decl, opaque bool) {
	for ; s != 0; s = f.Scopes[s].Parent {
		for _, in := range []scopeID{s, f.Scopes[s].Shares} {
			if d := f.Scopes[in].Names[key]; d != nil {
				return d, opaque
			}
		}
		opaque = opaque || f.Scopes[s].Opaque
	}
	return nil, opaque
}
