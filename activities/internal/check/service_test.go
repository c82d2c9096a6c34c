package check

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// freeAddress also keeps the port's lock file out of the real temporary folder.
func freeAddress(t *testing.T) string {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// withService declares a service. SERVE in its command serves the tree.
func withService(t *testing.T, c Checker, at, command string) Checker {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command = strings.ReplaceAll(command, "SERVE", fmt.Sprintf("'%s' serve %s", self, at))
	c.Settings.Services = []config.Service{{Name: "api", Command: command, Ready: "http://" + at + "/"}}
	return c
}

func listening(at string) bool {
	conn, err := net.Dial("tcp", at)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func TestServiceRunsFromTheFirstHintThatNamesIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	need.Program(t, "curl")
	at := freeAddress(t)
	t.Setenv("LEAK", "x")
	c := withService(t, newChecker(t, nil), at, `test -f built && echo "start$LEAK" >>starts && { SERVE & wait; }`)
	checks := checkAll(t, c, criteria(t,
		"[shell: printf fresh >built] [file-absent: starts]",
		"[shell: curl -fsS "+strings.Replace(at, "127.0.0.1", "localhost", 1)+"/built]",
		"[http: GET http://"+at+`/built -> 200 contains "fresh"] [grep: ^start$ in starts count:1]`,
	))
	if red := step.Red(checks); len(red) > 0 || listening(at) {
		t.Errorf("red: %+v; still listening: %v", red, listening(at))
	}
	// The pause lets the log get through the supervisor.
	c = withService(t, c, at, "echo banner; sleep 0.2; SERVE >/dev/null")
	if got := expect(t, c, "http: GET http://"+at+"/gone -> 200", plan.HTTPStatusMismatch); got.Stderr.Text != "banner\n" {
		t.Errorf("log: %q", got.Stderr.Text)
	}
}

func TestServiceThatWillNotStart(t *testing.T) {
	at := freeAddress(t)
	c := withService(t, newChecker(t, nil), at, "echo try >>tries; echo no database >&2; exit 3")
	c.Settings.Timeouts.CriterionSeconds = 3600
	checks := checkAll(t, c, criteria(t, "[http: GET http://"+at+" -> 200]", "[shell: echo "+at+"]", "[grep: try in tries count:1]"))
	for _, got := range checks[:2] {
		if got.Passed || got.Reason != plan.SpawnFailed || got.Message != `service "api" exited with code 3` || got.Stderr.Text != "no database\n" {
			t.Errorf("got %+v", got)
		}
	}
	if !checks[2].Passed {
		t.Errorf("got %+v", checks[2])
	}
}

func TestServiceThatNeverAnswers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	at := freeAddress(t)
	c := withService(t, newChecker(t, nil), at, "echo stuck; sleep 600")
	c.Settings.Timeouts.CriterionSeconds = 1
	if got := expect(t, c, "http: GET http://"+at+" -> 200", plan.SpawnFailed, "did not answer", "1s"); got.Stderr.Text != "stuck\n" {
		t.Errorf("got %+v", got)
	}
}

func TestAStrangerOnThePortCannotPassAHint(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	c := withService(t, newChecker(t, nil), strings.TrimPrefix(url, "http://"), "touch started; SERVE")
	expect(t, c, "http: GET "+url+" -> 200", plan.SpawnFailed, "already listens")
	if _, err := os.Stat(filepath.Join(c.Dir, "started")); err == nil {
		t.Error("the service was started")
	}
}

func TestTreesThatShareAPortTakeTurns(t *testing.T) {
	at := freeAddress(t)
	var both sync.WaitGroup
	for _, name := range []string{"first", "second"} {
		c := withService(t, newChecker(t, files{"name": name}), at, "SERVE")
		both.Go(func() { expect(t, c, "http: GET http://"+at+`/name -> 200 contains "`+name+`"`, passes) })
	}
	both.Wait()
}

func TestStartServices(t *testing.T) {
	at := freeAddress(t)
	hints := criteria(t, "[http: GET http://"+at+" -> 200]")[0].Hints
	stop, err := withService(t, newChecker(t, nil), at, "SERVE").StartServices(t.Context(), hints)
	if err != nil {
		t.Fatal(err)
	}
	up := listening(at)
	if stop(); !up || listening(at) {
		t.Errorf("listening before stop: %v; after: %v", up, listening(at))
	}
	_, err = withService(t, newChecker(t, nil), at, "true").StartServices(t.Context(), hints)
	if _, ok := errors.AsType[*service.Failure](err); !ok || !strings.Contains(err.Error(), "foreground") {
		t.Errorf("got %v", err)
	}
}
