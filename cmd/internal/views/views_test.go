package views

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestOutgoingEventsHoldNothingThatAProviderPrinted(t *testing.T) {
	t.Parallel()
	v := New(storage.Checkout{}, nil, nil)
	fault := &step.Fault{Kind: step.Login, Message: `it said "no"`}
	for _, e := range []workflow.Event{
		{Version: 1, Started: &workflow.Started{Run: "run"}},
		{Version: 1, Ended: &workflow.Ended{Outcome: workflow.Interrupted, Fault: fault}},
	} {
		if _, err := v.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	event, _ := v.Outgoing().Event(2)
	const want = `{"event":"run_complete","ts":"0001-01-01T00:00:00Z","outcome":"interrupted","tasks_passed":0,"tasks_failed":0,"tasks_blocked":0,` +
		`"fault":{"kind":"login","message":"[withheld]"}}`
	if string(event.Data) != want {
		t.Errorf("got %s", event.Data)
	}
}

func TestViewsThatWereLeftOpenAreClosed(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	for _, name := range []string{"old-1/.run", "old-1/.archive/a/prd.json", "scripts/agent.sh"} {
		path := filepath.Join(top, name)
		if err := storage.WriteFile(path, nil); err != nil {
			t.Fatal(err)
		}
		for ; path != top; path = filepath.Dir(path) {
			if err := os.Chmod(path, 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	makePrivate(top)
	for name, want := range map[string]fs.FileMode{"old-1": 0o700, "old-1/.archive/a/prd.json": 0o700, "scripts": 0o755, "scripts/agent.sh": 0o755} {
		if info, err := os.Stat(filepath.Join(top, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want %v", name, info, err, want)
		}
	}
}
