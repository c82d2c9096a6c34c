package tree

import (
	"errors"
	"os"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestACopyOfAnIgnoredFileIsConcealed(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '*.pem\n.env\n'; put .env.example MODE=example; put old; save
		put .env MODE=example; put a.pem first-secret; put b.pem second-secret; put short.pem x`)
	ctx, scope := t.Context(), step.Scope{Rules: p.begin("", "one")}
	shown := func(from, to step.Tree) []string {
		return must(p.ChangedPaths(ctx, from, must(p.Conceal(ctx, scope.Rules, from, to))))
	}
	from := p.snapIn(scope)
	ok(t, p.NotePrivate(ctx, scope.Rules, from))
	p.sh(`put a.pem a-later-secret`)
	ok(t, p.NotePrivate(ctx, scope.Rules, from))
	p.sh(`put copy first-secret; cp a.pem old; mv b.pem moved; cp short.pem short; cp .env sample; put .env.example MODE=other`)
	to := p.snapIn(scope)
	same(t, shown(from, to), ".env.example", "sample", "short")
	same(t, shown(to, from), ".env.example", "sample", "short")

	// A new run lets go only of what the user has committed.
	p.sh(`git add copy; git commit -qm copy`)
	ok(t, p.RenewPrivate(ctx))
	ok(t, p.NotePrivate(ctx, scope.Rules, to))
	same(t, shown(from, to), ".env.example", "copy", "sample", "short")

	// Damaged notes allow no patch, until a new run sets them aside.
	ok(t, os.WriteFile(p.notes, []byte("damage"), 0o600))
	if _, err := p.Conceal(ctx, scope.Rules, from, to); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	ok(t, p.RenewPrivate(ctx))
	must(p.Conceal(ctx, scope.Rules, from, to))
}
