//go:build linux

package main

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// overALease is how long a fault must last for a lease to have run out.
const overALease = workflow.Lease + 3*time.Second

// drill is a run of two tasks in a row, on two workers, that meets a fault
// while the first task's agent is at its gate.
type drill struct {
	*fleet
	net     *network
	running *process
	first   agentCall
}

// Each agent signs its work, so the tree shows whose result was taken, and
// prints enough for its result to take several chunks, as the first tree does.
func drillProject(t *testing.T, settings string) *project {
	prd := taskText("a", "[file-exists: task-a]") + taskText("b", "[shell: test -f task-a && test -f task-b]", "**Depends-on**: task-a")
	return forWorkers(t, prd, "-- noise --\n"+noise()+"\n", settings, "head -c 99999 /dev/urandom | od >&2; touch $TENAZ_TASK.$WORKER; gate; echo $WORKER >$TENAZ_TASK")
}

// impatient has a silent worker's call offered again as soon as any other step would be.
var impatient = fmt.Sprintf("[timeouts]\nsilent_worker_seconds = %.0f\n", workflow.Lease.Seconds())

// newDrill starts a drill once serve has started its hub or cluster.
func newDrill(t *testing.T, settings string, serve func(*drill)) *drill {
	d := &drill{}
	d.fleet, d.net = apart(drillProject(t, settings))
	serve(d)
	d.begin()
	return d
}

func (d *drill) startHub() { d.serveAt(d.net.host("hub").address + ":4222") }

func (d *drill) begin() {
	d.worker("one")
	d.worker("two")
	d.running = d.run()
	d.first = d.next("task-a")
}

// replacement waits for the other worker to take the first task over.
func (d *drill) replacement() agentCall {
	d.tb.Helper()
	c := d.next("task-a")
	if c.worker == d.first.worker {
		d.tb.Fatalf("%s was given its own step again", c.worker)
	}
	return c
}

// lateResultArrives mends the first worker's link, and waits until it has been
// answered and has let go of its result.
func (d *drill) lateResultArrives() {
	d.tb.Helper()
	d.net.mend(d.first.worker)
	d.until("the late result is settled", func() bool { return !d.workers[d.first.worker].holds("receipt") })
}

// ends lets the second task's agent go, and checks the run's end. The first
// task must have been called so many times, and hold the work of one of the winners.
func (d *drill) ends(second agentCall, calls int, winners ...agentCall) {
	d.tb.Helper()
	second.release()
	d.running.exits(0)
	d.wantCalls(append(slices.Repeat([]string{"task-a"}, calls), "task-b")...)
	d.wantEachStepOnce(calls - 1)

	recorded := d.onlyAttempt("task-a").Worker
	i := slices.IndexFunc(winners, func(c agentCall) bool { return d.workers[c.worker].id == recorded })
	if i < 0 {
		d.tb.Fatalf("the result of %s was recorded", recorded)
	}
	want := fmt.Sprintf("?? task-a\n?? task-a.%[1]s\n?? task-b\n?? task-b.%[2]s\n%[1]s\n%[2]s\n", winners[i].worker, second.worker)
	if got := d.sh("git status --short . ':!.tenaz'; cat task-a task-b"); got != want {
		d.tb.Errorf("the tree has:\n%swant:\n%s", got, want)
	}
}

// endsUndisturbed is for a fault that must cost no call.
func (d *drill) endsUndisturbed() {
	d.tb.Helper()
	d.ends(d.next("task-b"), 1, d.first)
}

// wantEachStepOnce also counts the calls that were taken from a silent worker.
func (p *project) wantEachStepOnce(wantReleased int) {
	p.tb.Helper()
	type work struct {
		task plan.TaskID
		kind step.Kind
	}
	headers, closed, done, released := map[step.ID]step.Header{}, map[step.ID]int{}, map[work]int{}, 0
	for _, e := range p.history() {
		switch {
		case e.Scheduled != nil:
			if _, again := headers[e.Scheduled.ID]; again {
				p.tb.Errorf("%s was scheduled twice", e.Scheduled.ID)
			}
			headers[e.Scheduled.ID] = *e.Scheduled
		case e.Released != nil && headers[e.Released.Step].Kind.Paid():
			released++
		case e.Cancelled != nil:
			closed[e.Cancelled.Step]++
		case e.Finished != nil:
			closed[e.Finished.Step]++
			h := headers[e.Finished.Step]
			if h.Placement == step.Isolated && e.Finished.Worker == step.Local {
				p.tb.Errorf("the run did the %s step of %s itself", h.Kind, h.TaskID)
			}
			if !e.Finished.Interrupted && h.Kind != step.Reconcile {
				done[work{h.TaskID, h.Kind}]++
			}
		}
	}
	for id, h := range headers {
		if closed[id] != 1 {
			p.tb.Errorf("the %s step %s was closed %d times", h.Kind, id, closed[id])
		}
	}
	for _, task := range []plan.TaskID{"task-a", "task-b"} {
		for _, kind := range []step.Kind{step.Preflight, step.Agent, step.Verify, step.Land} {
			if done[work{task, kind}] == 0 {
				p.tb.Errorf("the %s step of %s was never done", kind, task)
			}
		}
	}
	for w, times := range done {
		if times != 1 {
			p.tb.Errorf("the %s step of %s was done %d times", w.kind, w.task, times)
		}
	}
	if released != wantReleased {
		p.tb.Errorf("%d calls were taken back, want %d", released, wantReleased)
	}
}

