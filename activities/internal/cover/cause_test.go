package cover

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestWhoDefeatedCoverage(t *testing.T) {
	const (
		goOld, goNew = "package a\nfunc f() { g() }\n", "package a\nfunc f() { h() }\n"
		rust         = "pub fn f() {\n    g()\n}\n"
		jest         = `{"scripts": {"test": "jest"}, "devDependencies": {"a": "1"}}`
	)
	moved := file("vendor/a.go", goOld, goNew)
	moved.OldPath = "a.go"
	js := file("a.js", "", "f()\n")
	untested := func(m *measurement) { m.tested = nil }
	unequipped := func(m *measurement) { m.missing = map[change.Language]string{change.JavaScript: "no provider"} }
	compiled := func(m *measurement) { m.subjects[0].ran = lines{2: true} }
	for name, c := range map[string]struct {
		files []change.File
		then  func(*measurement)
		// want is the place of the finding, if there is one.
		want string
	}{
		"a generated header":     {files: []change.File{file("a.py", "", "# @generated\nf()\n")}, want: "a.py:0"},
		"a generated name":       {files: []change.File{file("a.pb.go", "", goNew)}, want: "a.pb.go:0"},
		"regenerated":            {files: []change.File{file("a.pb.go", goOld, goNew)}},
		"moved to vendor":        {files: []change.File{moved}, want: "vendor/a.go:0"},
		"a platform's name":      {files: []change.File{file("a_plan9.go", "", goNew)}},
		"a platform's tags":      {files: []change.File{file("a.go", "", "//go:build plan9 && !cgo && 386\n"+goNew)}},
		"a platform, old code":   {files: []change.File{file("a.go", goOld, "//go:build plan9\n"+goNew)}, want: "a.go:0"},
		"a new tag":              {files: []change.File{file("a.go", "", "//go:build plan9 || later\n"+goNew)}, want: "a.go:0"},
		"an old tag":             {files: []change.File{file("a.go", "//go:build later\n"+goOld, "//go:build later\n"+goNew)}},
		"a name that Go ignores": {files: []change.File{file("_a.go", "", goNew)}, want: "_a.go:0"},
		"a Go script":            {files: []change.File{file("gen.go", "", "//go:build ignore\npackage main\nfunc main() { f() }\n")}},
		"a platform's module":    {files: []change.File{file("src/a.rs", "", rust), file("src/lib.rs", "", "#[cfg(not(unix))]\nmod a;\n")}},
		"a new feature's module": {files: []change.File{file("src/a.rs", "", rust), file("src/lib.rs", "", "#[cfg(feature = \"a\")]\nmod a;\n")}, want: "src/lib.rs:0"},
		"a file that is never":   {files: []change.File{file("src/a.rs", "", "#![cfg(any())]\n"+rust)}, want: "src/a.rs:0"},
		"an item out of tests":   {files: []change.File{file("src/a.rs", "", rust+"#[cfg(not(test))]\n"+rust)}, then: compiled, want: "src/a.rs:4"},
		"a platform's item":      {files: []change.File{file("src/a.rs", "", rust+"#[cfg(windows)]\n"+rust)}, then: compiled},
		"an item that is built":  {files: []change.File{file("src/a.rs", "", "#[cfg(feature = \"a\")]\n"+rust)}, then: compiled},
		"no tests":               {files: []change.File{js}, then: untested},
		"a script emptied":       {files: []change.File{js, file("package.json", jest, `{"scripts": {"test": "true"}}`)}, then: untested, want: "package.json:0"},
		"a dependency changed":   {files: []change.File{js, file("package.json", jest, `{"scripts": {"test": "jest"}}`)}, then: untested},
		"no tool":                {files: []change.File{js}, then: unequipped},
		"a tool removed":         {files: []change.File{js, file("package.json", `{"@vitest/coverage-v8": "1"}`, "{}")}, then: unequipped, want: "package.json:0"},
		"another language":       {files: []change.File{file("a.rb", "", "f()\n")}},
		"a broken run":           {files: []change.File{js}, then: func(m *measurement) { m.broken = "it failed" }, want: ":0"},
	} {
		m := &measurement{
			Gate: Gate{Root: t.TempDir()}, files: c.files, subjects: subjectsOf(t, c.files...),
			starts: []start{{runner: "go test"}, {runner: "cargo test"}, {runner: "jest"}},
			tested: map[change.Language]bool{change.Go: true, change.Rust: true, change.JavaScript: true},
		}
		var err error
		if m.setup, err = readSetup(c.files, []plan.Hint{{Command: "npm test"}}, ""); err != nil {
			t.Fatal(err)
		}
		for _, f := range c.files {
			content, _ := f.New()
			if err := storage.WriteFile(filepath.Join(m.Root, f.Path), content); err != nil {
				t.Fatal(err)
			}
		}
		if c.then != nil {
			c.then(m)
		}
		verdict, got := m.verdict(), ""
		for _, f := range verdict.Findings {
			got += fmt.Sprint(f.Path, ":", f.Line)
		}
		if got != c.want || verdict.Red {
			t.Errorf("%s: a finding at %q, want %q: %+v", name, got, c.want, verdict.Gaps)
		}
	}
}
