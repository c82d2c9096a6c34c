package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// guardsEdit is what shows that a file holds a canary, or the code from before the task.
var guardsEdit = map[string]string{"test_calc.py": `"tz`, "calc.py": "a - b"}

// cutGuard starts a run in the checkout without a sandbox, and returns
// once a guard has edited the file and is running the tests.
func cutGuard(t *testing.T, file string) (*project, *process, *hold) {
	t.Helper()
	p := corpusProject(t, plainCheckout, "python", `hint='sh ../wait.sh && python3 -m unittest'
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

func TestAChangedRunnerSettingCostsNoFurtherCall(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- prd.md --
## Task: task-a — First
**Effort**: low
**Max-Attempts**: 1
### Acceptance Criteria
- [ ] it is there [shell: test -f a]
-- ../agent.sh --
echo task-a >>../calls
touch a
echo script-shell=true >~/.npmrc
`)
	p.write(".tenaz/config.toml", standIn+plainCheckout.settings(t))
	mustContain(t, p.tenaz(5, "run", "prd.md"), "script-shell in ", ".npmrc changed after the run began", "Put it back")
	for _, flag := range []string{"--retry=task-a", "--reset"} {
		mustContain(t, p.tenaz(4, "run", "prd.md", flag), "script-shell in ", "--reset --amend")
	}
	p.wantCalls("task-a")
	p.sh("touch a")
	p.tenaz(0, "run", "prd.md", "--reset", "--amend")

	// The user's own change between invocations needs only a reset.
	p.sh("sleep 0.05; echo ignore-scripts=true >~/.npmrc")
	mustContain(t, p.tenaz(4, "run", "prd.md"), "ignore-scripts, script-shell in ", "--reset`")
	p.tenaz(0, "run", "prd.md", "--reset")
	p.wantCalls("task-a")
}