// lostWorkers are the faults after which an impatient run makes the call again.
var lostWorkers = map[string]func(*drill){
	"a worker is killed": aWorkerIsKilled,
	"a late result comes while the replacement works": func(d *drill) {
		d.net.cut(d.first.worker)
		d.first.finish()
		again := d.replacement()
		d.lateResultArrives()
		again.release()
		d.ends(d.next("task-b"), 2, d.first, again)
	},
	"a late result comes after the replacement's": func(d *drill) {
		d.net.cut(d.first.worker)
		d.first.finish()
		again := d.replacement()
		again.release()
		second := d.next("task-b")
		d.lateResultArrives()
		d.ends(second, 2, again)
	},
	"a worker comes back to a call that is no longer its own": func(d *drill) {
		d.net.cut(d.first.worker)
		again := d.replacement()
		d.net.mend(d.first.worker)
		d.until("the first agent is stopped", func() bool { return !d.first.alive() })
		again.release()
		d.ends(d.next("task-b"), 2, again)
	},
}

// hubFaults are outages of a single hub. They must cost no call, even in an impatient run.
var hubFaults = map[string]func(*drill){
	"the call ends while the hub restarts": func(d *drill) {
		d.hub.kill()
		d.first.finish()
		d.startHub()
		d.endsUndisturbed()
	},
	"the hub is wiped and the call outlasts a lease": func(d *drill) {
		d.hub.kill()
		d.sh("rm -r ../hub/jetstream")
		d.startHub()
		time.Sleep(overALease)
		d.first.release()
		d.endsUndisturbed()
	},
	"the hub is down for over a lease": func(d *drill) {
		d.hub.kill()
		time.Sleep(overALease)
		d.startHub()
		d.first.release()
		d.endsUndisturbed()
	},
}

// runFaults must cost no call, even in an impatient run.
var runFaults = map[string]func(*drill){
	"the run is cut off for over a lease": func(d *drill) {
		d.net.cut("run")
		time.Sleep(overALease)
		d.net.mend("run")
		d.first.release()
		d.endsUndisturbed()
	},
	"the run is killed": func(d *drill) {
		d.running.kill()
		d.first.finish()
		d.running = d.run()
		d.endsUndisturbed()
	},
	"the run is dead for over a lease": func(d *drill) {
		d.running.kill()
		time.Sleep(overALease)
		d.first.finish()
		d.running = d.run()
		d.endsUndisturbed()
	},
	"the run is killed and the worker restarted": func(d *drill) {
		d.running.kill()
		d.first.finish()
		was := d.workers[d.first.worker]
		was.kill()
		if now := d.worker(d.first.worker); now.id != was.id {
			d.tb.Errorf("%s came back as %s", was.id, now.id)
		}
		d.running = d.run()
		d.endsUndisturbed()
	},
}

func TestFaults(t *testing.T) {
	t.Parallel()
	tests := drills(impatient, (*drill).startHub, lostWorkers, hubFaults, runFaults)
	tests["a silent worker keeps its call"] = func(t *testing.T) { aSilentWorkerKeepsItsCall(newDrill(t, "", (*drill).startHub)) }
	together(t, tests)
}

func drills(settings string, serve func(*drill), tables ...map[string]func(*drill)) map[string]func(*testing.T) {
	tests := map[string]func(*testing.T){}
	for _, table := range tables {
		for name, fault := range table {
			tests[name] = func(t *testing.T) { fault(newDrill(t, settings, serve)) }
		}
	}
	return tests
}

