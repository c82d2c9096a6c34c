package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// machine is the words that have a command run somewhere. None means here.
type machine []string

func (m machine) line(words ...string) []string { return slices.Concat(m, words) }

func (m machine) command(p *project, words ...string) *exec.Cmd {
	line := m.line(words...)
	return p.command(line[0], line[1:]...)
}

// together runs subtests all at once. They mostly wait, and t.Parallel would
// admit only one for each core.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// forWorkers is inWorkspaces with two more things for the script: $WORKER is the
// name that the test gave its worker, and `gate` waits for the test.
func forWorkers(tb testing.TB, prd, files, settings, script string) *project {
	return inWorkspaces(tb, prd, files, settings, `gate() {
	call=$(mktemp -d $OUT/call.XXXXXX)
	mkfifo $call/go
	exec 7<>$call/go
	echo $TENAZ_TASK ${WORKER:-local} $call >$OUT/arrivals
	read -r _ <&7
}
`+script)
}

// fleet is a project's hub and workers.
type fleet struct {
	*project
	// on says where "hub", "run" or a worker runs.
	on func(name string) machine
	// url and creds, a folder, lead to the hub. Without one, workers join the local run.
	url, creds string
	hub        *process
	workers    map[string]*remote
	arrivals   chan agentCall
}

func newFleet(p *project) *fleet {
	p.tb.Helper()
	f := &fleet{project: p, on: func(string) machine { return nil }, workers: map[string]*remote{}, arrivals: make(chan agentCall, 64)}
	p.sh("mkfifo ../arrivals")
	lines := bufio.NewScanner(f.openFIFO("arrivals"))
	go func() {
		for lines.Scan() {
			c := agentCall{fleet: f}
			_, _ = fmt.Sscan(lines.Text(), &c.task, &c.worker, &c.dir)
			f.arrivals <- c
		}
	}()
	return f
}

// onLoopback is a fleet whose hub is up.
func onLoopback(p *project) *fleet {
	p.tb.Helper()
	f := newFleet(p)
	f.serveAt("127.0.0.1:0")
	return f
}

// openFIFO opens both ends, so that it never waits for the other side.
func (f *fleet) openFIFO(name string) *os.File {
	f.tb.Helper()
	fifo, err := os.OpenFile(filepath.Join(f.outside, name), os.O_RDWR, 0)
	if err != nil {
		f.tb.Fatal(err)
	}
	f.tb.Cleanup(func() { fifo.Close() })
	return fifo
}

// launch starts a command whose output a failed test shows. A killed process has
// no exit code through which the race detector could speak.
func (f *fleet) launch(name string, cmd *exec.Cmd) *process {
	f.tb.Helper()
	r := f.spawn(cmd)
	f.tb.Cleanup(func() {
		if strings.Contains(r.output(), "DATA RACE") {
			f.tb.Errorf("%s has a data race", name)
		}
		if f.tb.Failed() {
			f.tb.Logf("%s printed:\n%s", name, r.output())
		}
	})
	return r
}

// said waits for a line that holds the text, and returns the pattern's first group.
func (r *process) said(text string, pattern *regexp.Regexp) string {
	r.tb.Helper()
	r.await(text)
	match := pattern.FindStringSubmatch(r.output())
	if match == nil {
		r.tb.Fatalf("no %s in:\n%s", pattern, r.output())
	}
	return match[1]
}

func (f *fleet) serveAt(address string) {
	f.tb.Helper()
	f.creds = filepath.Join(f.outside, "hub")
	f.hub = f.launch("hub", f.on("hub").command(f.project, "tenaz", "serve", "--dir", f.creds, "--listen", address))
	f.url = f.hub.said("run.creds", servingAt)
}

// as returns the flags that reach the hub in a role.
func (f *fleet) as(role string) []string {
	if f.url == "" {
		return nil
	}
	return []string{"--bus", f.url, "--creds", filepath.Join(f.creds, role+".creds")}
}

// run starts prd.md's, with every task left to the workers.
func (f *fleet) run(flags ...string) *process {
	f.tb.Helper()
	return f.launch("run", f.on("run").command(f.project, slices.Concat([]string{"tenaz", "run", "prd.md", "--remote"}, f.as("run"), flags)...))
}

