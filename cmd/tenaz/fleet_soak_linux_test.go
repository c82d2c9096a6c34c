package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

var (
	fleetSeed  = flag.Uint64("fleet-seed", 1, "the seed of TestFleetSoak")
	fleetTasks = flag.Int("fleet-tasks", 8, "how many tasks each run of TestFleetSoak has")
)

// fleetSoak is three runs and eight workers on one hub, each on a machine of its own.
type fleetSoak struct {
	*drill
	random   *rand.Rand
	projects []*fleet
	runs     []*process
	// healthy are the workers that no fault has hold of just now.
	healthy []string
	// cures end the faults under way, by the round in which each is due.
	cures map[int][]func()
	done  map[string]int
}

func TestFleetSoak(t *testing.T) {
	t.Parallel()
	need.Program(t, "mount")
	newRepo := func() *project {
		return forWorkers(t, numberedTasks(*fleetTasks, "[shell: grep -q ID ID]"), "-- noise --\n"+noise()+"\n", "", "sleep 2; echo $TENAZ_TASK >>$TENAZ_TASK")
	}
	s := &fleetSoak{drill: &drill{}, random: rand.New(rand.NewPCG(*fleetSeed, 0)), cures: map[int][]func(){}, done: map[string]int{}}
	s.fleet, s.net = apart(newRepo())
	s.startHub()
	s.startWorkers()
	for i := range 3 {
		f := newFleet(newRepo())
		f.url, f.creds, f.on = s.url, s.creds, func(string) machine { return s.on(fmt.Sprint("run", i)) }
		s.projects, s.runs = append(s.projects, f), append(s.runs, f.run("--jobs", "4"))
	}

	const round = time.Second
	for n := 1; slices.ContainsFunc(s.runs, running); n++ {
		if time.Sleep(round); time.Duration(n)*round > 5*patience {
			t.Fatal("the runs do not end")
		}
		for _, cure := range s.cures[n] {
			cure()
		}
		s.strike(n)
	}
	for i, f := range s.projects {
		s.runs[i].exits(0)
		f.wantEachCallOnce(*fleetTasks)
	}
	mustContain(t, s.workers["full"].output(), "could not do step", "disk is full")
	t.Logf("faults: %v", s.done)
}

func running(r *process) bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

func (s *fleetSoak) startWorkers() {
	onNetwork, dir := s.on, filepath.Join(s.outside, "workers/full/dir")
	s.on = func(name string) machine {
		if name != "full" {
			return onNetwork(name)
		}
		return onNetwork(name).line("unshare", "--mount", "sh", "-ec", `mkdir -p "$0"; mount -t tmpfs -o size=512k disk "$0"; exec "$@"`, dir)
	}
	s.worker("full")
	for i := range 7 {
		s.healthy = append(s.healthy, fmt.Sprint("w", i))
		s.worker(s.healthy[i])
	}
}

// strike causes one fault. The longest outlast a lease.
func (s *fleetSoak) strike(round int) {
	until := round + 1 + s.random.IntN(int(overALease.Seconds()))
	hold := func(fault string, cure func(name string)) (name string) {
		i := s.random.IntN(len(s.healthy))
		name = s.healthy[i]
		s.healthy = slices.Delete(s.healthy, i, i+1)
		s.cures[until] = append(s.cures[until], func() { cure(name); s.healthy = append(s.healthy, name) })
		s.done[fault]++
		return name
	}
	switch roll, run := s.random.IntN(8), s.random.IntN(len(s.runs)); {
	case round == 6:
		s.hub.kill()
		s.sh("rm -r ../hub/jetstream")
		s.startHub()
		s.done["hub wiped"]++
	case roll == 0 && running(s.runs[run]):
		s.runs[run].kill()
		s.runs[run] = s.projects[run].run("--jobs", "4")
		s.done["run killed"]++
	case len(s.healthy) <= 3:
	case roll <= 2:
		until = round + 1
		s.workers[hold("worker killed", func(name string) { s.worker(name) })].kill()
	case roll <= 4:
		s.workers[hold("worker paused", func(name string) { s.workers[name].signal(syscall.SIGCONT) })].signal(syscall.SIGSTOP)
	case roll <= 6:
		s.net.cut(hold("worker cut off", s.net.mend))
	}
}

// wantEachCallOnce checks the tree, and that an agent was started again only to carry on a call that a
// kill had cut short.
func (f *fleet) wantEachCallOnce(tasks int) {
	f.tb.Helper()
	headers, results := map[step.ID]step.Header{}, map[plan.TaskID]int{}
	for _, e := range f.history() {
		if e.Scheduled != nil {
			headers[e.Scheduled.ID] = *e.Scheduled
		} else if e.Finished != nil && headers[e.Finished.Step].Kind == step.Agent {
			results[headers[e.Finished.Step].TaskID]++
		}
	}
	var want []string
	for i := range tasks {
		task := fmt.Sprint("task-", i)
		want = append(want, task)
		f.onlyAttempt(plan.TaskID(task))
		if starts := strings.Count(f.read("../calls"), task+"\n"); starts == 0 || starts > results[plan.TaskID(task)] {
			f.tb.Errorf("%s was called %d times in %d steps", task, starts, results[plan.TaskID(task)])
		}
	}
	slices.Sort(want)
	if got := strings.Fields(f.sh("git ls-files --modified --others --exclude-standard . ':!.tenaz' | xargs cat | LC_ALL=C sort -u")); !slices.Equal(got, want) {
		f.tb.Errorf("the tree has %q", got)
	}
}
