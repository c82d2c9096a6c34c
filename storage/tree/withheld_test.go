package tree

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

// begin returns the rules with which a run begins, or is resumed.
func (p *project) begin(earlier step.Rules, run string) step.Rules {
	return must(p.Withhold(p.t.Context(), must(p.Rules(p.t.Context(), earlier)), run))
}

func TestAnIgnoredFileStaysOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '.env\nlib/\nnode_modules/\n'; save; put .git/info/exclude notes
		put .env; put app/.env; put lib/key; put node_modules/a/b; put notes`)
	rules := p.begin("", "one")
	p.sh(`put .gitignore; put .git/info/exclude; put lib/new; git add -A`)
	for _, rules = range []step.Rules{rules, must(p.Rules(t.Context(), rules)), p.begin(rules, "one")} {
		p.wantFiles(p.snapIn(step.Scope{Rules: rules}), ".gitignore", "lib/new")
	}
	same(t, must(p.Withheld(t.Context(), rules, []string{".env", "lib/new"})), ".env")

	// Only a new run lets go of a file, and only of one that has been committed.
	p.sh(`git commit -qm notes notes`)
	p.wantFiles(p.snapIn(step.Scope{Rules: p.begin(rules, "one")}), ".gitignore", "lib/new")
	p.wantFiles(p.snapIn(step.Scope{Rules: p.begin(rules, "two")}), ".gitignore", "lib/new", "notes")
}

func TestARuleOfTheAgentsWithholdsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '.env\n'; save`)
	first := p.begin("", "one")
	p.sh(`put .gitignore '.env\nhidden\n'; put hidden; put .env`)
	resumed := must(p.Withhold(t.Context(), first, "one"))
	p.sh(`put .gitignore; git add -A`)
	p.wantFiles(p.snapIn(step.Scope{Rules: must(p.WithholdLike(t.Context(), first, resumed))}), ".gitignore", "hidden")
}

func TestAFrozenIgnoredFileIsHeldAndConcealed(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '.env\n'; save; put .env old`)
	scope := step.Scope{Rules: p.begin("", "one"), Frozen: []string{".env"}}
	from := p.snapIn(scope)
	p.sh(`put .env new; put a`)
	to := p.snapIn(scope)
	p.wantText(to, ".env", "new")
	concealed := must(p.Conceal(t.Context(), scope.Rules, from, to))
	p.wantText(concealed, ".env", "old")
	p.wantFiles(concealed, ".env", ".gitignore", "a")
}

func TestPrivateFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '.env\nsecrets/\nnode_modules/\n'; put tracked; save
		put apps/web/.env; put secrets/prod.env; put node_modules/a/.env; put untracked`)
	var got []string
	for _, path := range must(p.Private(t.Context(), "")) {
		got = append(got, strings.TrimPrefix(path, p.abs("")))
	}
	slices.Sort(got)
	same(t, got, "apps/web/.env", "secrets/prod.env", "untracked")
}
