package tree

import "testing"

func TestTheStampFollowsWhatACheckCanRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '.env\nlinked\nnode_modules/\n*.log\n*.pyc\nlessons/\n'; put code; save
		put .env; put node_modules/a/b; ln -s code linked`)
	rules := p.begin("", "one")
	for _, c := range []struct {
		script  string
		changes bool
	}{
		{`put .env longer-than-before`, true},
		{`put node_modules/a/c`, true},
		{`rm node_modules/a/b`, true},
		{`put code behind-the-link`, true},
		{`put .tenaz/check.sh`, true},
		{`put .tenaz/held-out/a_test.go`, true},
		{`put other.log`, true},
		{`put a.pyc; put lessons/a.md`, false},
		{`put .tenaz/config.toml; put .tenaz/prd/.run; put .tenaz/prd/prd.json`, false},
		{`put more-code; save`, false},
	} {
		before := must(p.StampIgnored(t.Context(), rules))
		p.sh(c.script)
		if changed := must(p.StampIgnored(t.Context(), rules)) != before; changed != c.changes {
			t.Errorf("%s: changed is %v", c.script, changed)
		}
	}
}
