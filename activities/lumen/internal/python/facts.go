package python

import (
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// facts are the cached result of parsing a file. Symbols, scopes and expressions refer to one another by index.
// Symbol 0 and scope 0 are the module's, and expression 0 stands for any that cannot be resolved.
type facts struct {
	code.Outline
	Scopes []*scope
	Exprs  []expr
	// Stars are the file's "from … import *" statements.
	Stars []binding `json:",omitempty"`
	All   *exports  `json:",omitempty"`
	// Stores lists the targets of assignments such as "x.name = …", by attribute name, as indexes into
	// Exprs. Assignments to an attribute of self are left out.
	Stores map[string][]int `json:",omitempty"`
	// Script says that the file compares __name__ with "__main__". Relative says that it has a relative import.
	Script, Relative bool
}

// exports is the content of __all__. Open says that it may have more names than could be read.
type exports struct {
	Names []string
	Open  bool
}

type scopeKind int

const (
	moduleScope scopeKind = iota
	classScope
	functionScope
	comprehensionScope
	// genericScope holds type parameters. Unlike a function's scope, it leaves the enclosing class's names visible.
	genericScope
)

type scope struct {
	Kind   scopeKind
	Parent int
	Names  map[string][]binding `json:",omitempty"`
	// Globals are the names declared global.
	Globals map[string]bool `json:",omitempty"`
	// Bases and Fields are set for a class. Fields are the attributes that its methods assign on self.
	Bases  []int                `json:",omitempty"`
	Fields map[string][]binding `json:",omitempty"`
	// ReturnsSelf says that a method has at least one return statement, and that all of them return self.
	ReturnsSelf bool `json:",omitempty"`
	Property    bool `json:",omitempty"`
	// Returns is the expression for a function's return annotation. Self says that the annotation is typing.Self.
	Returns int  `json:",omitempty"`
	Self    bool `json:",omitempty"`
	Async   bool `json:",omitempty"`

	name         string // the prefix for the names of symbols defined in this scope
	class        int    // the scope of the nearest class
	self         string // a method's first parameter
	enum         bool
	shape        bool // the class is a Protocol or TypedDict, whose body only declares members
	returnsOther bool
	nonlocals    map[string]bool
}

type bindingKind int

const (
	// opaque is a binding whose value is unknown, such as a loop variable.
	opaque bindingKind = iota
	assigned
	// declared is an annotation without a value.
	declared
	defined
	imported
	// unparsed is a name that a statement with a syntax error may bind.
	unparsed
)

// binding is one place that binds a name: an assignment, a definition, an import or the like.
type binding struct {
	Kind bindingKind
	// At is the position from which the name is bound.
	At code.Pos
	// Branch is the span of the enclosing block if that block may not run, and otherwise zero.
	Branch span `json:",omitzero"`
	Symbol int  `json:",omitempty"`
	// Body is the scope of the def or class that is bound.
	Body int `json:",omitempty"`
	// Value and Type are the expressions for the assigned value and the annotation.
	Value int `json:",omitempty"`
	Type  int `json:",omitempty"`
	// Module and Member are set for "from Module import Member". Module keeps its leading dots.
	Module string `json:",omitempty"`
	Member string `json:",omitempty"`
	// Typing says that the binding is under "if TYPE_CHECKING", and so never runs.
	Typing bool `json:",omitempty"`

	overload bool
	endByte  int
}

type span struct{ Start, End code.Pos }

// covers reports whether a binding in the branch s has certainly run when position p is reached.
func (s span) covers(p code.Pos) bool {
	return s == span{} || s.Start.Compare(p) <= 0 && p.Compare(s.End) < 0
}

type exprKind int

const (
	otherExpr exprKind = iota
	noneExpr
	nameExpr
	// attributeExpr is the attribute Name of the expression Of.
	attributeExpr
	// instanceExpr is the result of calling the expression Of, or a value annotated with the type Of.
	instanceExpr
	// classExpr is the class whose scope is Scope.
	classExpr
	// superExpr is a call of super() in the class that the Of field gives. Its Or field is the expression for
	// the name "super", which may be shadowed.
	superExpr
	// eitherExpr is a value that is one of the two expressions Of and Or.
	eitherExpr
	// enteredExpr is the x in "with e as x", where e is the expression in the Of field.
	enteredExpr
	// itemExpr is e[…], where e is the expression in the Of field.
	itemExpr
	// manyExpr is a collection of e. eachExpr is the x in "for x in e". In both, e is the expression in the Of field.
	manyExpr
	eachExpr
	// awaitExpr is "await e", where e is the expression in the Of field.
	awaitExpr
)

type expr struct {
	Kind  exprKind `json:"k,omitempty"`
	Name  string   `json:"n,omitempty"`
	Scope int      `json:"s,omitempty"`
	Of    int      `json:"o,omitempty"`
	Or    int      `json:"r,omitempty"`
	// Pos is set if the expression is a use of a name in the source.
	Pos code.Pos `json:"p,omitzero"`
	// At is the position from which a name is looked up. Late is set in an
	// annotation, which may name something defined later.
	At         code.Pos `json:"a,omitzero"`
	Late       bool     `json:"l,omitempty"`
	Called     bool     `json:"c,omitempty"`
	ItemCalled bool     `json:"i,omitempty"`
}

// private reports whether Python mangles the name inside a class, as it does __name.
func private(name string) bool {
	return strings.HasPrefix(name, "__") && !strings.HasSuffix(name, "__")
}

func add[T any](m *map[string][]T, name string, items ...T) {
	if *m == nil {
		*m = map[string][]T{}
	}
	(*m)[name] = append((*m)[name], items...)
}
