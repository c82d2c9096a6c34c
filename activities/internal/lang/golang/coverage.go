package golang

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// outline marks the lines of statements as executable, except for declarations that compute nothing.
func outline(s *code.Source) code.Outline {
	o := code.NewOutline(s)
	set := token.NewFileSet()
	file, _ := parser.ParseFile(set, "", s.Text, parser.SkipObjectResolution)
	o.IsEntry = file.Name.Name == "main"
	line := func(p token.Pos) int { return set.PositionFor(p, false).Line }
	hasCode := map[int]bool{}
	for _, r := range s.Rows() {
		hasCode[r.Line] = true
	}
	for _, decl := range file.Decls {
		f, _ := decl.(*ast.FuncDecl)
		main := o.IsEntry && f != nil && f.Recv == nil && f.Name.Name == "main"
		ast.Inspect(decl, func(node ast.Node) bool {
			block, ok := node.(*ast.BlockStmt)
			if !ok {
				return true
			}
			for _, stmt := range block.List {
				if d, ok := stmt.(*ast.DeclStmt); ok && !computes(d) {
					continue
				}
				for n := line(stmt.Pos()); n <= line(stmt.End()); n++ {
					if hasCode[n] {
						o.Add(n, n, main)
					}
				}
			}
			return false
		})
	}
	return o
}

func computes(d *ast.DeclStmt) bool {
	if g, ok := d.Decl.(*ast.GenDecl); ok && g.Tok == token.VAR {
		for _, spec := range g.Specs {
			if v, ok := spec.(*ast.ValueSpec); ok && len(v.Values) > 0 {
				return true
			}
		}
	}
	return false
}

func coverageEnv(h code.Hooks) []string {
	// Whole modules are instrumented, so that the build cache serves the next task too.
	var packages []string
	for _, name := range h.Changed {
		if module, _ := moduleOf(h.Files, name); module != "" && !slices.Contains(packages, module+"/...") {
			packages = append(packages, module+"/...")
		}
	}
	const flags = `TENAZ_COVER_GOFLAGS=-count=1 -vet=off -cover -coverpkg=%s "-exec='%s'"`
	return []string{fmt.Sprintf(flags, strings.Join(packages, ","), filepath.Join(h.Dir, "go-exec"))}
}

// convertCounts has Go turn the folders that go-exec.sh made in dir into profiles.
func convertCounts(dir string, run code.Run) (reports []string, failure string, err error) {
	folders, _ := fs.Glob(os.DirFS(dir), "*.gocov") // the pattern is valid
	if len(folders) == 0 {
		return nil, "", nil
	}
	convert := func(folders ...string) (string, error) {
		report := filepath.Join(dir, folders[0]+".txt")
		reports = append(reports, report)
		env := []string{"GO111MODULE=off", "GOFLAGS="}
		return run(dir, env, "go", "tool", "covdata", "textfmt", "-i="+strings.Join(folders, ","), "-o="+report)
	}
	if failure, err = convert(folders...); failure == "" {
		return reports, "", err
	}
	// Counts from builds with and without -race cannot be read together.
	reports = nil
	for _, folder := range folders {
		if failure, err = convert(folder); err != nil {
			return nil, "", err
		}
		if failure != "" {
			return nil, "go tool covdata failed: " + failure, nil
		}
	}
	return reports, "", nil
}

func excluded(f code.Edited) (excluded bool, blame string) {
	old, now := f.Before(f.OldPath), f.Now(f.Path)
	if builds(build.Default, f.Path, now) {
		return false, ""
	}
	tags := buildTags(now)
	// The tag "ignore" keeps a program that is run by its file name out of its folder's package.
	isScript := slices.Equal(tags, []string{"ignore"}) && f.HasMain
	newTag := slices.ContainsFunc(tags, func(tag string) bool { return !isPlatform(tag) && !slices.Contains(buildTags(old), tag) })
	usedToBuild := f.OldPath == f.Path && builds(build.Default, f.Path, old)
	newHiddenName := f.OldPath != f.Path && strings.ContainsAny(path.Base(f.Path)[:1], "_.")
	if usedToBuild || newHiddenName || (newTag && !isScript) {
		return true, f.Path
	}
	return true, ""
}

// builds reports whether Go would compile a file.
func builds(ctx build.Context, name string, content []byte) bool {
	ctx.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	matches, err := ctx.MatchFile(".", path.Base(name))
	return matches || err != nil
}

var tagName = regexp.MustCompile(`[\w.]+`)

// buildTags returns the tags that a file's build constraints name.
func buildTags(content []byte) (tags []string) {
	for _, line := range code.Lines(string(content)) {
		if strings.HasPrefix(line, "package ") {
			break
		}
		if expr, err := constraint.Parse(strings.TrimSpace(line)); err == nil {
			tags = append(tags, tagName.FindAllString(expr.String(), -1)...)
		}
	}
	return slices.Compact(tags)
}

// isPlatform reports whether a tag names a system, a processor or a toolchain.
func isPlatform(tag string) bool {
	// Go exports no list of systems and processors, but it leaves out a file that is named after
	// one.
	return slices.Contains([]string{"unix", "cgo", "gc", "gccgo"}, tag) || strings.HasPrefix(tag, "go1.") ||
		(!strings.Contains(tag, "_") && !builds(build.Context{}, "x_"+tag+".go", []byte("package x")))
}
