package rust

import (
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// facts are the cached result of parsing a file. Their parts refer to one another by index: symbol 0 and
// scope 0 are the file's module, and expression 0 stands for any that cannot be resolved.
type facts struct {
	code.Outline
	Scopes []*scope
	Exprs  []expr
	Uses   []use
	Impls  []impl
	Mods   []*def
	// Macros are the names that macro_rules defines.
	Macros []string
	// Mentions are the words in macros and unparsed text. Such text may declare a module of that name.
	Mentions []string
}

// scope holds names. Each let statement opens a new scope, which lasts to the end of its block.
type scope struct {
	Parent int
	Module bool              `json:",omitempty"`
	Names  map[string][]*def `json:",omitempty"`
	Globs  []*def            `json:",omitempty"`
	// Dir is an inline module's folder, relative to the folder of the enclosing module.
	Dir string `json:",omitempty"`
	// Trait is the expression for the trait that this scope declares or implements.
	Trait int `json:",omitempty"`
}

// space is a set of Rust's namespaces, such as types and values.
type space uint8

const (
	types space = 1 << iota
	values
	macros
	anySpace = types | values | macros
)

type role uint8

const (
	// hidden marks a name that a macro or unparsed text may define.
	hidden role = iota
	imported
	local
	// pattern is a capitalised name in a pattern. It binds a local unless a constant, struct or variant has that name.
	pattern
	parameter
	selfType
	alias
	module
	data
	trait
	function
	constant
	static
	variant
	field
	macro
)

type visibility uint8

const (
	private visibility = iota
	inParent
	inCrate
	public
)

// def is anything that binds a name: an item, an import, a local, a field or a generic parameter.
type def struct {
	Role  role
	Name  string
	Space space
	Scope int
	// Symbol is the definition's index in facts.Symbols, or 0 if it has no symbol.
	Symbol int        `json:",omitempty"`
	Vis    visibility `json:",omitempty"`
	Cfg    bool       `json:",omitempty"`
	// Expr depends on Role: an import's path, a local's value, a function's return type, or else the declared type.
	Expr int `json:",omitempty"`
	// Body is the scope of the definition's items, fields or variants. Generics is the scope of its
	// generic parameters.
	Body     int `json:",omitempty"`
	Generics int `json:",omitempty"`
	// Index is a generic parameter's position in its list.
	Index  int   `json:",omitempty"`
	Bounds []int `json:",omitempty"`
	// Receiver is how a method takes self: "&", "&mut", byValue or an explicit type. It is "" if there is no self.
	Receiver string `json:",omitempty"`
	Async    bool   `json:",omitempty"`
	// Path is the value of a module's #[path] attribute.
	Path     string `json:",omitempty"`
	MacroUse bool   `json:",omitempty"`
	// These flags come from attributes. They are used only during parsing, and are not cached.
	testOnly, isTest, never bool
}

// conditionalPath is the Path of a module whose file depends on a cfg.
const conditionalPath = "\x00"

type impl struct {
	Type, Trait, Body int
	ForReference, Cfg bool `json:",omitempty"`
}

type op uint8

const (
	opUnknown   op = iota
	opName         // a plain name, held in Name
	opImported     // Name as the first part of a use path
	opGlobal       // ::Name
	opCrate        // extern crate Name
	opMember       // Of::Name
	opQualified    // <Of as Args[0]>
	opGeneric      // Of<Args>
	opBounded      // dyn Args, or impl Args
	opTuple        // (Args), a type
	opTyped        // a value of type Of
	opMethod       // Of.Name, when it is called
	opField        // Of.Name
	opCall         // Of(Args[0], ..)
	opUnwrap       // Of?
	opAwait        // Of.await
	opSequence     // [Args[0]], a type
	opElement      // an element from looping over Of
)

// expr is a path, a type or a value.
type expr struct {
	Op    op
	Name  string `json:",omitempty"`
	Of    int    `json:",omitempty"`
	Args  []int  `json:",omitempty"`
	Scope int    `json:",omitempty"`
}

type use struct {
	Pos   code.Pos
	Expr  int
	Space space
	Call  bool `json:",omitempty"`
	// Unread is set if the use is only a word among the arguments of a macro that is not parsed. It names that macro.
	Unread string `json:",omitempty"`
	// Macros are the known macros, such as println, whose arguments contain the use.
	Macros []string `json:",omitempty"`
}

func set(words string) map[string]bool {
	return lo.Associate(strings.Fields(words), func(word string) (string, bool) { return word, true })
}
