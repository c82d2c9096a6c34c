package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow"
)

func TestWorkers(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"labels":           tasksRunOnlyWhereTheirLabelsAre,
		"programs":         aWorkerNeedsTheProvidersProgram,
		"one job":          oneJobIsSharedByTwoRuns,
		"warmth":           aTaskStaysOnItsWorker,
		"drain":            aWorkerDrains,
		"output":           outputComesBack,
		"files":            everyKindOfChangeArrives,
		"conflict":         aConflictBetweenWorkersLands,
		"frozen paths":     frozenPathsHoldOnAWorker,
		"excludes":         theUsersExcludesHoldOnAWorker,
		"lessons":          lessonsTravelBothWays,
		"a local run":      aWorkerJoinsALocalRun,
		"refusals":         strangersAreRefused,
		"ignore rules":     aTaskMayChangeTheIgnoreRules,
		"listing":          workersAndWaitingStepsAreListed,
		"from environment": theHubMayBeNamedInTheEnvironment,
	})
}

// tracing is a hint that notes in ../trace where each check of the task ran.
func tracing(task string) string {
	return fmt.Sprintf("[shell: sh trace.sh %s] [file-exists: task-%[1]s]", task)
}

func (p *project) traceChecks() { p.write("trace.sh", "echo $1 $PWD >>"+p.outside+"/trace\n") }

// checkedOn returns the worker, or "run", of each check of a task that is tracing.
func (p *project) checkedOn(task string) (places []string) {
	for line := range strings.Lines(p.read("../trace")) {
		if dir, ok := strings.CutPrefix(line, task+" "); ok {
			place := "run"
			if below, ok := strings.CutPrefix(dir, p.outside+"/workers/"); ok {
				place, _, _ = strings.Cut(below, "/")
			}
			places = append(places, place)
		}
	}
	return places
}

func (f *fleet) wantDoneBy(task, worker string) {
	f.tb.Helper()
	if got := f.read(task); got != worker+"\n" {
		f.tb.Errorf("%s was done by %q, want %s", task, got, worker)
	}
}

const sign = "echo ${WORKER:-local} >$TENAZ_TASK"

func tasksRunOnlyWhereTheirLabelsAre(t *testing.T) {
	prd := taskText("a", tracing("a"), "**Runs-on**: gpu, big") + taskText("b", "[file-exists: task-b]", "**Depends-on**: task-a")
	f := onLoopback(forWorkers(t, prd, "", "", sign))
	f.traceChecks()
	f.worker("plain")
	f.worker("half", "--label", "big")
	run := f.run()
	run.await("waiting for a worker")
	run.await("gpu")
	f.wantCalls()

	fitting := f.worker("fitting", "--label", "gpu", "--label", "big")
	run.exits(0)
	f.wantDoneBy("task-a", "fitting")
	if got := f.onlyAttempt("task-a").Worker; got != fitting.id {
		t.Errorf("prd.json names %s, want %s", got, fitting.id)
	}
	// The pre-flight, the attempt's check, and the one on the final tree.
	if got := f.checkedOn("a"); !slices.Equal(got, []string{"fitting", "fitting", "fitting"}) {
		t.Errorf("it was checked on %q", got)
	}
}

func aWorkerNeedsTheProvidersProgram(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", sign))
	f.write(".tenaz/config.toml", strings.Replace(f.read(".tenaz/config.toml"), `"sh"`, `"rare-agent"`, 1))
	f.worker("bare")
	run := f.run()
	run.await("waiting for a worker")
	run.await("rare-agent")

	f.sh(`mkdir -p ../workers/equipped/bin; ln -s "$(command -v sh)" ../workers/equipped/bin/rare-agent`)
	f.worker("equipped")
	run.exits(0)
	f.wantCalls("task-a")
	f.wantDoneBy("task-a", "equipped")
}

