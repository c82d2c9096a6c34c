// Package syntax has the helpers that the tree-sitter languages share. It is empty in a build without cgo.
package syntax
