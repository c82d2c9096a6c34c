package golang

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var testName = regexp.MustCompile(`^(Test|Fuzz|Example)($|[^a-z])`)

func findFunctions(s *code.Source) {
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", s.Text, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	offset := func(p token.Pos) int { return set.PositionFor(p, false).Offset }
	index := func(p token.Pos) int {
		i, _ := slices.BinarySearchFunc(s.Tokens, offset(p), func(t code.Token, at int) int { return t.Offset - at })
		return i
	}
	var marks []string
	for line := range strings.Lines(s.Text[:offset(file.Package)]) {
		if line = strings.TrimSpace(line); constraint.IsGoBuild(line) || constraint.IsPlusBuild(line) {
			marks = append(marks, line)
		}
	}
	for _, decl := range file.Decls {
		d, ok := decl.(*ast.FuncDecl)
		if !ok || d.Body == nil {
			continue
		}
		f := &code.Function{
			Source: s, Name: d.Name.Name, Head: index(d.Pos()), First: index(d.Body.Lbrace) + 1, End: index(d.Body.Rbrace),
			Line: set.PositionFor(d.Pos(), false).Line, Marks: marks,
		}
		f.IsTest = strings.HasSuffix(s.Path, "_test.go") && d.Recv == nil && f.Name != "TestMain" && testName.MatchString(f.Name)
		f.Stop = f.End + 1
		f.ChecksOutput = f.IsTest && strings.HasPrefix(f.Name, "Example")
		if params := d.Type.Params.List; len(params) == 1 && len(params[0].Names) == 1 && params[0].Names[0].Name != "_" {
			f.Handle = params[0].Names[0].Name
		}
		s.Functions = append(s.Functions, f)
	}
}

// prints reports whether a test is an example that uses fmt. One more line of output fails it.
func prints(test *code.Function) bool {
	return test.ChecksOutput && slices.Contains(test.Body(), "fmt")
}

func canary(test *code.Function, c code.Canary) []code.Splice {
	if prints(test) {
		return []code.Splice{test.Prepend("fmt.Println(" + c.Message() + ")")}
	}
	failure := c.Failure(test, c.Message(), test.Handle+".Error(MESSAGE)", []code.Assertion{
		{Pattern: code.Call(`(?:assert|require) \. Equal \( \w+ ,`), Template: `CALL MESSAGE, "")`},
	})
	// A cleanup function waits for parallel subtests.
	const cleanup = "%[1]s.Cleanup(func() { if !%[1]s.Failed() && !%[1]s.Skipped() { %s } })"
	return []code.Splice{test.Prepend(fmt.Sprintf(cleanup, test.Handle, failure))}
}

// OverlayFile is the file in the guards' folder that go's -overlay flag must name.
const OverlayFile = "overlay.json"

func writeOverlay(dir string, files map[string][]byte) error {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for original, content := range files {
		name := filepath.Join(dir, fmt.Sprintf("overlay%d.go", len(overlay.Replace)))
		overlay.Replace[original] = name
		if err := os.WriteFile(name, content, 0o600); err != nil {
			return err
		}
	}
	content, err := json.Marshal(overlay)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, OverlayFile), content, 0o600)
}

func signs(string) []code.Sign {
	return []code.Sign{code.DetectsTests(`testing \. Testing`, `Testing \( \)`, `Lookup \( "test\.\w+"`, `"-test\.\w*"`,
		`Args \[ 0 \] (?:\) )?, "[._]?test(?:\.exe)?"`, `(?:HasSuffix|Contains) \( \S+ , "(?:\.test|testing\.\w*)"`)}
}
