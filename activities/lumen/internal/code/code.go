// Package code defines the interface that each language's resolver implements,
// and the Tree through which a resolver reads the code.
package code

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
)

// The kinds of symbol. A hint may say trait for an interface, and the reverse.
const (
	Function  plan.SymbolKind = "function"
	Method    plan.SymbolKind = "method"
	Type      plan.SymbolKind = "type"
	Class     plan.SymbolKind = "class"
	Struct    plan.SymbolKind = "struct"
	Enum      plan.SymbolKind = "enum"
	Interface plan.SymbolKind = "interface"
	Trait     plan.SymbolKind = "trait"
	Module    plan.SymbolKind = "module"
	Constant  plan.SymbolKind = "constant"
	Variable  plan.SymbolKind = "variable"
)

// Pos is a position in a file. Line and Col count from 1, and Col counts bytes.
type Pos struct {
	Line int `json:"line"`
	Col  int `json:"col"`
}

// Compare orders places as they come in the file.
func (p Pos) Compare(q Pos) int { return cmp.Or(p.Line-q.Line, p.Col-q.Col) }

// Symbol is a definition. Its Path, Pos and Name together identify it.
type Symbol struct {
	Kind plan.SymbolKind `json:"kind"`
	// Also is a second kind that a hint may use for the symbol. A Python enum is also a class, for example.
	Also plan.SymbolKind `json:"also,omitempty"`
	// Name includes the enclosing definitions, joined by "::", but not the file's module.
	Name string `json:"name"`
	// Alias is a longer name that tells apart symbols with the same Name.
	Alias string `json:"alias,omitempty"`
	Path  string `json:"path"`
	// Under is the prefix of Name, ending in "::", that a hint may not leave out whole, such as "tests::"
	// for a Rust test module. It is not needed for enclosing functions, which a hint may never leave out.
	Under string `json:"under,omitempty"`
	// Flaw, if set, is why every hint on the symbol fails. It completes the sentence "KIND NAME
	// in FILE …", for example with "is only declared, with no body".
	Flaw string `json:"flaw,omitempty"`
	// Pos is where the name is. Start and End span the whole definition.
	Pos   Pos `json:"pos"`
	Start Pos `json:"start"`
	End   Pos `json:"end"`
}

// FileModule returns the symbol of a file's module.
func FileModule(name string) Symbol {
	top := Pos{Line: 1, Col: 1}
	return Symbol{Kind: Module, Name: name, Pos: top, Start: top, End: Pos{Line: math.MaxInt32}}
}

// LastPart returns what follows the last "::" of a name.
func LastPart(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// Holds reports whether a position in the symbol's file is within its definition.
func (s Symbol) Holds(p Pos) bool { return s.Start.Compare(p) <= 0 && p.Compare(s.End) < 0 }

// Is reports whether two symbols are the same definition.
func (s Symbol) Is(other Symbol) bool {
	return s.Path == other.Path && s.Pos == other.Pos && s.Name == other.Name && s.Kind == other.Kind
}

// Outline is what a file defines.
type Outline struct {
	// Symbols are in source order. The first is the file's module, at 1:1, and spans it all.
	Symbols []Symbol `json:"symbols"`
	// Broken is where the first syntax error is, if there is one.
	Broken Pos `json:"broken,omitzero"`
}

// SetFile records which file was parsed, and makes the first symbol that file's module. The module is named stem.
// If stem equals folderStem, such as "__init__" in Python, the module is named after the file's folder instead.
func (o *Outline) SetFile(file, stem, folderStem string) {
	if stem == folderStem && path.Dir(file) != "." {
		stem = path.Base(path.Dir(file))
	}
	o.Symbols[0] = FileModule(stem)
	for i := range o.Symbols {
		o.Symbols[i].Path = file
	}
}

// Sorted returns a copy whose symbols are in source order.
func (o Outline) Sorted() Outline {
	o.Symbols = slices.SortedStableFunc(slices.Values(o.Symbols), func(a, b Symbol) int { return a.Pos.Compare(b.Pos) })
	return o
}

// Binding says whether a name in code refers to the target, the symbol that is being searched for.
type Binding int

// The values of Binding. Only Bound means that the name certainly refers to the target.
const (
	// Unknown means that the source does not show what the name refers to.
	Unknown Binding = iota
	// Ambiguous means that the name may refer to the target or to something else.
	Ambiguous
	// Other means that the name certainly refers to something else.
	Other
	Bound
)

// Use is an occurrence of a name in code. Imports, comments, strings and the name in a definition are not uses.
type Use struct {
	Pos     Pos
	Binding Binding
	// Call says that the name is being called or constructed.
	Call bool
	// Why explains a Binding other than Bound. It completes the sentence "NAME at FILE:LINE …" with what
	// the name means instead, the candidates, or what could not be resolved.
	Why string
}

// Language answers questions about one language's files in one tree. It need not be safe for concurrent use.
type Language interface {
	// Outline returns what a file defines. It must not read any other file.
	Outline(path string) (Outline, error)
	// Uses returns, in source order, the uses in a file that bind to the target
	// under any name, and those that only share the last part of its name.
	Uses(path string, target Symbol) ([]Use, error)
}

// FlawChecker is a Language in which a symbol's Flaw can depend on other files.
type FlawChecker interface {
	// Flaw returns the value to use in place of the symbol's Flaw field.
	Flaw(Symbol) string
}

// Blank overwrites text with spaces but keeps its newlines, so that all positions stay the same.
func Blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}
