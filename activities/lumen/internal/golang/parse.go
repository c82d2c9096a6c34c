package golang

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// parse returns a file without its broken declarations, and where the first error is.
func parse(fset *token.FileSet, name string, source []byte) (*ast.File, code.Pos) {
	file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
	list, broken := errors.AsType[scanner.ErrorList](err)
	if !broken {
		return file, code.Pos{}
	}
	// Blank each declaration that does not parse by itself. The parser's own recovery
	// lets one missing brace swallow the rest of the file.
	source = slices.Clone(source)
	starts := append(declarationStarts(source), len(source))
	for i := range len(starts) - 1 {
		decl := source[starts[i]:starts[i+1]]
		if _, err := parser.ParseFile(token.NewFileSet(), "", append([]byte("package p;"), decl...), parser.SkipObjectResolution); err != nil {
			code.Blank(decl)
		}
	}
	file, _ = parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
	return file, code.Pos{Line: list[0].Pos.Line, Col: list[0].Pos.Column}
}

// declarationStarts returns the offsets at which a top-level declaration may start: a declaring keyword in column
// 1, the end of a closing bracket that is alone on its line, and an unclosed comment.
func declarationStarts(source []byte) []int {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, source, nil, scanner.ScanComments)
	var starts []int
	for pos, tok, text := s.Scan(); tok != token.EOF; pos, tok, text = s.Scan() {
		switch at := file.Offset(pos); {
		case tok == token.COMMENT && text[1] == '*' && !strings.HasSuffix(text, "*/"):
			starts = append(starts, at)
		case at == 0 || source[at-1] != '\n':
		case slices.Contains([]token.Token{token.FUNC, token.TYPE, token.VAR, token.CONST, token.IMPORT}, tok):
			starts = append(starts, at)
		case tok == token.RBRACE || tok == token.RPAREN:
			if rest := source[at+1:]; bytes.HasPrefix(rest, []byte("\n")) || bytes.HasPrefix(rest, []byte("\r\n")) {
				starts = append(starts, at+1)
			}
		}
	}
	return starts
}

// withoutBodies returns a copy of a file without its function bodies, which makes type-checking faster.
func withoutBodies(file *ast.File) *ast.File {
	bare := *file
	bare.Decls = slices.Clone(file.Decls)
	for i, decl := range bare.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			head := *fn
			head.Body, bare.Decls[i] = nil, &head
		}
	}
	return &bare
}
