package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/workflow/step"
)

// faultyHost is a worker whose every result names a tree with a file in folder.
type faultyHost struct {
	*activities.WorkerDir
	p      *project
	folder string
}

type faultyGuest struct {
	step.CheckoutCopy
	faultyHost faultyHost
}

func (h faultyHost) CopyOf(ctx context.Context, o step.Origin, p step.Progress) (step.CheckoutCopy, error) {
	guest, err := h.WorkerDir.CopyOf(ctx, o, p)
	return faultyGuest{guest, h}, err
}

func (g faultyGuest) Execute(_ context.Context, s step.Step) (step.Result, error) {
	out, err := g.faultyHost.p.command("sh", "-ec", `cd ../worker/checkouts/*/store/trees
		inner=$(printf '100644 blob %s\tstray\n' "$(echo stray | git hash-object -w --stdin)" | git mktree)
		printf '040000 tree %s\t%s\n' "$inner" "$0" | git mktree`, g.faultyHost.folder).Output()
	return step.Result{Tree: step.Tree(strings.TrimSpace(string(out))), Checked: &step.Checked{Base: s.Base, Suspect: true}}, err
}

func TestAResultThatWouldWriteOutsideTheTreeIsRefused(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"..", ".git", ".tenaz"} {
		p := newProject(t, "-- prd.md --\n# PRD: One\n## Task: task-a — A\n**Effort**: low\n### Description\nA.\n### Acceptance Criteria\n- [ ] a [file-exists: a]\n")
		run := p.start("run", "prd.md", "--remote")
		run.await("pre-flight")

		host, err := activities.OpenWorkerDir(filepath.Join(p.outside, "worker"))
		if err != nil {
			t.Fatal(err)
		}
		store, err := bus.Open(t.Context(), filepath.Join(p.root, ".git", "tenaz"))
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		var working sync.WaitGroup
		working.Go(func() {
			_ = store.Work(ctx, bus.Worker{Name: host.Name(), Jobs: 1, Dir: faultyHost{host, p, folder}, Began: func(step.Header) {}, Warn: func(error) {}})
		})
		code := run.wait()
		stop()
		working.Wait()
		store.Close()
		host.Close()

		mustContain(t, fmt.Sprint("exit ", code, "\n", run.output()), "exit 1\n", "its result was refused", string(host.Name()), folder)
		if _, err := os.Stat(filepath.Join(p.root, folder, "stray")); err == nil {
			t.Errorf("%s/stray was written", folder)
		}
	}
}
