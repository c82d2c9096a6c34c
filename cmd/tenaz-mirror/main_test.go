package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenaz/tenaz/cmd/internal/mirror/mockgithub"
)

const module = "github.com/tenaz/tenaz/"

func TestItImportsNothingOfTenaz(t *testing.T) {
	t.Parallel()
	for program, foreign := range map[string]func(string) bool{
		"cmd/tenaz-mirror": func(pkg string) bool {
			return strings.HasPrefix(pkg, module) && pkg != module+"cmd/tenaz-mirror" && pkg != module+"cmd/internal/mirror"
		},
		"cmd/tenaz": func(pkg string) bool {
			return strings.Contains(pkg, "go-github") || strings.HasPrefix(pkg, module+"cmd/internal/mirror")
		},
	} {
		out, err := exec.Command("go", "list", "-deps", module+program).Output()
		if err != nil {
			t.Fatal(err)
		}
		for pkg := range strings.FieldsSeq(string(out)) {
			if foreign(pkg) {
				t.Errorf("%s imports %s", program, pkg)
			}
		}
	}
}

const (
	prd = `# PRD: Shop

## Task: task-a — Ping @all, fixes #7
**Effort**: low
### Description
Write a.
### Acceptance Criteria
- [ ] it is there, ` + mockgithub.Token + ` [file-exists: task-a]

## Task: task-b — Logo
**Effort**: low
**Depends-on**: task-a
### Description
Write b.
### Acceptance Criteria
- [ ] it is there [file-exists: task-b]
- [ ] it looks right [manual]
`
	// The agent fails its first attempt at task-a, and holds the second until the pipe is written to.
	agent = `cat >/dev/null
case $TENAZ_TASK.$TENAZ_ATTEMPT in
task-a.1) exit ;;
task-a.2) read go <../gate ;;
esac
echo done >$TENAZ_TASK
`
	settings = "[roles.executor]\nprovider = \"command\"\n[providers.command]\ncli = \"sh\"\nextra_args = [\"../agent\"]\n"
)

// project is a repository, and the two real programs side by side.
type project struct {
	t   *testing.T
	ctx context.Context
	dir string
	hub *mockgithub.Server
}

func newProject(t *testing.T) *project {
	p := &project{t: t, dir: t.TempDir(), hub: mockgithub.New(t)}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", p.dir, ".", "../tenaz").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var cancel context.CancelFunc
	p.ctx, cancel = context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	for path, text := range map[string]string{"repo/prd.md": prd, "repo/.tenaz/config.toml": settings, "agent": agent,
		".gitconfig": "[user]\nname = Tenaz tests\nemail = tests@tenaz.invalid\n"} {
		p.write(path, text)
	}
	p.exits(0, p.command("sh", "-c", "mkfifo ../gate && git init -q && git remote add origin git@git.invalid:acme/shop.git && git add . && git commit -qm Start"))
	return p
}

func (p *project) write(path, text string) {
	path = filepath.Join(p.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = filepath.Join(p.dir, "repo"), time.Second
	cmd.Env = []string{"HOME=" + p.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Stdout = new(bytes.Buffer)
	cmd.Stderr = cmd.Stdout
	return cmd
}

func (p *project) tenaz(args ...string) *exec.Cmd {
	return p.command(filepath.Join(p.dir, "tenaz"), args...)
}

func (p *project) mirror(args ...string) *exec.Cmd {
	cmd := p.command(filepath.Join(p.dir, "tenaz-mirror"), args...)
	cmd.Env = append(cmd.Env, "GITHUB_API_URL="+p.hub.URL, "GITHUB_TOKEN="+mockgithub.Token, "TENAZ_MIRROR_SECOND=1ms")
	return cmd
}

func (p *project) start(cmd *exec.Cmd) *exec.Cmd {
	p.t.Helper()
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	return cmd
}

// exits runs the command, or waits for it, and looks for the parts in its output.
func (p *project) exits(code int, cmd *exec.Cmd, parts ...string) {
	p.t.Helper()
	if cmd.Process == nil {
		p.start(cmd)
	}
	err := cmd.Wait()
	out := fmt.Sprint(cmd.Stdout)
	if cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(out, part) }) {
		p.t.Fatalf("%v: %v, want exit %d and %q:\n%s", cmd.Args, err, code, parts, out)
	}
}

func (p *project) shows(want ...string) {
	p.t.Helper()
	var got []string
	for _, i := range p.hub.Issues() {
		got = append(got, fmt.Sprintf("%v %q %d", i.Labels, i.Closed, len(i.Comments)))
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("the issues are %q, want %q:\n%+v", got, want, p.hub.Issues())
	}
}

