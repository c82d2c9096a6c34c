package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestWorkersMishaps(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"a landing loses its worker": aLandingDoesNotWaitForASeat,
		"an ignored path":            aLabelledTaskMayNotLookAtIgnoredFiles,
		"runner settings":            aWorkerWhoseRunnerSettingsChangedMakesNoCall,
		"a failed set-up":            aSetUpThatFailsOnTheNextWorkerCostsNoAttempt,
		"a missing tool":             aWorkerWithoutAToolGivesItsTasksBack,
		"a tool that nobody has":     aToolThatNobodyHasIsTheTasksToProvide,
		"no worker can":              theRunStopsWhenNoWorkerCan,
		"an agent that cannot start": aWorkerWhoseAgentCannotStartGivesItsCallBack,
		"a logged-out command":       aCommandThatFailsAtOnceOnOneWorkerCostsNoAttempt,
		"a fault after the call":     aWorkerThatFailsAfterItsCallKeepsIt,
		"set-up after a move":        aTaskThatMovesToABrokenSetUpMovesOn,
		"one name":                   onlyOneOfTwoWorkersWithANameIsUsed,
		"reset":                      aResetStopsAWorkersCall,
	})
}

func aLandingDoesNotWaitForASeat(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[shell: sh check.sh] [file-exists: task-a]")+taskText("b", "[file-exists: task-b]")+taskText("c", "[file-exists: task-c]"), "", "", "gate; "+sign))
	f.sh("mkfifo ../stuck")
	// The first check of merged work never ends.
	f.write("check.sh", "cd "+f.outside+"; if [ -f $OLDPWD/task-b ] && mkdir landing; then read -r _ <stuck; fi\n")
	f.worker("one")
	f.worker("two")
	run := f.run("--jobs", "2")
	a, b := f.next("task-a", "task-b"), f.next("task-a", "task-b")
	if a.task != "task-a" {
		a, b = b, a
	}
	b.release()
	c := f.next("task-c")
	a.release()
	f.until("task-a is landing", func() bool { return strings.Contains(f.sh("ls .."), "landing") })
	f.workers[a.worker].kill()
	c.release()
	run.exits(0)
	f.wantDoneBy("task-a", a.worker)
}

func aLabelledTaskMayNotLookAtIgnoredFiles(t *testing.T) {
	f := newFleet(forWorkers(t, taskText("a", "[file-absent: out/x]", "**Runs-on**: gpu"), "-- .gitignore --\nout/\n-- out/x --\n", "", sign))
	mustContain(t, f.run().exits(2), "out/x, which git ignores")
}

func aWorkerWhoseRunnerSettingsChangedMakesNoCall(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", `[shell: test -z "$(go env GOEXPERIMENT)"]`, "**Runs-on**: gpu"), "", "", ""))
	f.worker("one", "--label", "gpu")
	// As an agent on another worker of the same user might.
	f.sh("HOME=$PWD/../workers/one go env -w GOEXPERIMENT=arenas; grep -rq arenas ../workers/one")
	mustContain(t, f.run().exits(1), "GOEXPERIMENT in ", "after this worker started")
	f.wantCalls()
}

func aSetUpThatFailsOnTheNextWorkerCostsNoAttempt(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "[workspace]\nsetup = 'test $WORKER = one || no-such-tool'\n", "gate; "+sign))
	one := f.worker("one")
	run := f.run()
	call := f.next("task-a")
	two := f.worker("two")
	one.signal(syscall.SIGTERM)
	one.await("draining")
	call.release()
	mustContain(t, run.exits(1), "no-such-tool", string(two.id))
	f.wantCalls("task-a")
}

func onlyOneOfTwoWorkersWithANameIsUsed(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", "gate; "+sign))
	f.write("../workers/two/dir/name", string(f.worker("one").id))
	f.worker("two")
	run := f.run()
	call := f.next("task-a")
	f.workers[map[string]string{"one": "two", "two": "one"}[call.worker]].await("another worker has this one's name")
	call.release()
	run.exits(0)
	f.wantCalls("task-a")
}

func aResetStopsAWorkersCall(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", "gate; "+sign))
	worker := f.worker("one")
	run := f.run()
	old := f.next("task-a")
	run.kill()
	mustContain(t, f.tenaz(0, "status", "prd.md"), "--remote --bus "+f.url)
	mustContain(t, f.tenaz(2, "run", "prd.md"), "--bus none")

	run = f.run("--reset")
	f.next("task-a").release()
	run.exits(0)
	f.until("the old call has stopped and nothing is left", func() bool { return !old.alive() && !worker.holds("prompt") && !worker.holds("task-a") })
}