func oneJobIsSharedByTwoRuns(t *testing.T) {
	three := func(prefix string) (prd string) {
		for i := range 3 {
			prd += taskText(fmt.Sprint(prefix, i), fmt.Sprintf("[file-exists: task-%s%d]", prefix, i))
		}
		return prd
	}
	f := onLoopback(forWorkers(t, three("a"), "", "", `echo in >>$OUT/turns; sleep 0.2; echo out >>$OUT/turns; `+sign))
	other := newFleet(forWorkers(t, three("b"), "", "", ""))
	other.url, other.creds = f.url, f.creds
	other.write(".tenaz/config.toml", f.read(".tenaz/config.toml"))
	// The oldest offer goes first, so a run's third task comes after the other's first.
	runs := []*process{f.run("--jobs", "2"), other.run("--jobs", "2")}
	for _, run := range runs {
		run.await("waiting for a worker")
	}
	f.worker("one", "--jobs", "1")
	for _, run := range runs {
		run.exits(0)
	}

	if got := f.read("../turns"); got != strings.Repeat("in\nout\n", 6) {
		t.Errorf("the agents went %q", strings.Fields(got))
	}
	calls := strings.Fields(f.read("../calls"))
	if firstThree := strings.Join(calls[:3], " "); !strings.Contains(firstThree, "task-a") || !strings.Contains(firstThree, "task-b") {
		t.Errorf("one run waited for all of the other: %q", calls)
	}
	if a, b := f.sh("echo task-*"), other.sh("echo task-*"); a != "task-a0 task-a1 task-a2\n" || b != "task-b0 task-b1 task-b2\n" {
		t.Errorf("one repository has %q, and the other %q", a, b)
	}
}

func aTaskStaysOnItsWorker(t *testing.T) {
	// The second attempt needs what the checks built, which is in no tree.
	f := onLoopback(forWorkers(t, taskText("a", "[shell: touch task-a.o] "+tracing("a"))+taskText("b", "[shell: touch task-b.o] "+tracing("b")),
		"-- .gitignore --\n*.o\n", "[verification]\nrecheck = false\n",
		"meet 2; if [ -f $TENAZ_TASK.o -a $TENAZ_ATTEMPT = 2 ]; then "+sign+"; fi"))
	f.traceChecks()
	for _, name := range []string{"one", "two", "three"} {
		f.worker(name)
	}
	f.run("--jobs", "2").exits(0)
	for _, task := range []string{"a", "b"} {
		places := f.checkedOn(task)
		if len(places) < 3 || len(slices.Compact(slices.Clone(places))) != 1 {
			t.Fatalf("task-%s was checked on %q", task, places)
		}
		f.wantDoneBy("task-"+task, places[0])
	}
	f.wantFirstTask(workflow.Passed, 2)
	for name, w := range f.workers {
		f.until(name+" has removed its workspaces", func() bool { return !w.holds("trace.sh") })
	}
}

func aWorkerDrains(t *testing.T) {
	prd := taskText("a", "[file-exists: task-a]") + taskText("b", "[file-exists: task-b]", "**Depends-on**: task-a")
	f := onLoopback(forWorkers(t, prd, "", "", "gate; "+sign))
	leaving := f.worker("leaving", "--jobs", "2")
	run := f.run()
	call := f.next("task-a")

	leaving.signal(syscall.SIGTERM)
	leaving.await("draining")
	call.release()
	leaving.exits(0)

	f.worker("staying")
	f.next("task-b").release()
	run.exits(0)
	f.wantCalls("task-a", "task-b")
	f.wantDoneBy("task-a", "leaving")
	f.wantDoneBy("task-b", "staying")
	f.wantFirstTask(workflow.Passed, 1)

	f.workers["staying"].signal(syscall.SIGTERM)
	f.workers["staying"].exits(0)
}

func outputComesBack(t *testing.T) {
	// The transcript is larger than a message may be.
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", "echo half way; gate; seq 300000; echo grumble >&2; "+sign))
	f.worker("one")
	run := f.run("--raw-agent")
	call := f.next("task-a")
	run.await("half way")
	call.release()
	run.exits(0)

	f.hub.kill()
	attempt, views := f.onlyAttempt("task-a"), strings.TrimSpace(f.tenaz(0, "state", "where", "prd.md"))
	transcript := func(path string) string {
		return f.sh("cat " + filepath.Join(views, "iterations", filepath.Base(path)))
	}
	if got, want := transcript(attempt.Stdout), f.sh("echo half way; seq 300000"); got != want {
		t.Errorf("the transcript has %d bytes, want %d", len(got), len(want))
	}
	mustContain(t, transcript(attempt.Stderr), "grumble")
}

