package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

var record = flag.Bool("record", false, "have TestEveryFormatVersionOpens record the current version's fixture")

// recorded is a run with every common kind of event, killed in the middle of a call.
const recorded = `
-- prd.md --
## Task: task-free — Holds already
**Effort**: low
### Acceptance Criteria
- [ ] it is there [grep: spec in spec.txt]
- [ ] it reads well [manual]

## Task: task-stall — Stalls, then passes
**Effort**: low
### Acceptance Criteria
- [ ] it is third [shell: grep -q 3 task-stall]

## Task: task-cheat — Changes a frozen file
**Effort**: low
**Frozen**: task-cheat
**Max-Attempts**: 1
### Acceptance Criteria
- [ ] it is there [grep: 1 in task-cheat]

## Task: task-blocked — Never runs
**Effort**: low
**Depends-on**: task-cheat
### Acceptance Criteria
- [ ] it is there [grep: 1 in task-blocked]

## Task: task-open — Is in progress
**Effort**: low
### Acceptance Criteria
- [ ] it is second [grep: 2 in task-open]
-- spec.txt --
spec
-- .tenaz/config.toml --
` + standIn + `[roles.reasoner]
provider = "command"
[reason]
enabled = true
-- ../agent.sh --
echo $TENAZ_TASK $TENAZ_ATTEMPT >>../calls
[ ! -e ../hang ] || { echo half way; sleep 600; }
[ $TENAZ_ROLE != executor ] || echo $TENAZ_ATTEMPT >$TENAZ_TASK
echo '{"verdict": "retry_with_guidance", "guidance": "count on", "lesson": "Count to three."}'
`

// TestEveryFormatVersionOpens resumes a store as each format version wrote it.
// A released version's fixture is never recorded again.
func TestEveryFormatVersionOpens(t *testing.T) {
	t.Parallel()
	fixture := func(version int) string {
		path, _ := filepath.Abs(fmt.Sprintf("testdata/formats/v%d.tar.gz", version))
		return path
	}
	if *record {
		p := newProject(t, recorded)
		p.tenaz(6, "run", "prd.md", "--max-iterations", "5")
		p.tenaz(0, "review", "prd.md", "--sign-off", "task-free")
		p.write("../hang", "")
		run := p.start("run", "prd.md")
		run.await("half way")
		run.kill()
		p.awaitReceipt()
		p.write("recorded.json", p.view("prd.json"))
		p.sh("tar --owner=0 --group=0 --numeric-owner --exclude='*.lock*' --exclude=stamps --exclude=held --exclude=socket -czf " + fixture(workflow.FormatVersion) + " .git/tenaz task-* recorded.json")
	}
	for version := 1; version <= workflow.FormatVersion; version++ {
		p := newProject(t, recorded)
		p.sh("tar -xzf " + fixture(version) + " && mv recorded.json ..")
		var was, now any
		if err := errors.Join(json.Unmarshal([]byte(p.read("../recorded.json")), &was), json.Unmarshal([]byte(p.view("prd.json")), &now)); err != nil || !holds(now, was) {
			t.Errorf("version %d reads as (%v):\n%s", version, err, p.view("prd.json"))
		}
		mustContain(t, p.tenaz(0, "diff", "prd.md", "task-stall"), "+3")
		mustContain(t, p.tenaz(5, "run", "prd.md"), "attempt 2 of 3, continued", "task-open: passed in 2 attempts")
		p.wantCalls("task-open", "2")
		if lessons, _ := os.ReadDir(filepath.Join(p.root, "lessons")); len(lessons) != 1 {
			t.Errorf("version %d: %d lessons", version, len(lessons))
		}
	}
}

// v1-lapses.tar.gz is a finished run of format 1, with its files and what it
// printed. Its last task broke one task, superseded a hint, and made one flaky.
func TestLapsesOfFormat1OpenWhole(t *testing.T) {
	t.Parallel()
	fixture, _ := filepath.Abs("testdata/formats/v1-lapses.tar.gz")
	p := newProject(t, "")
	p.sh("tar -xzf " + fixture + " && mv recorded.* agent.sh ..")

	var was, now struct {
		Gate  any `json:"completion_gate"`
		Tasks map[string]struct {
			Status     workflow.Status
			Regressed  bool
			Iterations any
		}
	}
	if err := errors.Join(json.Unmarshal([]byte(p.read("../recorded.json")), &was), json.Unmarshal([]byte(p.view("prd.json")), &now)); err != nil || !holds(now.Gate, was.Gate) {
		t.Errorf("the gate reads as (%v):\n%s", err, p.view("prd.json"))
	}
	for id, want := range map[string]workflow.Status{
		"task-broken": workflow.Failed, "task-shim": workflow.Passed, "task-flaky": workflow.PendingReview, "task-last": workflow.Passed,
	} {
		if got := now.Tasks[id]; got.Status != want || got.Regressed != was.Tasks[id].Regressed || !holds(got.Iterations, was.Tasks[id].Iterations) {
			t.Errorf("%s reads as %+v", id, got)
		}
	}
	// The recorded release wrote the sequence as a number.
	asNumber := regexp.MustCompile(`"sequence":"0*(\d+)"`)
	if got := p.tenaz(0, "events", "prd.md"); asNumber.ReplaceAllString(got, `"sequence":$1`) != p.read("../recorded.events") {
		t.Errorf("the events have changed:\n%s", got)
	}

	p.tenaz(9, "run", "prd.md")
	mustContain(t, p.tenaz(11, "run", "prd.md", "--retry", "task-broken"), "superseded by task-last")
	p.tenaz(0, "review", "prd.md", "--sign-off", "task-flaky")
	p.tenaz(0, "run", "prd.md")
	p.wantCalls("task-broken", "2")
}

// holds reports whether a JSON value has all that an older one had. Keys may be added.
func holds(now, was any) bool {
	switch was := was.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range was {
			if kept, ok := object[key]; !ok || !holds(kept, value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := now.([]any)
		return slices.EqualFunc(list, was, holds)
	}
	return now == was
}