// remote is a worker's process.
type remote struct {
	*process
	// id is what it calls itself.
	id  step.Worker
	dir string
}

// worker starts one, with a home of its own, and returns once it is ready. Its
// own bin folder comes first on its PATH.
func (f *fleet) worker(name string, flags ...string) *remote {
	f.tb.Helper()
	home := filepath.Join(f.outside, "workers", name)
	f.write("../workers/"+name+"/bin/.keep", "")
	w := &remote{dir: filepath.Join(home, "dir")}
	cmd := f.on(name).command(f.project, slices.Concat([]string{"tenaz", "worker", "--dir", w.dir}, f.as("worker"), flags)...)
	cmd.Env = append(slices.Clone(cmd.Env), "HOME="+home, "WORKER="+name)
	for i, variable := range cmd.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			cmd.Env[i] = "PATH=" + home + "/bin:" + path
		}
	}
	if f.url != "" {
		cmd.Dir = home
	}
	w.process = f.launch(name, cmd)
	w.id = step.Worker(w.said("ready as ", regexp.MustCompile(`ready as ([\w.-]*\w)`)))
	f.workers[name] = w
	return w
}

// holds reports whether a file of that name is anywhere in the worker's folder.
func (w *remote) holds(name string) (found bool) {
	_ = filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, _ error) error {
		found = found || filepath.Base(path) == name
		return nil
	})
	return found
}

// until waits for something that nothing announces.
func (f *fleet) until(what string, happened func() bool) {
	f.tb.Helper()
	for since := time.Now(); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Since(since) > patience {
			f.tb.Fatalf("waited in vain until %s", what)
		}
	}
}

// agentCall is an agent that waits at its gate.
type agentCall struct {
	fleet        *fleet
	task, worker string
	// dir holds the pipe from which the agent waits to read.
	dir string
}

// next waits for an agent to reach its gate. Its task must be one of those given.
func (f *fleet) next(tasks ...string) agentCall {
	f.tb.Helper()
	select {
	case c := <-f.arrivals:
		if !slices.Contains(tasks, c.task) {
			f.tb.Fatalf("%s called an agent for %s, want one of %q", c.worker, c.task, tasks)
		}
		return c
	case <-time.After(patience):
		f.tb.Fatalf("no agent was called for %q", tasks)
		return agentCall{}
	}
}

// release lets the agent go on, if it is alive.
func (c agentCall) release() {
	if pipe, err := c.pipe(); err == nil {
		_, _ = pipe.WriteString("\n")
		pipe.Close()
	}
}

// pipe fails if no process has the other end open.
func (c agentCall) pipe() (*os.File, error) {
	return os.OpenFile(filepath.Join(c.dir, "go"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

// finish releases a call whose result cannot be handed in yet, and waits for its receipt.
func (c agentCall) finish() {
	c.fleet.tb.Helper()
	c.release()
	c.fleet.until("the call has a receipt", func() bool { return c.fleet.workers[c.worker].holds("receipt") })
}

func (c agentCall) alive() bool {
	pipe, err := c.pipe()
	if err == nil {
		pipe.Close()
	}
	return err == nil
}

// iteration is an attempt in prd.json.
type iteration struct {
	Worker step.Worker `json:"worker"`
	Stdout string      `json:"agent_stdout_path"`
	Stderr string      `json:"agent_stderr_path"`
}

// onlyAttempt returns the one attempt that a task must have had.
func (p *project) onlyAttempt(task plan.TaskID) iteration {
	p.tb.Helper()
	var state struct {
		Tasks map[plan.TaskID]struct {
			Iterations []iteration `json:"iterations"`
		} `json:"tasks"`
	}
	if err := json.Unmarshal([]byte(p.view("prd.json")), &state); err != nil || len(state.Tasks[task].Iterations) != 1 {
		p.tb.Fatalf("%s has the attempts %+v (%v)", task, state.Tasks[task].Iterations, err)
	}
	return state.Tasks[task].Iterations[0]
}