func aWorkerWithoutAToolGivesItsTasksBack(t *testing.T) {
	f := onLoopback(forWorkers(t, numberedTasks(3, "[shell: rare-tool && test -f ID]"), "", "", "gate; "+sign))
	f.sh(`mkdir -p ../workers/good/bin; printf '#!/bin/sh\n' >../workers/good/bin/rare-tool; chmod +x ../workers/good/bin/rare-tool`)
	f.write(".tenaz/config.toml", "verification.recheck = false\n"+f.read(".tenaz/config.toml"))
	bad, good := f.worker("bad"), f.worker("good")
	run := f.run("--jobs", "3")
	bad.await("a check needs rare-tool, which is on worker " + string(good.id))
	f.until("the error is listed", func() bool {
		return strings.Contains(f.tenaz(0, append([]string{"workers"}, f.as("run")...)...), "a check needs rare-tool")
	})
	tasks := []string{"task-0", "task-1", "task-2"}
	for range tasks {
		f.next(tasks...).release()
	}
	run.exits(0)
	for _, task := range tasks {
		f.wantDoneBy(task, "good")
		f.onlyAttempt(plan.TaskID(task))
	}
}

func aToolThatNobodyHasIsTheTasksToProvide(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[shell: PATH=$PWD:$PATH new-tool]"), "", "", `printf '#!/bin/sh\n' >new-tool; chmod +x new-tool`))
	f.worker("one")
	f.worker("two")
	f.run().exits(0)
	f.wantCalls("task-a")
}

func theRunStopsWhenNoWorkerCan(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "[workspace]\nsetup = 'echo broken on $WORKER; test -f $HOME/mended'\n", sign))
	f.worker("one")
	f.worker("two")
	mustContain(t, f.run().exits(1), "no worker could do the preflight step", "broken on one", "broken on two")
	f.wantCalls()

	f.sh("touch ../workers/two/mended ../home/mended") // the final check is made at home
	f.run().exits(0)
	f.wantDoneBy("task-a", "two")
}

func aWorkerWhoseAgentCannotStartGivesItsCallBack(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[shell: sh hold.sh] [file-exists: task-a]"), "", "", sign))
	f.write("hold.sh", "touch "+f.outside+"/held; until [ -e "+f.outside+"/go ]; do sleep 0.05; done\n")
	f.write(".tenaz/config.toml", strings.Replace(f.read(".tenaz/config.toml"), `"sh"`, `"agent"`, 1))
	f.sh(`cd ..; mkdir -p workers/bad/bin workers/good/bin; ln -s "$(command -v sh)" workers/good/bin/agent
		echo '#!/no/such/shell' >workers/bad/bin/agent; chmod +x workers/bad/bin/agent`)
	bad := f.worker("bad")
	run := f.run()
	f.until("the pre-flight is on the bad worker", func() bool { return strings.Contains(f.sh("ls .."), "held") })
	f.awaitListed(f.worker("good").id)
	f.write("../go", "")
	run.exits(0)
	bad.await("its agent cannot be used")
	f.wantDoneBy("task-a", "good")
}

func aTaskThatMovesToABrokenSetUpMovesOn(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "[workspace]\nsetup = 'test \"$WORKER\" != bad'\n", "gate; "+sign))
	first := f.worker("first")
	run := f.run()
	call := f.next("task-a")
	bad := f.worker("bad")
	first.signal(syscall.SIGTERM)
	first.await("draining")
	call.release()
	bad.await("could not do step")
	f.worker("good")
	run.exits(0)
	f.wantCalls("task-a")
}

func aCommandThatFailsAtOnceOnOneWorkerCostsNoAttempt(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[shell: sh hold.sh] [file-exists: task-a]", "**Max-Attempts**: 1"), "", "",
		"if [ $WORKER = bad ]; then echo Please log in; exit 1; fi; "+sign))
	f.write("hold.sh", "touch "+f.outside+"/held; until [ -e "+f.outside+"/go ]; do sleep 0.05; done\n")
	bad := f.worker("bad")
	run := f.run()
	f.until("the pre-flight is on the bad worker", func() bool { return strings.Contains(f.sh("ls .."), "held") })
	f.awaitListed(f.worker("good").id)
	f.write("../go", "")
	run.exits(0)
	bad.await("its agent exited with 1 at once")
	f.wantDoneBy("task-a", "good")
}

func (f *fleet) awaitListed(name step.Worker) {
	f.until(string(name)+" is there", func() bool {
		return strings.Contains(f.tenaz(0, append([]string{"workers"}, f.as("run")...)...), string(name))
	})
}

func aWorkerThatFailsAfterItsCallKeepsIt(t *testing.T) {
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", "gate; "+sign))
	one := f.worker("one")
	run := f.run()
	call := f.next("task-a")
	f.awaitListed(f.worker("two").id)
	const objects = "cd ../workers/one/dir/checkouts/*/store/trees; "
	f.sh(objects + "mv objects kept; touch objects")
	call.release()
	run.await("which has made its call and cannot hand it in")

	// Restarted, it fails before it has looked at the answer.
	one.kill()
	f.worker("one").await("could not do step")
	f.sh(objects + "rm objects; mv kept objects")
	run.exits(0)
	f.wantCalls("task-a")
	f.wantDoneBy("task-a", "one")
}
