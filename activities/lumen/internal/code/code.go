// Package code is what the index asks of each language, and the tree that it
// gives them to answer from.
package code

import (
	"cmp"
	"math"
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

// Pos is a place in a file. Both count from 1, and Col counts bytes.
type Pos struct {
	Line int `json:"line"`
	Col  int `json:"col"`
}

// Compare orders places as they come in the file.
func (p Pos) Compare(q Pos) int { return cmp.Or(p.Line-q.Line, p.Col-q.Col) }

// Symbol is a definition. Its Path, Pos and Name together identify it.
type Symbol struct {
	Kind plan.SymbolKind `json:"kind"`
	// Also is another kind that a hint may give it, as a Python enum is a class too.
	Also plan.SymbolKind `json:"also,omitempty"`
	// Name is qualified with "::" by what encloses it, but not by the file's module.
	Name string `json:"name"`
	// Alias is a longer name for it, where Name can be that of several.
	Alias string `json:"alias,omitempty"`
	Path  string `json:"path"`
	// Under is a start of Name, ending in "::", whose last part a hint may not
	// leave out, as with Rust's test modules. A function around it is such a part anyway.
	Under string `json:"under,omitempty"`
	// Flaw, if set, keeps any hint on it from holding. It ends the sentence
	// "KIND NAME in FILE …", as "is only declared, with no body" does.
	Flaw string `json:"flaw,omitempty"`
	// Pos is that of its name. Start and End span the whole definition.
	Pos   Pos `json:"pos"`
	Start Pos `json:"start"`
	End   Pos `json:"end"`
}

// FileModule returns the symbol of a file's module.
func FileModule(name, path string) Symbol {
	top := Pos{Line: 1, Col: 1}
	return Symbol{Kind: Module, Name: name, Path: path, Pos: top, Start: top, End: Pos{Line: math.MaxInt32}}
}

// LastPart returns a qualified name without what qualifies it.
func LastPart(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// Holds reports whether a place in the symbol's file is within its definition.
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

// Binding says what a name means, as far as the target is concerned.
type Binding int

// The bindings. Only Bound is certain to be the target.
const (
	// Unknown cannot be worked out from the source.
	Unknown Binding = iota
	// Ambiguous may be the target or something else.
	Ambiguous
	// Other is certainly something else.
	Other
	Bound
)

// Use is a name in code. An import, a comment, a string and the name in a
// definition are none.
type Use struct {
	Pos     Pos
	Binding Binding
	// Call says that it is the thing being called or constructed.
	Call bool
	// Why, unless it is Bound, ends the sentence "NAME at FILE:LINE …": with what
	// it means instead, the candidates, or what cannot be followed.
	Why string
}

// Language answers for its files in one tree. It is not used concurrently.
type Language interface {
	// Outline reads no other file.
	Outline(path string) (Outline, error)
	// Uses returns, in source order, the uses in a file that bind to the target
	// under any name, and those that only share the last part of its name.
	Uses(path string, target Symbol) ([]Use, error)
}

// Vetter is a Language in which a definition's flaw can depend on other files.
type Vetter interface {
	// Flaw returns what stands in place of the symbol's own.
	Flaw(Symbol) string
}

// Blank overwrites source with spaces. It keeps the lines, so that nothing else moves.
func Blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}
