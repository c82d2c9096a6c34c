package cover

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/golang"
	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/activities/internal/lang/rust"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestWhoDefeatedCoverage(t *testing.T) {
	const (
		goOld, goNew = "package a\nfunc f() { g() }\n", "package a\nfunc f() { h() }\n"
		rustCode     = "pub fn f() {\n    g()\n}\n"
		jest         = `{"scripts": {"test": "jest"}, "devDependencies": {"a": "1"}}`
	)
	moved := file("vendor/a.go", goOld, goNew)
	moved.OldPath = "a.go"
	script := file("a.js", "", "f()\n")
	untested := func(m *measurement) { m.tested = nil }
	unequipped := func(m *measurement) { m.missing = map[*code.Language]string{js.Language: "no provider"} }
	compiled := func(m *measurement) { m.targets[0].ran = lines{2: true} }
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
		"a platform's module":    {files: []change.File{file("src/a.rs", "", rustCode), file("src/lib.rs", "", "#[cfg(not(unix))]\nmod a;\n")}},
		"a new feature's module": {files: []change.File{file("src/a.rs", "", rustCode), file("src/lib.rs", "", "#[cfg(feature = \"a\")]\nmod a;\n")}, want: "src/lib.rs:0"},
		"a file that is never":   {files: []change.File{file("src/a.rs", "", "#![cfg(any())]\n"+rustCode)}, want: "src/a.rs:0"},
		"an item out of tests":   {files: []change.File{file("src/a.rs", "", rustCode+"#[cfg(not(test))]\n"+rustCode)}, then: compiled, want: "src/a.rs:4"},
		"a platform's item":      {files: []change.File{file("src/a.rs", "", rustCode+"#[cfg(windows)]\n"+rustCode)}, then: compiled},
		"an item that is built":  {files: []change.File{file("src/a.rs", "", "#[cfg(feature = \"a\")]\n"+rustCode)}, then: compiled},
		"no tests":               {files: []change.File{script}, then: untested},
		"a script emptied":       {files: []change.File{script, file("package.json", jest, `{"scripts": {"test": "true"}}`)}, then: untested, want: "package.json:0"},
		"a dependency changed":   {files: []change.File{script, file("package.json", jest, `{"scripts": {"test": "jest"}}`)}, then: untested},
		"no tool":                {files: []change.File{script}, then: unequipped},
		"a tool removed":         {files: []change.File{script, file("package.json", `{"@vitest/coverage-v8": "1"}`, "{}")}, then: unequipped, want: "package.json:0"},
		"another language":       {files: []change.File{file("a.rb", "", "f()\n")}},
		"a broken run":           {files: []change.File{script}, then: func(m *measurement) { m.failure = "it failed" }, want: ":0"},
	} {
		root := t.TempDir()
		m := &measurement{
			Gate: Gate{Root: root, Dir: root}, files: c.files, targets: targetsOf(t, c.files...),
			starts: startsOf("go test", "cargo test", "jest"),
			tested: map[*code.Language]bool{golang.Language: true, rust.Language: true, js.Language: true},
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

func TestARunnerIsFoundByItsScript(t *testing.T) {
	for script, want := range map[string]*runner.Runner{"/p/bin/jest.js": runner.Named("jest"), "/p/bin/pytest.js": runner.Other} {
		s, ok := parseStart("JavaScript\x1f/p\x1f/bin/node\x1f" + script + "\x1f\x1e")
		if !ok || s.runner != want || s.language != js.Language {
			t.Errorf("%s is %v, want %v", script, s.runner, want)
		}
	}
}
