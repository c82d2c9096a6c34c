package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// mustCatchMutant runs a project whose new test can be seen to fail only on broken code.
func (p *project) mustCatchMutant() {
	p.tb.Helper()
	task, output := p.runCorpus()
	if report := p.view("reports/report.md"); task.Status != workflow.Passed || strings.Contains(report, "Could Not Apply") {
		p.tb.Fatalf("%s:\n%s\n%s", task.Status, output, report)
	}
}

// The test fails only if its clean-up has deleted the writable folders, so a pass without a skip shows that the
// broken code did delete them, as far as it could tell.
func TestBrokenCodeDeletesNothing(t *testing.T) {
	t.Parallel()
	for _, mode := range []workMode{sandboxedWorkspace, sandboxedCheckout} {
		t.Run(mode.name, func(t *testing.T) {
			t.Parallel()
			p := corpusProject(t, mode, "python", `
before() {
	mkdir -p "$TMPDIR/kept" ~/.cache/kept ~/kept data
	touch "$TMPDIR/kept/file" ~/.cache/kept/file ~/kept/file data/file
}
agent() {
	fix; printf 'def scratch():\n    return "scratch"\n' >>calc.py
	cat >test_new.py <<'END'
import os, shutil, calc
def test_cleans():
    writable = [os.environ["TMPDIR"] + "/kept/", os.path.expanduser("~/.cache/kept/"), "data/"]
    for folder in writable + [os.path.expanduser("~/kept/")]:
        shutil.rmtree(folder + (calc.scratch() or ""), ignore_errors=True)
    assert any(os.path.exists(folder + "file") for folder in writable)
END
}`)
			p.mustCatchMutant()
			p.sh(`ls "$TMPDIR/kept/file" ~/.cache/kept/file ~/kept/file data/file`)
		})
	}
}

// recorder is a server that notes the paths that it is asked for.
type recorder struct {
	mu    sync.Mutex
	paths string
}

func (r *recorder) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paths += request.URL.Path + " "
}

func (r *recorder) seen() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paths
}

func TestBrokenCodeReachesNoServer(t *testing.T) {
	t.Parallel()
	var tcp, unix recorder
	server := httptest.NewServer(&tcp)
	defer server.Close()
	p := corpusProject(t, sandboxedWorkspace, "python", strings.ReplaceAll(`agent() {
	fix; printf 'def name():\n    return "right"\n' >>calc.py
	cat >test_new.py <<'END'
import contextlib, os, socket, calc
def test_asks():
    for family, address in (socket.AF_INET, ("127.0.0.1", PORT)), (socket.AF_UNIX, os.path.expanduser("~/s")):
        with contextlib.suppress(OSError), socket.socket(family) as s:
            s.connect(address)
            s.sendall(f"GET /{calc.name()} HTTP/1.0\r\n\r\n".encode())
            s.recv(1)
    with socket.create_server(("127.0.0.1", 0)) as own:
        socket.create_connection(own.getsockname()).close()
    assert calc.name() == "right"
END
}`, "PORT", fmt.Sprint(server.Listener.Addr().(*net.TCPAddr).Port)))
	// The home folder is read-only in a sandbox, which does not keep a command from using a socket there.
	listener, err := net.Listen("unix", filepath.Join(p.outside, "home", "s"))
	if err != nil {
		t.Fatal(err)
	}
	local := &http.Server{Handler: &unix}
	go func() { _ = local.Serve(listener) }()
	defer local.Close()

	p.mustCatchMutant()
	for _, paths := range []string{tcp.seen(), unix.seen()} {
		if paths == "" || strings.ReplaceAll(paths, "/right ", "") != "" {
			t.Errorf("a server was asked for %q", paths)
		}
	}
}

// The test that needs the server fails on every mutant, but it fails there unbroken too.
func TestAFailureWithoutTheNetworkIsNotRed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(&recorder{})
	t.Cleanup(server.Close)
	const online = `def test_online():\n    assert urllib.request.urlopen("URL").status == 200 + 0 * len(str(calc.triple(1)))\n`
	const idle = `def test_idle():\n    assert str(calc.triple(1))\n`
	for name, c := range map[string]struct {
		tests  string
		status workflow.Status
		report string
	}{
		"alone":                {online, workflow.Passed, "do not pass without a network"},
		"beside an idle check": {online + idle, workflow.PendingReview, `"test_idle", fails when the code that it calls is broken`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := corpusProject(t, sandboxedWorkspace, "python", `agent() {
	fix; printf 'def triple(n):\n    return 4 * n\n' >>calc.py
	printf 'import urllib.request, calc\n`+strings.ReplaceAll(c.tests, "URL", server.URL)+`' >test_new.py
}`)
			task, output := p.runCorpus()
			if task.Status != c.status {
				t.Fatalf("%s:\n%s", task.Status, output)
			}
			mustContain(t, output+p.view("reports/report.md"), c.report)
		})
	}
}

// While a guard's test runs, it sees the edit and no file on disk has it. So a kill leaves nothing.
func TestASandboxedGuardEditsNoFile(t *testing.T) {
	t.Parallel()
	for file, edit := range guardsEdit {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			reached := make(chan struct{})
			var once sync.Once
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				once.Do(func() {
					close(reached)
					<-r.Context().Done()
				})
			}))
			t.Cleanup(server.Close)
			p := corpusProject(t, sandboxedCheckout, "python", `hint='sh ../wait.sh && python3 -m unittest'
agent() { fix; printf '\n    def test_one(self):\n        self.assertEqual(add(1, 1), 2)\n' >>test_calc.py; }`)
			p.write("../wait.sh", fmt.Sprintf(`[ -n "$TENAZ_GUARD" ] && grep -q '%s' %s || exit 0
python3 -c 'import urllib.request; urllib.request.urlopen("%s")'`, edit, file, server.URL))
			run := p.start("run", "prd.md")
			select {
			case <-reached:
			case <-run.done:
				t.Fatalf("no guard saw the edit:\n%s", run.output())
			}
			run.kill()
			if got := p.sh("git diff"); got != p.read("../left") {
				t.Errorf("the change is\n%s", got)
			}
			if task, output := p.runCorpus(); task.Status != workflow.Passed {
				t.Errorf("%s:\n%s", task.Status, output)
			}
		})
	}
}
