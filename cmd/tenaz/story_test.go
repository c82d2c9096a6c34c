package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// harbour is a project whose agent drafts a PRD of five tasks, and then does each by appending to a file
// named after it. A test can hold the agent in task-quay and task-crane. In task-fair it never finishes.
var harbour = `
-- README.md --
A harbour.
-- ../draft.md --
# PRD: Harbour

## Task: task-quay — Build the quay
**Effort**: low
### Acceptance Criteria
- [ ] it stands [shell: grep -q built task-quay]

## Task: task-fair — Hold a fair
**Effort**: low
### Acceptance Criteria
- [ ] it is held [grep: built in task-fair]

## Task: task-band — Hire a band
**Effort**: low
**Depends-on**: task-fair
### Acceptance Criteria
- [ ] it plays [grep: built in task-band]

## Task: task-crane — Put up a crane
**Effort**: low
**Depends-on**: task-quay
### Acceptance Criteria
- [ ] it stands on the quay [shell: grep -q built task-quay && grep -q built task-crane]

## Task: task-light — Light the quay
**Effort**: low
**Depends-on**: task-quay
### Acceptance Criteria
- [ ] it shines [grep: built in task-light]
-- ../agent.sh --
prompt=$(cat)
if [ $TENAZ_ROLE = plan ]; then exec cat ../draft.md; fi
echo $TENAZ_TASK >>../calls
echo built >>$TENAZ_TASK
echo "$prompt" | grep -o 'granite\|bollards\|lantern' | sort -u >>$TENAZ_TASK
case $TENAZ_TASK in
task-quay) ` + pause("quay") + ` ;;
task-crane) ` + pause("crane") + ` ;;
task-fair) sleep 600 ;;
esac
`

func TestFromAGoalToABranch(t *testing.T) {
	t.Parallel()
	for _, jobs := range []string{"1", "3"} {
		t.Run("jobs="+jobs, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, harbour)
			mustContain(t, p.tenaz(0, "plan", "Open the harbour"), "task-crane: Put up a crane", "tenaz run prd.md")

			quay, crane := p.hold("quay"), p.hold("crane")
			run := p.start("run", "prd.md", "--jobs", jobs)
			quay.reached()
			p.tenaz(0, "steer", "prd.md", "task-quay", "--note", "use granite")
			p.tenaz(0, "steer", "prd.md", "task-fair", "--skip")
			drafted := p.read("prd.md")
			p.write("prd.md", strings.Replace(drafted, "built in task-light", "torch in task-light", 1))
			mustContain(t, p.tenaz(3, "run", "prd.md"), "--amend")
			mustContain(t, p.tenaz(2, "run", "prd.md", "--amend", "--max-cost", "1"), "cannot take a new --max-cost")
			p.tenaz(0, "run", "prd.md", "--amend", "--jobs", jobs)
			p.write("prd.md", drafted)
			mustContain(t, p.tenaz(0, "run", "prd.md", "--amend"), "withdrawn")
			p.write("prd.md", strings.Replace(drafted, "built in task-light", "lantern in task-light", 1))
			mustContain(t, p.tenaz(0, "run", "prd.md", "--amend"), "the live run", "task-light")
			quay.release()
			crane.reached()
			run.kill()

			mustContain(t, p.tenaz(5, "run", "prd.md", "--jobs", jobs), "tenaz export prd.md", "--retry task-fair")
			if tasks := p.tasks(); tasks["task-fair"].Status != workflow.Failed || tasks["task-band"].Status != workflow.Blocked {
				t.Errorf("the skipped task is %s, and its dependant %s", tasks["task-fair"].Status, tasks["task-band"].Status)
			}
			p.wantAGreenCommitForEachTask("first")
			mustContain(t, p.sh("git show first:task-quay first:task-light"), "granite", "lantern")

			p.tenaz(0, "review", "prd.md", "--reject", "task-quay", "--note", "add bollards")
			p.tenaz(5, "run", "prd.md", "--jobs", jobs)
			mustContain(t, p.tenaz(11, "export", "prd.md"), "open finding in task-quay")
			p.tenaz(0, "review", "prd.md", "--sign-off", "task-quay")
			p.wantAGreenCommitForEachTask("second")
			mustContain(t, p.sh("git show second~2:task-quay"), "granite", "bollards")
		})
	}
}

// wantAGreenCommitForEachTask exports the harbour to a branch, and checks each task in a fresh clone of its own commit.
func (p *project) wantAGreenCommitForEachTask(branch string) {
	p.tb.Helper()
	mustContain(p.tb, p.tenaz(0, "export", "prd.md", "--branch", branch), "3 commits")
	var tasks []string
	for line := range strings.Lines(p.sh("git log --format='%H %(trailers:key=Tenaz-Task,valueonly,separator=%x2C)' main.." + branch)) {
		commit, task, _ := strings.Cut(strings.TrimSpace(line), " ")
		tasks = append(tasks, task)
		if changed := p.sh("git diff-tree --no-commit-id --name-only " + commit); changed != task+"\n" {
			p.tb.Errorf("the commit of %s changes %q", task, changed)
		}
		clone := *p
		clone.root = filepath.Join(p.outside, branch+"-"+task)
		p.sh("git clone -q . " + clone.root + " && git -C " + clone.root + " checkout -q " + commit + " && cp prd.md " + clone.root)
		var checked struct {
			Data struct {
				Results []struct {
					Task   string `json:"task_id"`
					Passed bool
				}
			}
		}
		// The PRD as a whole is red, since the skipped task has no commit.
		out := clone.tenaz(5, "check", "prd.md", "--format", "json")
		if err := json.Unmarshal([]byte(out), &checked); err != nil {
			p.tb.Fatalf("%v:\n%s", err, out)
		}
		var verdicts []bool
		for _, r := range checked.Data.Results {
			if r.Task == task {
				verdicts = append(verdicts, r.Passed)
			}
		}
		if !slices.Equal(verdicts, []bool{true}) {
			p.tb.Errorf("%s is not green on its own commit:\n%s", task, out)
		}
	}
	if slices.Sort(tasks); !slices.Equal(tasks, []string{"task-crane", "task-light", "task-quay"}) {
		p.tb.Errorf("%s has commits for %q", branch, tasks)
	}
}

func TestRestartEndsTheCallAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks+`-- ../misdeed.sh --
unset TENAZ_TASK TENAZ_ROLE
{ tenaz steer prd.md task-b --skip; echo "exit $?"; } >../refusal 2>&1
rm ../misdeed.sh
TENAZ_TASK=task-a
`)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	mustContain(t, p.read("../refusal"), "inside a step", "exit 2")
	p.tenaz(0, "steer", "prd.md", "task-a", "--restart", "--note", "think again")
	run.exits(0)
	agent.mustBeDead()
	p.wantCalls("task-a", "task-a", "task-b")
	p.wantFirstTask(workflow.Passed, 1)
	mustContain(t, p.view("iterations/task-a.1.prompt"), "think again")
}

func TestMaxTimeCutsTheCallShort(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks+"-- ../misdeed.sh --\nsleep 600\n")
	p.tenaz(6, "run", "prd.md", "--max-time", "2s")
	p.sh("rm ../misdeed.sh")
	p.tenaz(0, "run", "prd.md")
	p.wantFirstTask(workflow.Passed, 1)
}