func everyKindOfChangeArrives(t *testing.T) {
	const script = `set -e
printf '\0\1\377\r\n' >>logo.bin
mv old/name 'new näme'
rm -r gone old pointer
chmod +x run.sh
chmod -x tool.sh
ln -s run.sh link
mkdir pointer && cp logo.bin pointer/copy
`
	project := func() *project {
		p := forWorkers(t, taskText("a", "[shell: ./run.sh]"), "-- old/name --\nmoved\n-- gone --\n-- run.sh --\ntrue\n", "",
			"test -x tool.sh && test -L pointer && test -f draft || exit 1\n"+script)
		p.sh(`printf '\0\376' >logo.bin; touch tool.sh; chmod +x tool.sh; ln -s gone pointer; git add -A; git commit -qm more; echo uncommitted >draft`)
		return p
	}
	f, byHand := onLoopback(project()), project()
	f.worker("one")
	f.run().exits(0)
	byHand.sh(script)
	const list = "git add -A && git ls-files --stage . ':!.tenaz'"
	if got, want := f.sh(list), byHand.sh(list); got != want {
		t.Errorf("the tree has:\n%swant:\n%s", got, want)
	}
}

func aConflictBetweenWorkersLands(t *testing.T) {
	prd := taskText("a", "[grep: task-a in list]", "**Max-Attempts**: 1") + taskText("b", "[grep: task-b in list]", "**Max-Attempts**: 1")
	f := onLoopback(forWorkers(t, prd, "-- list --\nnone\n", "", `meet 2
case $prompt in
*"# Merge Conflict"*) echo $(grep ^task- list | sort) >merged; mv merged list ;;
*) echo $TENAZ_TASK >list ;;
esac`))
	f.worker("one")
	f.worker("two")
	mustContain(t, f.run("--jobs", "2").exits(0), "clashes with what has landed")
	if got := f.read("list"); got != "task-a task-b\n" {
		t.Errorf("the list is %q", got)
	}
}

func frozenPathsHoldOnAWorker(t *testing.T) {
	const once = "**Max-Attempts**: 1"
	prd := taskText("edits", "[file-exists: task-edits]", once, "**Frozen**: spec/**") +
		taskText("hides", "[file-exists: task-hides]", once, "**Frozen**: spec/**") +
		taskText("honest", "[file-exists: task-honest]", once, "**Frozen**: spec/**")
	f := onLoopback(forWorkers(t, prd, "-- spec/rules --\nstrict\n-- .gitignore --\n*.cache\n", "", sign+`
case $TENAZ_TASK in
task-edits) echo lax >spec/rules ;;
task-hides) echo waiver >.gitignore; touch spec/waiver ;;
task-honest) touch spec/rules.cache ;;
esac`))
	f.worker("one")
	mustContain(t, f.run().exits(5), "frozen path changed: spec/rules", "frozen path changed: spec/waiver", "1 passed, 2 failed")
	if got := f.sh("git status --short --ignored . ':!.tenaz'"); got != "?? task-honest\n" {
		t.Errorf("the user's tree has:\n%s", got)
	}
}

