package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

var kills = flag.Int("kills", 15, "how many times TestSoak kills a run")

// soakProject has a free pass, a retry, a failure and a blocked task. Its agent
// holds a lock that its grandchild shares, so that any overlap shows.
const soakProject = `
-- prd.md --
## Task: task-free — Holds already
**Effort**: low
### Acceptance Criteria
- [ ] it is there [file-exists: prd.md]

## Task: task-retry — Needs a second attempt
**Effort**: low
### Acceptance Criteria
- [ ] it is second [shell: sleep 0.02; grep -q 2 task-retry]

## Task: task-cheat — Changes a frozen file
**Effort**: low
**Frozen**: task-cheat
**Max-Attempts**: 2
### Acceptance Criteria
- [ ] it is there [file-exists: task-cheat]

## Task: task-blocked — Never runs
**Effort**: low
**Depends-on**: task-cheat
### Acceptance Criteria
- [ ] it is there [file-exists: task-blocked]
-- ../agent.sh --
exec 9>>../agent.lock
flock -n 9 || echo $TENAZ_TASK >>../overlaps
setsid sleep 600 &
sleep 0.03
echo $TENAZ_ATTEMPT >$TENAZ_TASK
`

// survivors returns the processes that have the project's home in their
// environment, or are supervisors working in it.
func (p *project) survivors() []string {
	var found []string
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		env, _ := os.ReadFile(dir + "/environ")
		cwd, _ := os.Readlink(dir + "/cwd")
		if bytes.Contains(env, []byte("HOME="+p.outside+"/")) || strings.HasPrefix(cwd, p.root) {
			command, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, string(command))
		}
	}
	return found
}

// quiet returns how long the last of the project's processes took to die.
func (p *project) quiet() time.Duration {
	p.tb.Helper()
	since := time.Now()
	for len(p.survivors()) > 0 {
		if time.Since(since) > patience {
			p.tb.Fatalf("orphans: %q", p.survivors())
		}
		time.Sleep(5 * time.Millisecond)
	}
	return time.Since(since)
}

func (p *project) history() []workflow.Event {
	p.tb.Helper()
	store, err := bus.Open(p.tb.Context(), filepath.Join(p.root, ".git", "tenaz"))
	if err != nil {
		p.tb.Fatal(err)
	}
	defer store.Close()
	h, err := store.History(p.tb.Context(), "prd.md")
	if err != nil {
		p.tb.Fatal(err)
	}
	events, err := h.Load(p.tb.Context())
	if err != nil {
		p.tb.Fatal(err)
	}
	return events
}

// ending describes what kills must not change: each task's standing, and the
// steps that got to their end. A step that ran again would be there twice.
func (p *project) ending() string {
	p.tb.Helper()
	if overlaps := p.read("../overlaps"); overlaps != "" {
		p.tb.Errorf("agents overlapped: %s", overlaps)
	}
	standing, _ := json.Marshal(p.tasks())
	lines := []string{string(standing)}
	headers := map[step.ID]step.Header{}
	for _, e := range p.history() {
		if e.Scheduled != nil {
			headers[e.Scheduled.ID] = *e.Scheduled
		}
		if r := e.Finished; r != nil && !r.Interrupted && r.Reconciled == nil {
			// A resume merges again if the kill came after a task's files were written, and before that was recorded.
			if h := headers[r.Step]; h.Kind != step.Merge {
				lines = append(lines, fmt.Sprint(h.TaskID, " ", h.Attempt, " ", h.Kind))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// undisturbed returns a run's ending, how long it took, and how many steps it had.
func undisturbed(t *testing.T) (string, time.Duration, int) {
	need.Program(t, "flock")
	p := newProject(t, soakProject)
	started := time.Now()
	out := p.tenaz(5, "run", "prd.md", "-v")
	return p.ending(), time.Since(started), strings.Count(out, "step started")
}

func TestKillAtEachStepBoundary(t *testing.T) {
	t.Parallel()
	want, _, steps := undisturbed(t)
	if steps < 10 {
		t.Fatalf("only %d steps were logged", steps)
	}
	// One kill as the step is about to start, and one with its result in hand.
	for _, boundary := range []string{"step started", "step ended"} {
		for n := 1; n <= steps; n++ {
			t.Run(fmt.Sprint(boundary, " ", n), func(t *testing.T) {
				t.Parallel()
				p := newProject(t, soakProject)
				run := p.start("run", "prd.md", "-v")
				for strings.Count(run.output(), boundary) < n {
					select {
					case <-run.more:
					case <-run.done:
						if strings.Count(run.output(), boundary) < n {
							t.Fatalf("the run ended early:\n%s", run.output())
						}
					}
				}
				run.kill()
				p.tenaz(5, "run", "prd.md")
				if got := p.ending(); got != want {
					t.Errorf("got:\n%s\nwant:\n%s", got, want)
				}
				p.quiet()
			})
		}
	}
}

func TestAFileHalfLandedAtAKillIsNotTakenForTheUsers(t *testing.T) {
	t.Parallel()
	p := forWorkers(t, taskText("a", "[file-exists: a]"), "", "", "gate")
	f := newFleet(p)
	run := p.start("run", "prd.md")
	<-f.arrivals
	run.kill()
	p.quiet()
	// A kill between writing a file and renaming it into place leaves such a name.
	const half = ".tenaz-0123456789abcdef.tmp"
	p.write(half, "half")
	p.write("../agent.sh", "touch a")
	p.tenaz(0, "run", "prd.md")
	if got := p.tenaz(0, "diff", "prd.md") + p.sh("ls -A"); strings.Contains(got, half) {
		t.Errorf("it is in the diff or the checkout:\n%s", got)
	}
}

func TestAResumePassesOverAFolderThatIsNowIgnored(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := inWorkspaces(t, taskText("a", "[file-exists: task-a]")+taskText("b", "[file-exists: task-b]"), "", "", "touch $TENAZ_TASK")
	p.tenaz(0, "run", "prd.md", "--only", "task-a")
	p.sh("mkdir data; chmod 311 data; echo data/ >>.gitignore")
	defer p.sh("rmdir data")
	resume := p.command("tenaz", "run", "prd.md")
	resume.SysProcAttr = asUser(1000) // root could list the folder
	p.spawn(resume).exits(0)
}

func TestSoak(t *testing.T) {
	t.Parallel()
	want, took, _ := undisturbed(t)
	r := rand.New(rand.NewPCG(1, 2))
	var deaths []time.Duration
	killed, runs := 0, 0
	for ; killed < *kills; runs++ {
		p := newProject(t, soakProject)
		for finished := false; !finished; {
			run := p.start("run", "prd.md")
			select {
			case <-run.done:
				run.exits(5)
				finished = true
			case <-time.After(time.Duration(r.Int64N(int64(took / 2)))):
				run.kill()
				// Half of the resumes start at once, while the children are dying.
				if killed++; killed%2 == 0 {
					deaths = append(deaths, p.quiet())
				}
			}
		}
		if got := p.ending(); got != want {
			t.Fatalf("run %d\ngot:\n%s\nwant:\n%s", runs, got, want)
		}
		p.quiet()
	}
	t.Logf("%d kills over %d runs; of %d timed, the slowest child outlived its kill by %s", killed, runs, len(deaths), slices.Max(deaths))
}
