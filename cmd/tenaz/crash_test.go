package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
)

// twoTasks is a project in which a test can hold the agent or the check.
var twoTasks = `
-- prd.md --
## Task: task-a — First
**Effort**: low
**Frozen**: spec.txt
**Max-Attempts**: 1
### Acceptance Criteria
- [ ] it is done [shell: sh ../check.sh]

## Task: task-b — Second
**Effort**: low
**Depends-on**: task-a
### Acceptance Criteria
- [ ] it is there [file-exists: task-b]
-- spec.txt --
spec
-- ../check.sh --
test -f task-a || exit 1
` + pause("check") + `
-- ../agent.sh --
echo $TENAZ_TASK >>../calls
cat >../prompt
test ! -f ../misdeed.sh || . ../misdeed.sh
` + pause("agent") + `
touch $TENAZ_TASK
`

// pause is shell that, if the test has asked, starts a grandchild that ignores
// SIGTERM, says so, and waits to be let go.
func pause(name string) string {
	return fmt.Sprintf(`if [ -p ../%[1]s.reached ]; then
	exec 8>../%[1]s.reached
	(trap '' TERM; sleep 600) &
	echo >&8
	read -r _ <../%[1]s.go
fi`, name)
}

// hold is a point at which a script waits for the test.
type hold struct {
	p    *project
	name string
	// pipe stays open at the other end while the script or its grandchild lives.
	pipe *os.File
}

func (p *project) hold(name string) *hold {
	p.sh("mkfifo ../" + name + ".reached; rm -f ../" + name + ".go; mkfifo ../" + name + ".go")
	return &hold{p: p, name: name}
}

// reached waits for the script to get there. It will not stop there again.
func (h *hold) reached() {
	h.p.tb.Helper()
	path := filepath.Join(h.p.outside, h.name+".reached")
	said := make(chan error, 1)
	go func() {
		var err error
		if h.pipe, err = os.Open(path); err == nil {
			_, err = h.pipe.Read(make([]byte, 1))
		}
		said <- err
	}()
	select {
	case err := <-said:
		if err := errors.Join(err, os.Remove(path)); err != nil {
			h.p.tb.Fatal(err)
		}
		h.p.tb.Cleanup(func() { h.pipe.Close() })
	case <-time.After(patience):
		h.p.tb.Fatalf("the %s never ran", h.name)
	}
}

func (h *hold) release() { h.p.sh("echo >../" + h.name + ".go") }

func (h *hold) mustBeDead() {
	h.p.tb.Helper()
	fd := int(h.pipe.Fd())
	_ = syscall.SetNonblock(fd, true)
	if _, err := syscall.Read(fd, make([]byte, 1)); err != nil {
		h.p.tb.Errorf("a process of the %s is still alive: %v", h.name, err)
	}
}

// awaitReceipt returns once the call in hand has ended, whatever Tenaz is doing.
func (p *project) awaitReceipt() {
	p.sh(`until [ -f .git/tenaz/calls/*/receipt ]; do sleep 0.05; done`)
}

func (p *project) wantCalls(calls ...string) {
	p.tb.Helper()
	if got := strings.Fields(p.read("../calls")); strings.Join(got, " ") != strings.Join(calls, " ") {
		p.tb.Errorf("agent calls %q, want %q", got, calls)
	}
}

func (p *project) wantFirstTask(status workflow.Status, attempts int) {
	p.tb.Helper()
	if a := p.tasks()["task-a"]; a.Status != status || a.Attempts != attempts {
		p.tb.Errorf("task-a is %s after %d attempts, want %s after %d", a.Status, a.Attempts, status, attempts)
	}
}

func TestKillDuringVerifyCallsNoAgentAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	check := p.hold("check")
	run := p.start("run", "prd.md")
	check.reached()
	run.kill()
	mustContain(t, p.tenaz(0, "state", "list"), "stale")
	mustContain(t, p.tenaz(0, "status", "prd.md"), "was cut off")

	p.tenaz(0, "run", "prd.md")
	check.mustBeDead()
	p.wantCalls("task-a", "task-b")
}

func TestKillDuringTheAgentCarriesItsAttemptOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	run.kill()

	agent2 := p.hold("agent")
	run = p.start("run", "prd.md")
	agent2.reached()
	agent.mustBeDead()
	mustContain(t, p.read("../prompt"), "was cut off")
	agent2.release()
	run.exits(0)
	agent2.mustBeDead()
	p.wantFirstTask(workflow.Passed, 1)
}

func TestAnAnswerThatWasNeverRecordedIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	run.signal(syscall.SIGSTOP)
	agent.release()
	p.awaitReceipt()
	run.kill()

	p.tenaz(0, "run", "prd.md")
	p.wantCalls("task-a", "task-b")
}

func TestFirstCtrlCFinishesTheAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	run.signal(syscall.SIGINT)
	run.await("press Ctrl-C again")
	agent.release()
	mustContain(t, run.exits(130), "carry on with")
	p.wantFirstTask(workflow.Passed, 1)
	p.wantCalls("task-a")
}

