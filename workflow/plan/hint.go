package plan

import (
	"slices"
	"time"

	"github.com/samber/lo"
)

// HintKind is the word that opens a hint.
type HintKind string

// The hint kinds.
const (
	Shell      HintKind = "shell"
	HTTP       HintKind = "http"
	FileExists HintKind = "file-exists"
	FileAbsent HintKind = "file-absent"
	Grep       HintKind = "grep"
	NoGrep     HintKind = "no-grep"
	Manual     HintKind = "manual"
	Symbol     HintKind = "symbol"
	References HintKind = "references"
	Callers    HintKind = "callers"
)

var hintKinds = []HintKind{Shell, HTTP, FileExists, FileAbsent, Grep, NoGrep, Manual, Symbol, References, Callers}

// Hint is the part of a criterion that a machine can check. Each kind sets
// only the fields that it uses.
type Hint struct {
	Kind HintKind `json:"kind"`
	// Text is the hint without its brackets: the kind in lower case, then ": "
	// and the payload as written, modifiers included.
	Text string `json:"text"`

	// These fields are set for a shell hint.
	Command  string        `json:"command,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	MinTests int           `json:"min_tests,omitempty"`
	// JUnit is a glob of the JUnit XML reports that the command writes.
	JUnit string `json:"junit,omitempty"`
	// HeldOut says that the command runs tests that the agent is not shown. HeldOutFiles are those tests, which
	// are added to the tree while the command runs. The parser leaves HeldOutFiles empty, since they are not in
	// the PRD.
	HeldOut      bool          `json:"held_out,omitempty"`
	HeldOutFiles []HeldOutFile `json:"held_out_files,omitempty"`
	// Hint.Direct sets one of these two. Words is the command split into arguments, to run without a shell;
	// Command then holds the same words, quoted. Refusal says why the command may not run.
	Words   []string `json:"words,omitempty"`
	Refusal string   `json:"refusal,omitempty"`

	// These fields are set for an http hint.
	Method   string `json:"method,omitempty"`
	URL      string `json:"url,omitempty"`
	Status   int    `json:"status,omitempty"`
	Contains string `json:"contains,omitempty"`
	Follow   bool   `json:"follow,omitempty"`

	// These fields are set for file and grep hints. Path is relative to the repository root.
	Path     string `json:"path,omitempty"`
	NonEmpty bool   `json:"non_empty,omitempty"`
	Pattern  string `json:"pattern,omitempty"`
	Count    int    `json:"count,omitempty"`
	Min      int    `json:"min,omitempty"`

	// These fields are set for symbol, references and callers hints. Target is the symbol. Within is the
	// definition that must use it, and is nil for a symbol hint.
	Target *Definition `json:"target,omitempty"`
	Within *Definition `json:"within,omitempty"`
}

// SymbolKind is the kind of definition that a symbol, references or callers hint names, such as function or
// struct.
type SymbolKind string

// Definition names a symbol in one file. Name uses "::" in every language.
type Definition struct {
	Kind SymbolKind `json:"kind"`
	Name string     `json:"name"`
	Path string     `json:"path"`
}

// Known reports whether k is one of the hint kinds.
func (k HintKind) Known() bool { return slices.Contains(hintKinds, k) }

// Structural reports whether the kind is about named symbols in code.
func (k HintKind) Structural() bool { return k == Symbol || k == References || k == Callers }

// Paths returns the files that the hint names. It does not look into a shell command.
func (h Hint) Paths() []string {
	switch {
	case h.Within != nil:
		return []string{h.Target.Path, h.Within.Path}
	case h.Target != nil:
		return []string{h.Target.Path}
	case h.Path != "":
		return []string{h.Path}
	}
	return nil
}

// Hints returns the hints of all of the task's criteria.
func (t Task) Hints() []Hint {
	return lo.FlatMap(t.Criteria, func(c Criterion, _ int) []Hint { return c.Hints })
}

// Paths returns the files that the task's hints name.
func (t Task) Paths() []string {
	return lo.FlatMap(t.Hints(), func(h Hint, _ int) []string { return h.Paths() })
}
