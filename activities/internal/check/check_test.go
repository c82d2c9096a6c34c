package check

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" { // a service that serves its folder
		fmt.Println(http.ListenAndServe(os.Args[2], http.FileServer(http.Dir("."))))
		os.Exit(1)
	}
	goleak.VerifyTestMain(m)
}

// files are contents by path. "-> target" makes a symlink.
type files map[string]string

func newChecker(t *testing.T, tree files) Checker {
	t.Helper()
	c := Checker{Dir: t.TempDir(), Settings: config.Default(), Environ: os.Environ()}
	lay(t, c.Dir, tree)
	return c
}

func lay(t *testing.T, dir string, tree files) {
	t.Helper()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// criteria parses one criterion from each line of hints.
func criteria(t *testing.T, lines ...string) []plan.Criterion {
	t.Helper()
	prd := "# PRD: Toy\n\n## Task: task-a — A\n**Effort**: low\n\n### Acceptance Criteria\n"
	for _, line := range lines {
		prd += "- [ ] it holds " + line + "\n"
	}
	parsed, problems := plan.Parse([]byte(prd))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return parsed.Tasks[0].Criteria
}

func checkAll(t *testing.T, c Checker, criteria []plan.Criterion) []step.Check {
	t.Helper()
	checks, err := c.Criteria(t.Context(), criteria)
	if err != nil {
		t.Fatal(err)
	}
	return checks
}

const passes plan.Reason = ""

// expect checks one hint, and wants that reason and a message with those words.
func expect(t *testing.T, c Checker, hint string, reason plan.Reason, words ...string) step.Check {
	t.Helper()
	got := checkAll(t, c, criteria(t, "["+hint+"]"))[0]
	if got.Reason != reason || got.Passed != (reason == passes) || got.Passed != (got.Message == "") {
		t.Errorf("[%s]: want %q, got %+v", hint, reason, got)
	}
	for _, word := range words {
		if !strings.Contains(got.Message, word) {
			t.Errorf("[%s]: %q is not in %q", hint, word, got.Message)
		}
	}
	if !got.Passed && len(got.Evidence) > 0 {
		t.Errorf("[%s] is red but has evidence", hint)
	}
	return got
}

func TestEachAutomatedHintGetsAVerdictInOrder(t *testing.T) {
	c := newChecker(t, nil)
	var told []string
	c.OnStart = func(h plan.Hint) { told = append(told, "start "+h.Text) }
	c.OnCheck = func(check step.Check) { told = append(told, "end "+check.Hint) }
	checks := checkAll(t, c, criteria(t, "[shell: touch built] [file-exists: built]", "[manual]", "[shell: false] [manual] [file-absent: x]"))

	var got, wantTold []string
	for _, check := range checks {
		got = append(got, fmt.Sprint(check.Criterion, " ", check.Kind, " ", check.Passed))
		wantTold = append(wantTold, "start "+check.Hint, "end "+check.Hint)
	}
	if want := []string{"0 shell true", "0 file-exists true", "2 shell false", "2 file-absent true"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if !slices.Equal(told, wantTold) || checks[0].Hint != "shell: touch built" || checks[0].Duration <= 0 {
		t.Errorf("told %q of %+v", told, checks)
	}
}

func TestStructuralHints(t *testing.T) {
	c := newChecker(t, files{"a.go": "package a\nfunc F() {}\n", "b.go": "package a\nfunc G() { F() }\n"})
	for name, target := range map[string]string{"link.go": "a.go", "out.go": "/etc/hostname"} {
		if err := os.Symlink(target, filepath.Join(c.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, c, "symbol: function F in link.go", "")
	expect(t, c, "symbol: function F in out.go", plan.HintPathEscapes)
	expect(t, c, "symbol: function G in a.go", plan.SymbolUnresolved)
	expect(t, c, "references: function F in a.go within function F in a.go", plan.BindingUnresolved)
	if got := expect(t, c, "callers: function F in a.go within function G in b.go", ""); len(got.Evidence) != 2 || got.Used.String() != "b.go:2:12" {
		t.Errorf("got %+v", got)
	}
}

func TestParallelCriteria(t *testing.T) {
	c := newChecker(t, nil)
	c.Settings.Defaults.ParallelCriteria = true
	running, most := 0, 0
	c.OnStart = func(plan.Hint) { running++; most = max(most, running) }
	c.OnCheck = func(step.Check) { running-- }
	// The first can end only after the last has run.
	lines := []string{"[shell: until test -e last; do sleep 0.01; done; touch first timeout:1m] [file-exists: first]"}
	for range 2 * c.parallelism(nil) {
		lines = append(lines, "[shell: sleep 0.02]")
	}
	checks := checkAll(t, c, criteria(t, append(lines, "[shell: touch last]")...))
	ordered := slices.IsSortedFunc(checks, func(a, b step.Check) int { return a.Criterion - b.Criterion })
	if !ordered || len(checks) != len(lines)+2 || len(step.Red(checks)) > 0 || most > c.parallelism(nil) {
		t.Errorf("%d at once: %+v", most, checks)
	}
}

func TestACancelledCheckIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	c := newChecker(t, nil)
	c.Settings.Defaults.ParallelCriteria = true
	c.OnCheck = func(check step.Check) { t.Errorf("told of %+v", check) }
	checks, err := c.Criteria(ctx, criteria(t, "[shell: sleep 600] [file-absent: x]", "[http: GET "+url+" -> 200]"))
	if !errors.Is(err, context.Canceled) || checks != nil {
		t.Errorf("checks %+v, error %v", checks, err)
	}
}

func TestTenazsOwnTroubleIsNoVerdict(t *testing.T) {
	gone, unlockable := newChecker(t, nil), newChecker(t, files{"file": ""})
	gone.Dir += "/gone"
	unlockable.Runner.Lock = unlockable.Dir + "/file/lock"
	for hint, c := range map[string]Checker{
		"[file-absent: x]":                  gone,
		"[shell: true]":                     unlockable,
		"[shell: kill $PPID; exec sleep 9]": newChecker(t, nil),
	} {
		if checks, err := c.Criteria(t.Context(), criteria(t, hint)); err == nil {
			t.Errorf("%s gave %+v", hint, checks)
		}
	}
}
