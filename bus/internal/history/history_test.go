package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s := must(store.Open(t.Context(), dir))
	t.Cleanup(s.Close)
	return s
}

func numbered(n int) []workflow.Event {
	return []workflow.Event{{Version: workflow.FormatVersion, Reopened: &workflow.Reopened{Task: plan.TaskID(fmt.Sprint("task-", n))}}}
}

func fill(t *testing.T, h *History, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		if err := h.Append(t.Context(), numbered(n)); err != nil {
			t.Fatal(err)
		}
	}
}

func load(ctx context.Context, s *store.Store, prd string) ([]workflow.Event, error) {
	h, err := Of(ctx, s, prd)
	if err != nil {
		return nil, err
	}
	return h.Load(ctx)
}

func wantNumbered(t *testing.T, events []workflow.Event, count int) {
	t.Helper()
	if len(events) != count {
		t.Fatalf("%d events, want %d", len(events), count)
	}
	for n, e := range events {
		if *e.Reopened != *numbered(n)[0].Reopened {
			t.Fatalf("event %d is %+v", n, e.Reopened)
		}
	}
}

func TestHistoriesAreKeptApart(t *testing.T) {
	// Too long for a socket's path, too.
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	s := open(t, dir)
	a, b := must(Of(t.Context(), s, "a *.>.md")), must(Of(t.Context(), s, "b.md"))
	fill(t, a, 0, 3)
	fill(t, b, 0, 2)
	fill(t, a, 3, 4)
	wantNumbered(t, must(load(t.Context(), open(t, dir), "a *.>.md")), 4)

	fill(t, a.Successor(), 0, 1)
	s.Close()
	s = open(t, dir)
	wantNumbered(t, must(load(t.Context(), s, "a *.>.md")), 1)
	wantNumbered(t, must(load(t.Context(), s, "b.md")), 2)
	a.store = s
	wantNumbered(t, must(a.Load(t.Context())), 4)
}

func TestARecordMayBeLargerThanAMessage(t *testing.T) {
	s := open(t, t.TempDir())
	big := plan.Plan{Background: strings.Repeat("x", 3<<20)}
	if err := must(Of(t.Context(), s, "p")).Append(t.Context(), []workflow.Event{{Amended: &workflow.Amended{Plan: big}}}); err != nil {
		t.Fatal(err)
	}
	if got := must(load(t.Context(), s, "p"))[0].Amended.Plan; got.Background != big.Background {
		t.Error("the plan came back changed")
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	s := open(t, t.TempDir())
	first, second := must(Of(t.Context(), s, "p")), must(Of(t.Context(), s, "p"))
	fill(t, first, 0, 2)
	if err := second.Append(t.Context(), numbered(7)); err == nil {
		t.Error("both appended")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	s := open(t, t.TempDir())
	h := must(Of(t.Context(), s, "p"))
	must(s.JS.Publish(t.Context(), h.name.subject(), []byte(`{"v":99,"n":1,"events":{"another":"shape"}}`)))
	if _, err := h.Load(t.Context()); !errors.Is(err, workflow.ErrNewerFormat) {
		t.Errorf("error %v", err)
	}
}

func TestAWriterTakesOverFromAHostThatExits(t *testing.T) {
	if testing.Short() {
		t.Skip("restarts the server many times")
	}
	for round := range 5 {
		dir := t.TempDir()
		host, guest := open(t, dir), open(t, dir)
		h := must(Of(t.Context(), guest, "p"))
		fill(t, h, 0, 1+round)
		var closing sync.WaitGroup
		closing.Go(host.Close)
		fill(t, h, 1+round, 40)
		closing.Wait()
		wantNumbered(t, must(load(t.Context(), open(t, dir), "p")), 40)
	}
}

// TestDamageIsNeverSilent flips bytes in, and cuts, every file of a store, both
// as a clean stop and as a kill leaves it.
func TestDamageIsNeverSilent(t *testing.T) {
	if testing.Short() {
		t.Skip("restarts the server many times")
	}
	const records = 12
	stopped, killed := t.TempDir(), t.TempDir()
	s := open(t, stopped)
	fill(t, must(Of(t.Context(), s, "p")), 0, records)
	copyStore(t, stopped, killed)
	s.Close()

	refusals, cases := 0, 0
	for _, pristine := range []string{stopped, killed} {
		for name, content := range files(t, pristine) {
			for how, damaged := range damages(content) {
				dir := t.TempDir()
				copyStore(t, pristine, dir)
				path := filepath.Join(dir, name)
				at := must(os.Stat(path)).ModTime()
				must(0, errors.Join(os.WriteFile(path, damaged, 0o600), os.Chtimes(path, at, at)))
				cases++
				t.Run(filepath.Base(name)+" "+how, func(t *testing.T) {
					// Twice, since the first start rewrites what it finds damaged.
					for range 2 {
						s := must(store.Open(t.Context(), dir))
						events, err := load(t.Context(), s, "p")
						s.Close()
						refusal, refused := errors.AsType[*store.DamagedError](err)
						if !refused {
							wantNumbered(t, must(events, err), records)
							continue
						}
						refusals++
						if filepath.Ext(name) == ".blk" && len(damaged) > 0 && !holds(t, refusal.Kept, damaged) {
							t.Errorf("%s does not hold the damaged file", refusal.Kept)
						}
					}
				})
			}
		}
	}
	if t.Logf("%d kinds of damage, %d refusals", cases, refusals/2); refusals == 0 {
		t.Error("no damage was refused, so none was done")
	}
}

func damages(content []byte) map[string][]byte {
	out := map[string][]byte{}
	if len(content) == 0 {
		return out
	}
	stride := max(len(content)/3, 1)
	if len(content) > 1000 {
		stride = len(content) / 23
	}
	for at := 0; at < len(content); at += stride {
		flipped := append([]byte{}, content...)
		flipped[at] ^= 0x10
		out[fmt.Sprint("flipped at ", at)] = flipped
	}
	for _, keep := range []int{0, len(content) / 2, len(content) - 1} {
		out[fmt.Sprint("cut to ", keep)] = content[:keep]
	}
	return out
}

func files(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	found := map[string][]byte{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && !strings.Contains(name, ".lock") {
			found[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return found
}

// copyStore keeps the files' times, so that damage looks like the disk's own.
func copyStore(t *testing.T, from, to string) {
	for name, content := range files(t, from) {
		path := filepath.Join(to, name)
		at := must(os.Stat(filepath.Join(from, name))).ModTime()
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600), os.Chtimes(path, at, at)))
	}
}

func holds(t *testing.T, dir string, content []byte) bool {
	for _, kept := range files(t, dir) {
		if string(kept) == string(content) {
			return true
		}
	}
	return false
}
