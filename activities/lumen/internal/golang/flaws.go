package golang

import (
	"go/ast"
	"go/build/constraint"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

const (
	bodiless = "is only declared, with no body"
	unbuilt  = "is never compiled, as the file's //go:build line leaves it out of every build"
)

// Flaw implements code.FlawChecker.
func (l *language) Flaw(s code.Symbol) string {
	if base := path.Base(s.Path); base[0] == '_' || base[0] == '.' {
		return "is never compiled, as Go ignores a file whose name starts with " + base[:1]
	}
	assembly := func(name string) bool { return strings.EqualFold(path.Ext(name), ".s") }
	if s.Flaw == bodiless && slices.ContainsFunc(l.tree.List(path.Dir(s.Path)), assembly) {
		return ""
	}
	return s.Flaw
}

// linked reports whether a go:linkname or go:wasmimport directive supplies the named function's body.
func linked(source []byte, name string) bool {
	name = regexp.QuoteMeta(name)
	return regexp.MustCompile(`(?m)^//go:(linkname ` + name + `\s|wasmimport .*\n(//.*\n)*func ` + name + `\()`).Match(source)
}

// neverBuilt reports whether a file's //go:build line excludes it under every set of tags, assuming that nobody
// sets "ignore", "never" or "false". A main program is exempt, since `go run FILE` ignores the line.
func neverBuilt(header []byte, file *ast.File) bool {
	expr, err := constraint.Parse(strings.TrimSpace(string(buildLine.Find(header))))
	if err != nil || file.Name.Name == "main" && slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
		fn, ok := d.(*ast.FuncDecl)
		return ok && fn.Recv == nil && fn.Name.Name == "main"
	}) {
		return false
	}
	var tags []string
	expr.Eval(func(tag string) bool {
		if !slices.Contains(tags, tag) && !slices.Contains([]string{"ignore", "never", "false"}, tag) {
			tags = append(tags, tag)
		}
		return false
	})
	if len(tags) > 12 {
		return false
	}
	for chosen := range 1 << len(tags) {
		if expr.Eval(func(tag string) bool { i := slices.Index(tags, tag); return i >= 0 && chosen>>i&1 == 1 }) {
			return false
		}
	}
	return true
}
