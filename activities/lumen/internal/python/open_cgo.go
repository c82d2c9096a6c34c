//go:build cgo

package python

import "github.com/tenaz/tenaz/activities/lumen/internal/code"

// Open returns the Python resolver for a tree.
var Open = func(tree *code.Tree) code.Language { return &language{tree: tree, files: map[string]*file{}} }
