package tree

import (
	"errors"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestPrune(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put dir/same; put f old")
	old := p.snap()
	p.sh("put f kept")
	kept := p.snap()
	p.sh("put f last")
	last := p.snap()
	other := p.at(".")
	other.snap()

	for _, keep := range [][]step.Tree{{kept}, {kept, old}} {
		ok(t, p.Prune(t.Context(), keep, []step.Tree{old, kept, last}))
		ok(t, p.Check(t.Context(), []step.Tree{kept}, nil))
		p.wantText(kept, "dir/same", "x")
		if _, err := p.Changes(t.Context(), old, kept); !errors.Is(err, storage.ErrPruned) || errors.Is(err, storage.ErrDamaged) {
			t.Error(err)
		}
	}

	// A process that was open all along stores a pruned tree again.
	if again := other.snap(); again != last {
		t.Errorf("got %s, want %s", again, last)
	}
	ok(t, p.CheckNotPruned(t.Context(), last))
	p.wantText(last, "f", "last")
}
