package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMemoSparesACommandUntilSomethingIsWritten(t *testing.T) {
	for name, tc := range map[string]struct {
		script, between string
		runs            int
	}{
		"green":                  {"true", "ls", 1},
		"red":                    {"false", "ls", 3},
		"fills a cache":          {"date >>__pycache__/a", "ls", 1},
		"builds":                 {"echo x >>out", "ls", 3},
		"after a build":          {"true", "echo x >>out", 3},
		"after a coverage run":   {"true", "echo x >>.nyc_output/a", 3},
		"after a passing write":  {"true", "mkdir tmp; rmdir tmp", 3},
		"after a write to state": {"true", "echo x >>.tenaz/a", 1},
	} {
		t.Run(name, func(t *testing.T) {
			count := filepath.Join(t.TempDir(), "count")
			c := newChecker(t, files{"t.sh": "echo x >>'" + count + "'; " + tc.script, "b.sh": tc.between, "__pycache__/a": "", ".nyc_output/a": "", ".tenaz/a": ""})
			c.Memo = NewMemo(nil)
			const shared, between = "[shell: sh t.sh]", "[shell: sh b.sh]"
			checks := checkAll(t, c, criteria(t, shared, between, shared, between, shared))
			if last := checks[4]; last.Criterion != 4 || last.Passed != (tc.script != "false") {
				t.Errorf("the last verdict is %+v", last)
			}
			if got, err := os.ReadFile(count); err != nil || strings.Count(string(got), "x") != tc.runs {
				t.Errorf("ran %q, %v; want %d runs", got, err, tc.runs)
			}
		})
	}
}

func TestMemoDoesNotSpareAWriterWhoseWriteAnotherSawFirst(t *testing.T) {
	root, memo := t.TempDir(), NewMemo(nil)
	passed := []step.Check{{Kind: plan.Shell, Passed: true}}
	_, writerDone := memo.recall(root, "writer", false)
	_, otherDone := memo.recall(root, "other", false)
	lay(t, root, files{"out": "built"})
	otherDone(passed)
	writerDone(passed)
	if known, _ := memo.recall(root, "writer", false); known != nil {
		t.Errorf("the writer is spared: %+v", known)
	}
}

func TestMemoSparesARedCommandOnceASecondRunHasConfirmedIt(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	c := newChecker(t, files{"t.sh": "echo $1 >>'" + log + "'; test $1 = reset"})
	c.Memo = NewMemo(nil)
	task := criteria(t, "[shell: sh t.sh reset]", "[shell: sh t.sh migrate]")
	for _, c.Second = range []bool{false, true, false} {
		if checks := checkAll(t, c, task); !checks[0].Passed || checks[1].Passed {
			t.Errorf("the verdicts are %+v", checks)
		}
	}
	if got, err := os.ReadFile(log); err != nil || string(got) != "reset\nmigrate\nreset\nmigrate\n" {
		t.Errorf("ran %q, %v", got, err)
	}
}
