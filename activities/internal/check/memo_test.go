package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/step"
)

// logged is a Go module whose test logs each run outside the tree, and then does
// what a file named "script" says. Its tree is the content of a file named "tree".
func logged(t *testing.T, script string) (c Checker, runs func() int) {
	log := filepath.Join(t.TempDir(), "log")
	c = newChecker(t, files{
		"go.mod": "module m\n", "tree": "0", "script": "echo run >>'" + log + "'; " + script,
		"a_test.go": `package m
import ("os/exec"; "testing")
func TestA(t *testing.T) { if exec.Command("sh", "script").Run() != nil { t.Fail() } }`,
	})
	c.Memo = NewMemo(func() (step.Tree, error) {
		tree, err := os.ReadFile(filepath.Join(c.Dir, "tree"))
		return step.Tree(tree), err
	})
	return c, func() int {
		text, _ := os.ReadFile(log)
		return strings.Count(string(text), "run")
	}
}

const suite = "[shell: go test -count=1 .]"

func TestMemoReusesOnlyARunnersVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, tc := range map[string]struct {
		script string
		tasks  [][]string
		runs   int
	}{
		"shared":                 {"true", [][]string{{suite}, {"[file-exists: tree]", suite}, {suite, "[shell: true]"}}, 1},
		"after the same set-up":  {"true", [][]string{{"[shell: touch a]", suite}, {"[shell: touch a]", suite}}, 1},
		"after other set-up":     {"true", [][]string{{"[shell: touch a]", suite}, {"[shell: touch b]", suite}, {suite}}, 3},
		"on another tree":        {"true", [][]string{{suite, "[shell: echo 1 >tree]"}, {suite}}, 2},
		"one that writes":        {"echo 1 >tree", [][]string{{suite, "[shell: printf 0 >tree]"}, {suite}}, 2},
		"a script":               {"true", [][]string{{"[shell: sh script]"}, {"[shell: sh script]"}}, 2},
		"a runner and a command": {"true", [][]string{{"[shell: touch a && go test -count=1 .]"}, {"[shell: touch a && go test -count=1 .]"}}, 2},
		"red, until it is sure":  {"false", [][]string{{suite}, {suite}, {suite}, {suite}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, runs := logged(t, tc.script)
			for _, hints := range tc.tasks {
				for i, check := range checkAll(t, c, criteria(t, hints...)) {
					if check.Criterion != i || check.Passed != (tc.script != "false") {
						t.Errorf("verdict %d is %+v", i, check)
					}
				}
			}
			if runs() != tc.runs {
				t.Errorf("%d runs, want %d", runs(), tc.runs)
			}
		})
	}
}

func TestMemoReusesAScriptOnlyIfItRanARunner(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	need.Program(t, "make")
	for target, want := range map[string]int{"test": 1, "check": 2} {
		c, runs := logged(t, "true")
		lay(t, c.Dir, files{"Makefile": "test:\n\tgo test -count=1 .\ncheck:\n\tsh script\n"})
		for range 2 {
			checkAll(t, c, criteria(t, "[shell: make "+target+"]"))
		}
		if runs() != want {
			t.Errorf("make %s ran %d times, want %d", target, runs(), want)
		}
	}
}

func TestASecondCheckRunsAGreenRunnerAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	c, runs := logged(t, "true")
	for _, c.Second = range []bool{false, true} {
		checkAll(t, c, criteria(t, suite))
	}
	if runs() != 2 {
		t.Errorf("%d runs", runs())
	}
}