func aSilentWorkerKeepsItsCall(d *drill) {
	d.net.cut(d.first.worker)
	d.first.finish()
	waits := "waiting for worker " + string(d.workers[d.first.worker].id) + ", which has its call and is silent"
	d.running.await(waits)
	mustContain(d.tb, d.tenaz(0, "status", "prd.md"), "task-a is "+waits, "timeouts.silent_worker_seconds")
	d.net.mend(d.first.worker)
	d.endsUndisturbed()
}

func aWorkerIsKilled(d *drill) {
	t := d.tb
	killed := time.Now()
	d.workers[d.first.worker].kill()
	again := d.replacement()
	t.Logf("the agent started again %s after the kill", time.Since(killed).Round(100*time.Millisecond))
	if d.first.alive() {
		t.Error("the agent outlived its worker by a lease")
	}
	again.release()
	d.ends(d.next("task-b"), 2, again)

	events := d.history()
	i := slices.IndexFunc(events, func(e workflow.Event) bool { return e.Claimed != nil && e.Claimed.Worker == d.workers[again.worker].id })
	if i < 0 {
		t.Fatal("the replacement's claim is not in the history")
	}
	if after := events[i].At.Sub(killed); after < workflow.Lease/2 || after > 3*workflow.Lease {
		t.Errorf("the step was claimed again after %s, and the lease is %s", after, workflow.Lease)
	}
}

func TestASecondTaskTransfersOnlyItsChange(t *testing.T) {
	t.Parallel()
	const size, files, limit = 50 << 20, 500, 100_000
	prd := taskText("a", "[grep: task-a in 0/notes]") + taskText("b", "[grep: task-b in 0/notes]", "**Depends-on**: task-a")
	p := forWorkers(t, prd, "-- 0/notes --\n", "", "gate; echo $TENAZ_TASK >>0/notes")
	f, n := apart(p)
	noise, content := rand.NewChaCha8([32]byte{}), make([]byte, size/files)
	for i := range files {
		_, _ = noise.Read(content)
		p.write(filepath.Join(fmt.Sprint(i%10), fmt.Sprint(i)), string(content))
	}
	p.sh("git -c core.compression=0 add -A && git commit -qm noise")
	f.serveAt(n.host("hub").address + ":4222")
	f.worker("one")

	run := f.run()
	first := f.next("task-a")
	cold := n.traffic("one")
	if cold < size {
		t.Fatalf("the whole repository came in %d bytes, so the link is not what is counted", cold)
	}
	// This takes in the end of the first task as well.
	began := time.Now()
	first.release()
	f.next("task-b").release()
	run.exits(0)
	warm, warmAt := n.traffic("one"), time.Now()

	p.write("1/mine", "the user's own change\n")
	p.write("prd.md", taskText("c", "[grep: task-c in 0/notes]"))
	run = f.run("--reset")
	f.next("task-c").release()
	run.exits(0)
	second, later := warm-cold, n.traffic("one")-warm

	t.Logf("bytes on the worker's link: %d for the first task, %d for the second, %d for a later run's", cold, second, later)
	// Heartbeats and pulls flow all the time, so a slow machine adds some.
	const idlePerSecond = 4000
	if second >= limit+int(warmAt.Sub(began).Seconds()*idlePerSecond) || later >= limit+int(time.Since(warmAt).Seconds()*idlePerSecond) {
		t.Errorf("the limit is %d bytes", limit)
	}
	if got := p.read("0/notes"); got != "task-a\ntask-b\ntask-c\n" {
		t.Errorf("the notes are %q", got)
	}
}

// noise is 100 KB that do not compress.
func noise() string {
	data := make([]byte, 100<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return hex.EncodeToString(data)
}

func TestASlowLinkCarriesEachByteOnce(t *testing.T) {
	t.Parallel()
	need.Program(t, "tc")
	const size = 3 << 20 // six seconds at 4 Mbit/s
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	f, n := apart(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", fmt.Sprintf("head -c %d /dev/urandom >task-a", size)))
	f.write("asset", string(content))
	for _, name := range []string{"run", "one"} {
		limit := n.host(name).command(f.project, strings.Fields("tc qdisc add dev eth0 root tbf rate 4mbit burst 32k latency 100ms")...)
		if out, err := limit.CombinedOutput(); err != nil {
			need.Missing(t, fmt.Sprintf("traffic shaping (%v: %s)", err, out))
		}
	}
	f.serveAt(n.host("hub").address + ":4222")
	one := f.worker("one")
	mustContain(t, f.run().exits(0), "MB sent to worker "+string(one.id), "MB received from worker "+string(one.id))
	times := float64(n.traffic("run")) / (2 * size)
	if t.Logf("the link carried %.2f times the files' size", times); times > 1.2 {
		t.Error("some were sent twice")
	}
}
