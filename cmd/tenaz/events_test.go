package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
)

func TestEvents(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"killed, embedded":  func(t *testing.T) { aKilledSubscriberMissesNothing(t, newFleet) },
		"killed, on a hub":  func(t *testing.T) { aKilledSubscriberMissesNothing(t, onLoopback) },
		"stalled, embedded": func(t *testing.T) { aStalledSubscriberHoldsNothingUp(t, newFleet) },
		"stalled, on a hub": func(t *testing.T) { aStalledSubscriberHoldsNothingUp(t, onLoopback) },
		"wiped":             aWipedHubGetsTheEventsAgain,
		"live review":       aReviewReachesALiveRun,
		"schemas":           realOutputFitsTheSchemas,
	})
}

func chain(n int) (prd string, ids []string) {
	for i := range n {
		prd, ids = prd+taskText(fmt.Sprint(i), fmt.Sprintf("[file-exists: task-%d]", i)), append(ids, fmt.Sprint("task-", i))
	}
	return prd, ids
}

func (f *fleet) runHere() *process {
	return f.start(slices.Concat([]string{"run", "prd.md"}, f.as("run"))...)
}

func (f *fleet) subscriber(flags ...string) *process {
	return f.start(slices.Concat([]string{"events", "prd.md"}, f.as("subscriber"), flags)...)
}

func aKilledSubscriberMissesNothing(t *testing.T, fleetOf func(*project) *fleet) {
	prd, ids := chain(10)
	f := fleetOf(forWorkers(t, prd, "", "", "gate; "+sign))
	run := f.runHere()
	var seen string
	for _, id := range ids {
		subscriber := f.subscriber("--follow", "--durable", "mine")
		call := f.next(id)
		// It is killed amid the burst of events that ends the task.
		call.release()
		subscriber.await(`"type":"tenaz.agent_completed","subject":"` + id + `"`)
		subscriber.kill()
		seen += subscriber.output()
	}
	run.exits(0)
	seen += f.subscriber("--follow", "--durable", "mine").exits(0)

	all := slices.Collect(strings.Lines(f.tenaz(0, "events", "prd.md")))
	if got := slices.Compact(slices.Collect(strings.Lines(seen))); !slices.Equal(got, all) {
		t.Errorf("it saw:\n%s\nof:\n%s", strings.Join(got, ""), strings.Join(all, ""))
	}
	for i, line := range all {
		mustContain(t, line, fmt.Sprintf(`"sequence":"%010d",`, i+1))
	}
	if rest := f.subscriber("--since", fmt.Sprint(len(all)-1)).exits(0); rest != all[len(all)-1] {
		t.Errorf("the last event is %s", rest)
	}
}

func aStalledSubscriberHoldsNothingUp(t *testing.T, fleetOf func(*project) *fleet) {
	prd, _ := chain(3)
	f := fleetOf(forWorkers(t, prd, "", "", `test $TENAZ_TASK != task-0 || gate; `+sign))
	subscriber := f.subscriber("--follow", "--durable", "slow")
	run := f.runHere()
	call := f.next("task-0")
	subscriber.await("agent_invoked")
	subscriber.signal(syscall.SIGSTOP)
	call.release()
	run.exits(0)
	subscriber.signal(syscall.SIGCONT)
	if got, want := subscriber.exits(0), f.tenaz(0, "events", "prd.md"); got != want {
		t.Errorf("it saw:\n%s\nof:\n%s", got, want)
	}
}

func aWipedHubGetsTheEventsAgain(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a] [manual]"), "", "", "gate; "+sign))
	subscriber, run := f.subscriber("--follow"), f.runHere()
	call := f.next("task-a")
	subscriber.await("agent_invoked")
	f.hub.kill()
	if err := os.RemoveAll(filepath.Join(f.creds, "jetstream")); err != nil {
		t.Fatal(err)
	}
	f.serveAt(strings.TrimPrefix(f.url, "nats://"))
	call.release()
	run.exits(0)
	if got, want := subscriber.exits(0), f.tenaz(0, "events", "prd.md"); got != want {
		t.Errorf("it saw:\n%s\nof:\n%s", got, want)
	}

	f.tenaz(0, "review", "prd.md", "--sign-off", "task-a")
	anywhere := f.command("tenaz", append([]string{"events"}, f.as("subscriber")...)...)
	anywhere.Dir = f.outside
	if got, want := f.spawn(anywhere).exits(0), f.tenaz(0, "events", "prd.md"); got != want || !strings.Contains(got, "task_signed_off") {
		t.Errorf("the hub has:\n%s\nof:\n%s", got, want)
	}
}