func (p *project) await(signal <-chan struct{}) {
	p.t.Helper()
	select {
	case <-signal:
	case <-p.ctx.Done():
		p.t.Fatalf("it never came; the issues are %+v", p.hub.Issues())
	}
}

// after signals once the mock has served a request whose path ends so.
func (p *project) after(suffix string) <-chan struct{} {
	served := make(chan struct{})
	once := sync.OnceFunc(func() { close(served) })
	p.hub.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if serve(w, r); strings.HasSuffix(r.URL.Path, suffix) {
			once()
		}
	})
	return served
}

func TestARealRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds both programs")
	}
	t.Parallel()
	p := newProject(t)
	p.exits(0, p.mirror("--help"), "--apply")
	version := p.tenaz("--version")
	p.exits(0, version)
	p.exits(0, p.mirror("--version"), strings.Replace(fmt.Sprint(version.Stdout), "tenaz", "tenaz-mirror", 1))
	p.exits(4, p.mirror("prd.md"), "tenaz run prd.md")
	p.exits(3, p.mirror("prd.md", "--tenaz", "./missing"), "--tenaz PATH")
	p.exits(3, p.mirror("prd.md", "--follow", "--repo", "acme/other"), "acme/other exists")
	listed := p.after("/issues")
	waiting := p.start(p.mirror("prd.md", "--follow"))
	p.await(listed)
	if err := waiting.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.exits(130, waiting, "waiting for one to start")

	commented := p.after("/comments")
	follower, run := p.start(p.mirror("prd.md", "--apply", "--follow")), p.start(p.tenaz("run", "prd.md"))
	p.await(commented) // while the run is held, so it is live
	p.exits(0, p.command("sh", "-c", "echo >../gate"))
	p.exits(0, run)
	p.exits(0, follower, "sent to acme/shop")
	p.shows(`[tenaz:passed] "completed" 1`, `[tenaz:passed-pending-review] "" 0`, `[tenaz:passed-pending-review] "" 0`)
	all := fmt.Sprint(p.hub.Issues())
	if !strings.Contains(all, "`file-exists: task-a`: `path_missing") || !strings.Contains(all, "Waiting for review\n- `it looks right`") ||
		strings.Contains(all, "@all") || strings.Contains(all, "#7") || strings.Contains(all, mockgithub.Token) {
		t.Errorf("the issues are %s", all)
	}
	outside := p.mirror("repo/prd.md", "--apply", "--repo-root", "repo")
	outside.Dir = p.dir
	p.exits(0, outside, "up to date")

	p.exits(0, p.tenaz("review", "prd.md", "--sign-off", "task-b"))
	p.exits(0, p.mirror("prd.md", "--apply"))
	p.shows(`[tenaz:passed] "completed" 1`, `[tenaz:passed] "completed" 0`, `[tenaz:passed] "completed" 0`)

	if err := os.Remove(filepath.Join(p.dir, "repo", "task-a")); err != nil {
		t.Fatal(err)
	}
	p.exits(9, p.tenaz("run", "prd.md"))
	p.exits(0, p.mirror("prd.md", "--apply", "--follow"), "reopen  #1")
	p.shows(`[tenaz:failed tenaz:regressed] "" 2`, `[tenaz:passed] "completed" 0`, `[tenaz:failed] "" 0`)

	p.exits(0, p.tenaz("review", "prd.md", "--reject", "task-b", "--note", "Too dark"))
	p.exits(0, p.mirror("prd.md", "--apply"), "reopen  #2", "the rejection")
	killedAtEveryWrite(p)
}

// killedAtEveryWrite mirrors to an empty repository, and sends SIGKILL as each write takes effect.
func killedAtEveryWrite(p *project) {
	calm := p.hub.Issues()
	p.hub = mockgithub.New(p.t)
	victim := make(chan *os.Process, 1)
	p.hub.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodGet {
			serve(w, r)
			return
		}
		serve(httptest.NewRecorder(), r)
		if err := (<-victim).Kill(); err != nil {
			p.t.Error(err)
		}
	})
	writes := len(calm)
	for _, i := range calm {
		writes += len(i.Comments)
	}
	for range writes {
		cmd := p.start(p.mirror("prd.md", "--apply"))
		victim <- cmd.Process
		p.exits(-1, cmd)
	}
	p.hub.Intercept(nil)
	p.exits(0, p.mirror("prd.md", "--apply"), "up to date")
	if got := p.hub.Issues(); !slices.EqualFunc(got, calm, func(a, b mockgithub.Issue) bool {
		return a.Body == b.Body && len(a.Comments) == len(b.Comments)
	}) {
		p.t.Errorf("the issues are:\n%+v\nwant:\n%+v", got, calm)
	}
}
