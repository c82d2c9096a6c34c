package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow"
)

// threeSteps is a Voyage plan whose second check a test can hold.
var threeSteps = strings.ReplaceAll(`
-- prd.md --
### Step 1: One
Verify: ´bash tests/has.sh task-step-1´
### Step 2: Two
Verify: ´bash tests/held.sh´
Regression: ´bash tests/has.sh task-step-1´
### Step 3: Three
Verify: ´bash tests/has.sh task-step-3´
## Verification
- ´bash tests/has.sh task-step-2´
-- tests/has.sh --
test -f "$1"
-- tests/held.sh --
test -f task-step-2 || exit 1
`+pause("check")+`
-- ../agent.sh --
echo $TENAZ_TASK >>../calls
touch $TENAZ_TASK
`, "´", "`")

func TestAVoyagePlanResumesAfterAKill(t *testing.T) {
	t.Parallel()
	need.Program(t, "bash")
	p := newProject(t, threeSteps)
	check := p.hold("check")
	run := p.start("run", "prd.md")
	check.reached()
	run.kill()

	mustContain(t, p.tenaz(0, "run", "prd.md"), "resuming, 1 of 3 tasks passed", "completion gate")
	check.mustBeDead()
	p.wantCalls("task-step-1", "task-step-2", "task-step-3")
	for id, task := range p.tasks() {
		if task.Status != workflow.Passed || task.Attempts != 1 {
			t.Errorf("%s is %s after %d attempts", id, task.Status, task.Attempts)
		}
	}
}

func TestCtrlCInCheckLeavesNoChild(t *testing.T) {
	t.Parallel()
	need.Program(t, "bash")
	p := newProject(t, threeSteps)
	p.write("task-step-2", "")
	held := p.hold("check")
	check := p.start("check", "prd.md")
	held.reached()
	check.signal(syscall.SIGINT)
	check.exits(130)
	held.mustBeDead()
}