func theUsersExcludesHoldOnAWorker(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]", "**Frozen**: spec/**"), "-- spec/rules --\n", "",
		"touch spec/rules.cache spec/rules.swp stray.cache stray.swp; "+sign))
	f.write(".git/info/exclude", "*.cache\n")
	f.write("../home/.config/git/ignore", "*.swp\n")
	f.worker("one")
	f.run().exits(0)
	if got := f.sh("git status --short --ignored . ':!.tenaz'"); got != "?? task-a\n" {
		t.Errorf("the user's tree has:\n%s", got)
	}
}

func TestHiddenFilesStayHiddenOnAHubWorker(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", "{ cat shown relative absolute; git log -p; } >task-a")
	settings := fmt.Sprintf("\n[sandbox]\nhide = [%q, %q]\n", "relative", filepath.Join(p.root, "absolute"))
	p.write(".tenaz/config.toml", p.read(".tenaz/config.toml")+settings)
	for _, name := range []string{"shown", "relative", "absolute"} {
		p.write(name, "text of "+name+"\n")
	}
	f := onLoopback(p)
	f.worker("one")
	f.run().exits(0)
	seen := f.read("task-a")
	mustContain(t, seen, "+text of shown")
	if strings.Contains(seen, "text of relative") || strings.Contains(seen, "text of absolute") {
		t.Errorf("the agent saw:\n%s", seen)
	}
}

func lessonsTravelBothWays(t *testing.T) {
	prd := taskText("a", "[shell: sh tests/baked.sh task-a]") + taskText("b", "[shell: sh tests/baked.sh task-b]", "**Depends-on**: task-a")
	f := onLoopback(forWorkers(t, prd, "-- tests/baked.sh --\ntest -f $1\n", "[roles.reasoner]\nprovider = \"command\"\n[reason]\nenabled = true\n", `echo $TENAZ_ROLE >>$OUT/roles
case $TENAZ_ROLE:$prompt in
diagnosis:*) echo '{"verdict": "retry_with_guidance", "guidance": "use the oven"}' ;;
lesson:*) echo '{"lesson": "Baking needs heat."}' ;;
*"use the oven"* | *"Baking needs heat."*) `+sign+` ;;
esac`))
	f.worker("one")
	f.run().exits(0)
	if got := strings.Join(strings.Fields(f.read("../roles")), " "); got != "executor executor diagnosis executor lesson executor" {
		t.Errorf("the calls were: %s", got)
	}
	f.wantDoneBy("task-b", "one")
	mustContain(t, f.sh("cat lessons/*.md"), "Baking needs heat.")
}

func aWorkerJoinsALocalRun(t *testing.T) {
	f := newFleet(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", sign))
	run := f.run()
	run.await("waiting for a worker")
	w := f.worker("one", "prd.md")
	run.exits(0)
	f.wantDoneBy("task-a", "one")

	// A worker may be there first, and stays from one run to the next.
	f.write("prd.md", taskText("b", "[file-exists: task-b]", "**Runs-on**: gpu")+taskText("c", "[file-exists: task-c]"))
	w.signal(syscall.SIGTERM)
	w.exits(0)
	f.worker("gpu", "prd.md", "--label", "gpu")
	f.tenaz(0, "run", "prd.md", "--reset")
	f.wantDoneBy("task-b", "gpu")

	f.write("prd.md", taskText("d", "[file-exists: task-d]"))
	f.run("--reset").exits(0)
	f.wantDoneBy("task-d", "gpu")
}

func strangersAreRefused(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", sign))
	elsewhere := onLoopback(newProject(t, ""))
	for role, command := range map[string][]string{
		"run":    {"run", "prd.md", "--remote"},
		"worker": {"worker", "--dir", filepath.Join(f.outside, "dir")},
	} {
		command = append(command, "--bus", f.url)
		mustContain(t, f.tenaz(3, command...), "credentials", "--creds")
		mustContain(t, f.tenaz(3, append(command, "--creds", filepath.Join(elsewhere.creds, role+".creds"))...), "is not from the hub that made")
		for _, wrong := range []string{"run", "worker", "subscriber"} {
			if wrong != role {
				mustContain(t, f.tenaz(3, append(command, "--creds", filepath.Join(f.creds, wrong+".creds"))...), role+".creds")
			}
		}
	}
	f.wantCalls()
}

func theHubMayBeNamedInTheEnvironment(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", sign))
	f.worker("one")
	f.env = append(f.env, "TENAZ_BUS="+f.url, "TENAZ_CREDS="+filepath.Join(f.creds, "run.creds"))
	f.tenaz(0, "run", "prd.md", "--remote")
	f.wantDoneBy("task-a", "one")
}

func aTaskMayChangeTheIgnoreRules(t *testing.T) {
	prd := taskText("a", "[file-exists: task-a]") + taskText("b", "[file-exists: task-b]", "**Depends-on**: task-a")
	f := onLoopback(forWorkers(t, prd, "", "", `echo "*.$TENAZ_TASK" >>.gitignore; `+sign))
	f.worker("one")
	f.run().exits(0)
	f.wantCalls("task-a", "task-b")
}

func workersAndWaitingStepsAreListed(t *testing.T) {
	prd := taskText("a", "[file-exists: task-a]") + taskText("b", "[file-exists: task-b]", "**Runs-on**: gpu")
	f := onLoopback(forWorkers(t, prd, "", "", "gate; "+sign))
	list := func(role string, flags ...string) string {
		return f.tenaz(0, slices.Concat([]string{"workers"}, f.as(role), flags)...)
	}
	mustContain(t, list("worker"), "No worker is connected", "No step is waiting")
	one := f.worker("one", "--label", "big", "--jobs", "2")
	run := f.run("--jobs", "2")
	f.next("task-a")
	run.await("waiting for a worker with the label gpu")
	mustContain(t, list("run"), string(one.id)+"  ready  1/2   big", "task-b  preflight  a worker with gpu")

	var listed struct{ Data bus.Listing }
	if err := json.Unmarshal([]byte(list("worker", "--format", "json")), &listed); err != nil {
		t.Fatal(err)
	}
	if l := listed.Data; len(l.Workers) != 1 || l.Workers[0].Load != 1 || len(l.Waiting) != 1 || l.Waiting[0].Task != "task-b" {
		t.Errorf("the listing is %+v", l)
	}
}
