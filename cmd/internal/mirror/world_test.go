package mirror

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenaz/tenaz/cmd/internal/mirror/mockgithub"
)

// world is a mock GitHub, and a clock that moves only when the mirror waits.
type world struct {
	*mockgithub.Server
	t       *testing.T
	env     map[string]string
	flags   []string
	elapsed atomic.Int64
	output  strings.Builder
}

func newWorld(t *testing.T) *world {
	return &world{Server: mockgithub.New(t), t: t, env: map[string]string{"GH_TOKEN": mockgithub.Token}, flags: []string{"--apply"}}
}

func (w *world) clock() time.Duration { return time.Duration(w.elapsed.Load()) }

// start returns a new process's mirror, which knows nothing.
func (w *world) start() *mirror {
	w.t.Helper()
	o, err := parseOptions(w.t.Context(), append([]string{"prd.md", "--repo", mockgithub.Repo, "--api-url", w.URL}, w.flags...),
		func(name string) string { return w.env[name] }, io.Discard)
	if err != nil {
		w.t.Fatal(err)
	}
	w.output.Reset()
	m, err := newMirror(o, &screen{&w.output, &w.output, o.token})
	if err != nil {
		w.t.Fatal(err)
	}
	if m.gh != nil {
		m.gh.now = func() time.Time { return time.Unix(0, 0).Add(w.clock()) }
		m.gh.sleep = func(ctx context.Context, d time.Duration) error {
			w.elapsed.Add(int64(d))
			return ctx.Err()
		}
	}
	return m
}

func (w *world) try(ctx context.Context, r *report) error {
	m := w.start()
	if err := m.sync(ctx, r); err != nil {
		return err
	}
	return m.printSummary()
}

// mirror runs it, and then once more to see that nothing was left to write.
func (w *world) mirror(r *report) (output string) {
	w.t.Helper()
	if err := w.try(w.t.Context(), r); err != nil {
		w.t.Fatalf("%v\n%s", err, &w.output)
	}
	output, before := w.output.String(), w.Writes()
	if err := w.try(w.t.Context(), r); err != nil || w.Writes() != before {
		w.t.Fatalf("a second run wrote, or failed: %v\n%s", err, &w.output)
	}
	return output
}

// shows holds the issues to one line each: title, labels, state and number of comments.
func (w *world) shows(want ...string) {
	w.t.Helper()
	var got []string
	for _, i := range w.Issues() {
		if !i.Deleted {
			got = append(got, fmt.Sprintf("%s %v %s %d", i.Title, i.Labels, orOpen(i.Closed), len(i.Comments)))
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the issues are:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func orOpen(closed string) string {
	if closed == "" {
		return "open"
	}
	return closed
}

func reportOf(tasks ...task) *report {
	return &report{Version: 1, RunID: "first", Title: "Shop", Path: "prd.md", Tasks: tasks}
}

func finished(ended outcome, tasks ...task) *report {
	r := reportOf(tasks...)
	r.Outcome = ended
	return r
}

func taskOf(id string, s status, failures int) task {
	t := task{ID: id, Title: strings.ToUpper(id), Status: s, Criteria: []string{"it works"}}
	for n := range failures {
		t.Attempts = append(t.Attempts, attempt{n + 1, []string{"shell: make"}, "criteria_failed"})
	}
	if s.green() {
		t.Attempts = append(t.Attempts, attempt{Number: failures + 1})
	} else if failures > 0 {
		t.Problems = []problem{{"shell: make", "non_zero_exit: exit 2", "shell: make", "non_zero_exit", nil}}
	}
	return t
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func mustFail(t *testing.T, err error, code exitCode, parts ...string) {
	t.Helper()
	if err == nil || codeOf(err) != code {
		t.Fatalf("got %v, want exit %d", err, code)
	}
	mustContain(t, err.Error(), parts...)
}
