package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// standIn has the command provider run agent.sh from the folder above the
// repository, where the tree's snapshots do not see it.
const standIn = `[roles.executor]
provider = "command"
[providers.command]
cli = "sh"
extra_args = ["../agent.sh"]
`

// inPlace adds defaults.in_place to settings.
func inPlace(settings string) string {
	if !strings.Contains(settings, "[defaults]\n") {
		settings += "[defaults]\n"
	}
	return strings.Replace(settings, "[defaults]\n", "[defaults]\nin_place = true\n", 1)
}

// needSandbox skips a test on a machine that gives no namespaces.
func needSandbox(tb testing.TB) {
	tb.Helper()
	if why := activities.WhyNoSandbox(config.Default().Sandbox); why != "" {
		need.Missing(tb, "user namespaces: "+why)
	}
}

// patience bounds a wait for something that should happen. It measures nothing.
const patience = 2 * time.Minute

// project is a git repository for tests that need more than a script can do.
type project struct {
	tb testing.TB
	// root is the repository, and outside the folder that holds it.
	root, outside string
	env           []string
}

// newProject commits the files of a txtar archive. A name may start with "../".
// Unless the archive has settings, the agent is ../agent.sh.
func newProject(tb testing.TB, archive string) *project {
	tb.Helper()
	skipIfShort(tb)
	outside, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	p := &project{tb: tb, root: filepath.Join(outside, "repo"), outside: outside, env: environ(tb, outside)}
	p.write(".tenaz/config.toml", standIn)
	for _, f := range txtar.Parse([]byte(archive)).Files {
		p.write(f.Name, string(f.Data))
	}
	p.sh("git init -q && git add -A && git commit -qm start")
	return p
}

func (p *project) write(name, content string) {
	p.tb.Helper()
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.tb.Fatal(err)
	}
}

// read takes a missing file for an empty one.
func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.root, name))
	return string(content)
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.root, p.env
	return cmd
}

// sh runs a script that must succeed, and returns its output.
func (p *project) sh(script string) string {
	p.tb.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.tb.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// tenaz runs a command that must exit with the code, and returns all that it printed.
func (p *project) tenaz(code int, args ...string) string {
	p.tb.Helper()
	return p.start(args...).exits(code)
}

// process is a command in the background. It leads a group, as a terminal's job does.
type process struct {
	tb   testing.TB
	cmd  *exec.Cmd
	done chan struct{}

	mu      sync.Mutex
	printed bytes.Buffer
	more    chan struct{}
}

func (p *project) start(args ...string) *process {
	p.tb.Helper()
	return p.spawn(p.command("tenaz", args...))
}

func (p *project) spawn(cmd *exec.Cmd) *process {
	p.tb.Helper()
	r := &process{tb: p.tb, cmd: cmd, done: make(chan struct{}), more: make(chan struct{}, 1)}
	cmd.Stdout, cmd.Stderr = r, r
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		p.tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(r.done)
	}()
	p.tb.Cleanup(r.kill)
	return r
}

func (r *process) Write(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case r.more <- struct{}{}:
	default:
	}
	return r.printed.Write(b)
}

func (r *process) output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.printed.String()
}

// await returns once the process has printed the text.
func (r *process) await(text string) {
	r.tb.Helper()
	timeout := time.After(patience)
	for !strings.Contains(r.output(), text) {
		select {
		case <-r.more:
		case <-r.done:
			mustContain(r.tb, r.output(), text)
		case <-timeout:
			r.tb.Fatalf("%q was never printed:\n%s", text, r.output())
		}
	}
}

// signal goes to the whole group, as a terminal's Ctrl-C does.
func (r *process) signal(s syscall.Signal) {
	select {
	case <-r.done:
	default:
		_ = syscall.Kill(-r.cmd.Process.Pid, s)
	}
}

// kill is `kill -9` of the process alone.
func (r *process) kill() {
	_ = r.cmd.Process.Kill()
	<-r.done
}

// wait returns the exit code.
func (r *process) wait() int {
	r.tb.Helper()
	select {
	case <-r.done:
	case <-time.After(5 * patience):
		r.tb.Fatalf("%q did not end:\n%s", r.cmd.Args, r.output())
	}
	return r.cmd.ProcessState.ExitCode()
}

func (r *process) exits(code int) string {
	r.tb.Helper()
	if got := r.wait(); got != code {
		r.tb.Fatalf("%q exited %d, want %d:\n%s", r.cmd.Args, got, code, r.output())
	}
	return r.output()
}

func mustContain(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

// taskState is a task in prd.json.
type taskState struct {
	Status     workflow.Status `json:"status"`
	Attempts   int             `json:"attempts"`
	Iterations []struct {
		FailureReason plan.Reason `json:"failure_reason"`
		TokensIn      *int        `json:"tokens_in"`
		TokensOut     *int        `json:"tokens_out"`
		CostUSD       *float64    `json:"cost_usd_est"`
	} `json:"iterations"`
}

// view returns one of the views of prd.md's run, rebuilt from the history.
func (p *project) view(name string) string {
	p.tb.Helper()
	dir := strings.TrimSpace(p.tenaz(0, "state", "where", "prd.md"))
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		p.tb.Fatal(err)
	}
	return string(content)
}

// tasks returns the tasks of prd.md's run.
func (p *project) tasks() map[plan.TaskID]taskState {
	p.tb.Helper()
	var state struct {
		Tasks map[plan.TaskID]taskState `json:"tasks"`
	}
	if err := json.Unmarshal([]byte(p.view("prd.json")), &state); err != nil {
		p.tb.Fatal(err)
	}
	return state.Tasks
}
