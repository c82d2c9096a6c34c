//go:build cgo

package script

import "github.com/tenaz/tenaz/activities/lumen/internal/code"

// Open returns the JavaScript and TypeScript resolver for a tree.
var Open = func(tree *code.Tree) code.Language {
	return &resolver{tree: tree, files: map[string]*file{}, configs: map[string]mapping{}, workspaces: map[string]map[string][]string{}}
}