func aReviewReachesALiveRun(t *testing.T) {
	prd := taskText("a", "[manual]") + taskText("b", "[manual]") + taskText("c", "[file-exists: task-c]") + taskText("d", "[file-exists: task-c]", "**Depends-on**: task-b, task-c")
	f := newFleet(forWorkers(t, prd, "", "", "gate; "+sign))
	run := f.runHere()
	call := f.next("task-c")
	f.tenaz(0, "review", "prd.md", "--sign-off", "task-a")
	f.tenaz(0, "review", "prd.md", "--reject", "task-b", "--note", "No")
	mustContain(t, f.tenaz(2, "review", "prd.md", "--sign-off", "task-c"), "in-progress")
	call.release()
	mustContain(t, run.exits(5), "task-a: signed off by", "task-d: blocked by task-b", "give task-b back to the agent")

	run = f.runHere()
	f.next("task-b").release()
	run.exits(11) // the rejection is not signed off
	if tasks := f.tasks(); tasks["task-a"].Status != workflow.Passed || tasks["task-b"].Status != workflow.PendingReview || tasks["task-d"].Status != workflow.Passed {
		t.Errorf("the tasks are %+v", tasks)
	}
}

// fits validates JSON against one of docs/schemas.
func fits(tb testing.TB, name, text string) error {
	tb.Helper()
	var (
		schema jsonschema.Schema
		value  any
	)
	source, _ := os.ReadFile("../../docs/schemas/" + name + ".schema.json")
	if err := json.Unmarshal(source, &schema); err != nil {
		tb.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil || json.Unmarshal([]byte(text), &value) != nil {
		tb.Fatal(err, text)
	}
	return resolved.Validate(value)
}

func realOutputFitsTheSchemas(t *testing.T) {
	prd := taskText("a", "[file-exists: task-a] [symbol: function Post in ledger.go] [manual]", "**Category**: books") +
		taskText("b", "[shell: false]", "**Frozen**: task-b") + taskText("c", "[file-exists: task-c]", "**Depends-on**: task-b")
	p := inWorkspaces(t, prd, ledgerFiles, "[reason]\nenabled = true\n[roles.reasoner]\nprovider = 'command'\n[defaults]\non_failure = 'shelve'\n",
		`if [ $TENAZ_ROLE = executor ]; then echo 'package m' >$TENAZ_TASK.go; touch $TENAZ_TASK
		else echo '{"verdict": "retry_with_guidance", "confidence": "low", "hypothesis": "h", "guidance": "g"}'; fi`)
	types := map[string]bool{}
	validate := func() {
		t.Helper()
		for name, text := range map[string]string{"prd": p.view("prd.json"), "report": p.tenaz(0, "report", "prd.md")} {
			if err := fits(t, name, text); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	p.tenaz(5, "run", "prd.md")
	p.tenaz(0, "review", "prd.md", "--sign-off", "task-a")
	validate()
	p.tenaz(0, "review", "prd.md", "--reject", "task-a", "--note", "No")
	validate()
	p.write("prd.md", taskText("a", "[file-exists: task-a]"))
	p.tenaz(11, "run", "prd.md", "--amend")
	validate()

	var last string
	for last = range strings.Lines(p.tenaz(0, "events", "prd.md")) {
		var e report.CloudEvent
		if err := fits(t, "event", last); err != nil || json.Unmarshal([]byte(last), &e) != nil {
			t.Errorf("%s: %v", last, err)
		}
		types[e.Type] = true
	}
	if len(types) < 16 {
		t.Errorf("only these were tried: %v", types)
	}
	if fits(t, "event", strings.Replace(last, "tasks_passed", "passed", 1)) == nil || fits(t, "report", "{}") == nil {
		t.Error("the schemas let anything through")
	}
}
