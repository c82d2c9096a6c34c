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

func TestWhichContentIsPrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore 'dist/\nkeys/\nnode_modules/\n.env\n'; put page first-version; save
		put dist/page first-version; put .env MODE=harmless; put node_modules/a/LICENSE free-for-all
		put keys/key a-made-up-key; put keys/.cache/x`)
	ctx, scope := t.Context(), step.Scope{Rules: p.begin("", "one")}
	from := p.snapIn(scope)
	ok(t, p.NotePrivate(ctx, scope.Rules, from))
	p.sh(`put page second-version; cp .env sample; cp node_modules/a/LICENSE keys/key .`)
	to := p.snapIn(scope)
	shown := func(from, to step.Tree, accepted ...step.Excerpt) []string {
		return must(p.ChangedPaths(ctx, from, must(p.Conceal(ctx, scope.Rules, from, to, accepted...))))
	}
	same(t, shown(from, to), "LICENSE", "page")

	// To a later run, only the stale build has the page's first version, and the code has the copies.
	for range 2 {
		ok(t, p.RenewPrivate(ctx))
		ok(t, p.NotePrivate(ctx, scope.Rules, to))
		same(t, shown(from, to), "LICENSE", "page")
	}

	accepted := step.Excerpt{Tree: to, Path: "sample"}
	same(t, shown(from, to, accepted), "LICENSE", "page", "sample")
	same(t, shown(to, from, accepted), "LICENSE", "page", "sample")
	p.sh(`cp key sample; cp dist/page elsewhere`)
	same(t, shown(from, p.snapIn(scope), accepted), "LICENSE", "page")
}
