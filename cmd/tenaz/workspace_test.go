package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

func TestTheUsersUnfinishedEditFailsNoTask(t *testing.T) {
	t.Parallel()
	prd := taskText("a", "[shell: sh check.sh] [file-exists: task-a]", "**Max-Attempts**: 1") +
		taskText("b", "[shell: sh check.sh] [file-exists: task-b]", "**Max-Attempts**: 1")
	p := inWorkspaces(t, prd, "-- check.sh --\ntrue\n", "", "touch $TENAZ_TASK; cd $OUT/home\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	p.write("check.sh", "if half typed")
	agent.release()
	// Both land. The verdict on the tree as it is left is red, until the edit is finished.
	mustContain(t, run.exits(9), "task-a: passed in 1 attempt", "task-b: passed in 1 attempt")
	p.write("check.sh", "echo finished")
	p.tenaz(0, "run", "prd.md")
	p.wantCalls("task-a", "task-b")
}

func TestAClashWithTheUsersEditGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[grep: agent in notes]", "**Max-Attempts**: 1"), "-- notes --\nold\n", "",
		"if grep -q user notes; then echo user agent; else echo agent; fi >new; mv new notes; cd $OUT/home\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	p.write("notes", "user\n")
	p.sh("echo diary >>.git/info/exclude; echo private >diary")
	agent.release()
	run.exits(0)
	p.sh("! git --git-dir=.git/tenaz/trees cat-file -e $(git hash-object diary)") // so no agent or diff can have had it
	if got := p.read("notes"); got != "user agent\n" {
		t.Errorf("the notes are %q", got)
	}
}

func TestWorkWaitsForItsBranch(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[file-exists: task-a]"), "", "", "touch $TENAZ_TASK; cd $OUT/home\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	p.sh("git checkout -qb hotfix")
	agent.release()
	mustContain(t, run.exits(10), "begun on main", "now on hotfix")
	p.tenaz(10, "run", "prd.md")
	p.sh("test ! -e task-a; git checkout -q main")
	mustContain(t, p.tenaz(0, "diff", "prd.md", "task-a"), "task-a")
	p.tenaz(0, "run", "prd.md")
	p.sh("test -e task-a")
	p.wantCalls("task-a")
}

func TestAFileThatATaskIgnoresIsNotDeletedByTheNext(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[file-exists: task-a]")+taskText("b", "[file-exists: task-b]"), "", "",
		"touch $TENAZ_TASK; [ $TENAZ_TASK = task-b ] || { echo gen >.gitignore; echo made >gen; }")
	if output := p.tenaz(0, "run", "prd.md"); strings.Contains(output, "not checked") {
		t.Errorf("the final check does not count:\n%s", output)
	}
	if got := p.read("gen"); got != "made\n" {
		t.Errorf("gen is %q", got)
	}
}

func TestAHintOnTheUsersServerThatWasGreenBeforeIsAFinding(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	p := inWorkspaces(t, taskText("a", fmt.Sprintf("[file-exists: task-a] [http: GET %s -> 200]", server.URL)), "", "", "touch task-a")
	mustContain(t, p.tenaz(11, "run", "prd.md"), "in your checkout, since a hint calls a server", "stale_server")
	p.wantFirstTask(workflow.PendingReview, 1)
}

func TestNothingOutlivesARunAndItsSupervisor(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := inWorkspaces(t, taskText("a", "[file-exists: task-a]"), "", "", `cd $OUT/home; [ ! -p ../agent.reached ] || {
	exec 8>../agent.reached
	setsid sh -c 'echo >&8; exec sleep 600' &
	wait
}`)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	run.signal(syscall.SIGSTOP)
	p.sh(fmt.Sprintf(`for child in $(cat /proc/%d/task/*/children); do kill -9 $child; done`, run.cmd.Process.Pid))
	run.kill()
	// The pipe ends once no process has it open.
	if n, _ := agent.pipe.Read(make([]byte, 1)); n != 0 {
		t.Error("the agent wrote again")
	}
}