func TestStoppingAtOnceCostsNoAttempt(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for _, during := range []string{"agent", "check"} {
			t.Run(signal.String()+" in "+during, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, twoTasks)
				held := p.hold(during)
				run := p.start("run", "prd.md")
				held.reached()
				if signal == syscall.SIGINT {
					run.signal(signal)
					run.await("press Ctrl-C again")
				}
				run.signal(signal)
				run.exits(130)
				held.mustBeDead()
				p.wantFirstTask(workflow.InProgress, 0)

				// No step is open, so this edit is the user's.
				p.write("spec.txt", "mine")
				mustContain(t, p.tenaz(0, "run", "prd.md"), "the tree has moved")
				p.wantFirstTask(workflow.Passed, 1)
			})
		}
	}
}

func TestOneRunAtATimeAndReadersBesideIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()

	pid := fmt.Sprintf("pid %d", run.cmd.Process.Pid)
	p.write("../other.md", p.read("prd.md"))
	mustContain(t, p.tenaz(3, "run", "prd.md"), pid)
	mustContain(t, p.tenaz(3, "run", "../other.md"), pid)
	mustContain(t, p.tenaz(0, "status", "prd.md"), "in-progress", pid)
	mustContain(t, p.tenaz(0, "report", "prd.md"), `"status": "in-progress"`)
	mustContain(t, p.tenaz(0, "state", "list"), "active")
	agent.release()
	run.exits(0)
}

func TestWhoseChangeIsItAfterACrash(t *testing.T) {
	t.Parallel()
	const pull = `cd ../upstream; echo theirs >spec.txt; git commit -qam theirs; cd ../repo; git pull -q ../upstream main`
	for name, c := range map[string]struct {
		during, agent, user string
		flags               []string
		code                int
	}{
		"a pull after a kill in the agent":   {during: "agent", user: pull},
		"a pull after a kill in the check":   {during: "check", user: pull},
		"an edit before a kill in the agent": {during: "agent", agent: "echo x >spec.txt", code: 5},
		"an edit before a kill in the check": {during: "check", agent: "echo x >spec.txt", code: 5},
		"an edit, a kill and a reset":        {during: "agent", agent: "echo x >spec.txt", flags: []string{"--reset"}, code: 5},
		"an edit that the agent committed":   {during: "agent", agent: "echo x >spec.txt; git commit -qam mine", code: 5},
		"an edit that the user committed":    {during: "agent", agent: "echo x >spec.txt", user: "git commit -qam adopt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, twoTasks)
			p.write(".tenaz/config.toml", inPlace(standIn))
			p.sh("git commit -qam settings; git clone -q . ../upstream")
			p.write("../misdeed.sh", c.agent)
			held := p.hold(c.during)
			run := p.start("run", "prd.md")
			held.reached()
			run.kill()
			if c.during == "agent" {
				p.awaitReceipt()
			}
			p.sh("rm ../misdeed.sh; " + c.user)

			out := p.tenaz(c.code, append([]string{"run", "prd.md"}, c.flags...)...)
			if c.code != 0 {
				mustContain(t, out, "frozen path changed: spec.txt")
			}
		})
	}
}

func TestADamagedStoreIsRefusedWithAWayOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoTasks)
	p.tenaz(0, "run", "prd.md")
	blocks, _ := filepath.Glob(filepath.Join(p.root, ".git/tenaz/jetstream/*/streams/*/msgs/*.blk"))
	info, err := os.Stat(blocks[0])
	if err != nil || os.Truncate(blocks[0], info.Size()-200) != nil {
		t.Fatal(blocks, err)
	}
	for _, command := range []string{"run", "status", "report"} {
		mustContain(t, p.tenaz(1, command, "prd.md"), "history is damaged", ".git/tenaz/damaged", "--reset")
	}
	p.tenaz(4, "doctor")
	p.tenaz(0, "run", "prd.md", "--reset")
	p.tenaz(0, "doctor")
	p.wantCalls("task-a", "task-b")
}

func TestARenamedCheckoutResumesWithoutPayingAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, oneTask)
	p.write(".tenaz/config.toml", strings.ReplaceAll(standIn, "..", p.outside))
	p.write("../agent.sh", "touch task-a\ncd "+p.outside+"/repo\n"+pause("agent")+"\necho task-a >>../calls\n")
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	old := p.root
	p.root += "2"
	if err := os.Rename(old, p.root); err != nil {
		t.Fatal(err)
	}
	agent.release()
	output := run.exits(1)
	mustContain(t, output, "has been moved")
	if _, err := os.Stat(old); err == nil || strings.Contains(output, "damaged") {
		t.Errorf("the old folder gives %v after:\n%s", err, output)
	}
	p.tenaz(0, "run", "prd.md")
	p.wantCalls("task-a")
}
