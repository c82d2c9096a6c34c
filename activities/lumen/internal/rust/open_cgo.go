//go:build cgo

package rust

import "github.com/tenaz/tenaz/activities/lumen/internal/code"

// Open returns the Rust resolver for a tree. It is nil in a build without cgo.
var Open = func(tree *code.Tree) code.Language {
	return &resolver{tree: tree, files: map[string]*facts{}, packages: map[string]*cargo{}, roots: map[string]*unit{}, placed: map[string][]*unit{}, sources: map[string][]source{}}
}
