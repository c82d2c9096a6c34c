package check

import (
	"os/exec"
	"testing"

	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestAStructuralHintRestsOnNoIgnoredFileThatItDoesNotName(t *testing.T) {
	const calls = "callers: method T::M in lib/m.go within function main in main.go"
	c := newChecker(t, files{
		"go.mod":     "module m\n",
		"main.go":    "package main\nimport \"m/lib\"\nfunc main() { lib.New().M() }\n",
		"lib/m.go":   "package lib\ntype T struct{}\nfunc (T) M() {}\n",
		"lib/new.go": "package lib\nfunc New() T { return T{} }\n",
	})
	c.Index = t.TempDir()
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = c.Dir, git.Env()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	git("init", "-q")
	expect(t, c, calls, passes)

	lay(t, c.Dir, files{".gitignore": "new.go\n"})
	expect(t, c, calls, plan.BindingUnresolved, "lib/new.go, which git ignores")
	expect(t, c, "callers: function New in lib/new.go within function main in main.go", passes)
	expect(t, c, "symbol: function New in lib/new.go", passes)

	// Generated code is named one file at a time, and is meant as a whole.
	lay(t, c.Dir, files{".gitignore": "lib/\n"})
	expect(t, c, calls, passes)

	// What is read in passing, and what only says how to build, may be ignored.
	lay(t, c.Dir, files{".gitignore": "other.go\ngo.mod\n", "lib/other.go": "package lib\n"})
	expect(t, c, calls, passes)

	lay(t, c.Dir, files{".gitignore": "new.go\n"})
	git("add", "-f", "lib/new.go")
	expect(t, c, calls, passes)
}
