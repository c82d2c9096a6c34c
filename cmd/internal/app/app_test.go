package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

func prdWith(hint string) []byte {
	return []byte("## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds [" + hint + "]\n")
}

func TestBeginUsesWhatIsStoredAndRefusesAnAgentsEdits(t *testing.T) {
	t.Parallel()
	settings := config.Default()
	settings.Roles.Executor.Provider = config.Anthropic
	const stored, edited = "file-exists: stored", "file-exists: edited"
	for _, c := range []struct {
		name          string
		onDisk        string
		editedDuring  bool
		opts          RunOptions
		hint, refusal string
	}{
		{name: "the PRD is gone", hint: stored},
		{name: "the PRD is gone at a reset", opts: RunOptions{Reset: true}, refusal: "give the path of a PRD"},
		{name: "edited after the run", onDisk: edited, opts: RunOptions{Reset: true}, hint: edited},
		{name: "edited during the run", onDisk: edited, editedDuring: true, opts: RunOptions{Reset: true}, refusal: "an agent may have"},
		{name: "edited during the run, and owned", onDisk: edited, editedDuring: true, opts: RunOptions{Reset: true, Amend: true}, hint: edited},
	} {
		root := t.TempDir()
		p := &Project{Checkout: storage.Checkout{Root: root, Store: root}, Warn: t.Logf}
		doc := Document{Name: "prd.md", Path: "prd.md", File: filepath.Join(root, "prd.md")}
		if c.onDisk != "" {
			if err := os.WriteFile(doc.File, prdWith(c.onDisk), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		run := &report.Run{ID: "r", Plan: parse("prd.md", prdWith(stored)).Plan, Settings: settings}
		if c.editedDuring {
			run.WorkedUntil = time.Now().Add(time.Hour)
		}
		in := inputs{settings: settings}
		in.source, in.missing = doc.Read()

		begin, err := p.begin(doc, in, run, c.opts)
		switch {
		case c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)):
			t.Errorf("%s: got %v, want %q", c.name, err, c.refusal)
		case c.refusal == "" && (err != nil || !begin.Plan.Tasks[0].HasHint(c.hint)):
			t.Errorf("%s: got %+v, %v", c.name, begin.Plan, err)
		}
	}
}

func TestErrorsGetTheirExitCodeAndCure(t *testing.T) {
	t.Parallel()
	doc := Document{Name: "prd.md"}
	for _, c := range []struct {
		err  error
		code exit.Code
		cure string
	}{
		{&workflow.ChangedError{}, exit.Refused, "--amend"},
		{&workflow.UsageError{}, exit.Usage, ""},
		{&bus.DamagedError{}, exit.Unexpected, "--reset"},
		{fmt.Errorf("a blob: %w", storage.ErrDamaged), exit.Unexpected, "--reset"},
		{workflow.ErrInconsistent, exit.Unexpected, "--reset"},
		{workflow.ErrNewerFormat, exit.Unexpected, ""},
		{errors.New("something else"), exit.Unexpected, ""},
	} {
		got := withCure(refusal(c.err, doc), doc)
		suggests := strings.Contains(got.Error(), "tenaz run prd.md "+c.cure)
		if exit.Of(got) != c.code || suggests != (c.cure != "") {
			t.Errorf("%T: got exit %d and %q", c.err, exit.Of(got), got)
		}
	}
}

func TestWorthNotice(t *testing.T) {
	t.Parallel()
	now := time.Now()
	wait := func(kind step.FaultKind, d time.Duration) workflow.Event {
		return workflow.Event{At: now, Waiting: &workflow.Waiting{Until: now.Add(d), Fault: step.Fault{Kind: kind}}}
	}
	for name, c := range map[string]struct {
		event workflow.Event
		want  bool
	}{
		"the end":             {workflow.Event{Ended: &workflow.Ended{}}, true},
		"a task settles":      {workflow.Event{Settled: &workflow.Settled{}}, false},
		"a short back-off":    {wait(step.Transient, time.Second), false},
		"a long back-off":     {wait(step.Transient, time.Minute), true},
		"a usage limit":       {wait(step.UsageLimit, time.Second), true},
		"a wait is cut short": {wait(step.UsageLimit, 0), false},
	} {
		if got := worthNotice(c.event); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestADurableSubscriberKeepsItsPlace(t *testing.T) {
	t.Parallel()
	p := &Project{Checkout: storage.Checkout{Store: t.TempDir()}}
	for _, c := range []struct {
		opts EventOptions
		run  string
		want int
	}{
		{EventOptions{Durable: "ci"}, "r1", 0},
		{EventOptions{Durable: "ci"}, "r1", 1},
		{EventOptions{Durable: "ci", Since: 7}, "r1", 7},
		{EventOptions{Durable: "ci", Since: 2}, "r1", 8},
		{EventOptions{Durable: "other"}, "r1", 0},
		{EventOptions{Durable: "ci"}, "r2", 0},
		{EventOptions{}, "r1", 0},
	} {
		cursor, err := p.openCursor(c.opts, c.run)
		if err != nil {
			t.Fatal(err)
		}
		if cursor.at != c.want {
			t.Errorf("%+v of %s starts at %d, want %d", c.opts, c.run, cursor.at, c.want)
		}
		if err := cursor.advance(); err != nil {
			t.Fatal(err)
		}
		cursor.close()
	}
}
