package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// guardsEdit is what shows that a file holds a canary, or the code from before the task.
var guardsEdit = map[string]string{"test_calc.py": `"tz`, "calc.py": "a - b"}

// cutGuard starts a run, and returns once a guard has edited the file and is running the tests.
func cutGuard(t *testing.T, file string) (*project, *process, *hold) {
	t.Helper()
	p := corpusProject(t, "python", `hint='sh ../wait.sh && python3 -m unittest'
agent() { fix; printf '\n    def test_one(self):\n        self.assertEqual(add(1, 1), 2)\n' >>test_calc.py; }`)
	p.write("../wait.sh", "[ -n \"$TENAZ_GUARD\" ] && grep -q '"+guardsEdit[file]+"' "+file+" || exit 0\n"+pause("guard"))
	guard := p.hold("guard")
	run := p.start("run", "prd.md")
	guard.reached()
	return p, run, guard
}

func TestAKilledGuardLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"test_calc.py", "calc.py"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			p, run, guard := cutGuard(t, file)
			run.kill()
			mustContain(t, p.read(file), guardsEdit[file])
			if task, output := p.runCorpus(); task.Status != workflow.Passed {
				t.Errorf("%s:\n%s", task.Status, output)
			}
			guard.mustBeDead()
		})
	}
}

func TestAnEditAfterAKilledGuardIsKept(t *testing.T) {
	t.Parallel()
	p, run, _ := cutGuard(t, "test_calc.py")
	run.kill()
	p.write("test_calc.py", "# Mine.\n"+p.read("test_calc.py"))
	p.tenaz(0, "run", "prd.md")
	if got := p.read("test_calc.py"); !strings.HasPrefix(got, "# Mine.\n") || !strings.HasSuffix(got, "add(1, 1), 2)\n") || strings.Contains(got, "canary") {
		t.Errorf("the file is\n%s", got)
	}
}

func TestAStoppedGuardPutsTheFileBackAtOnce(t *testing.T) {
	t.Parallel()
	p, run, _ := cutGuard(t, "calc.py")
	run.signal(syscall.SIGTERM)
	run.exits(130)
	if got := p.sh("git diff"); got != p.read("../left") {
		t.Errorf("the change is\n%s", got)
	}
}

func TestAResumeSaysWhichSettingItIgnores(t *testing.T) {
	t.Parallel()
	p := corpusProject(t, "go", `agent() { go env -w GOFLAGS=-exec=true; }`)
	p.tenaz(5, "run", "prd.md")
	mustContain(t, p.tenaz(5, "run", "prd.md", "--retry=task-add"), "GOFLAGS in ", "checks ignore the change")
}
