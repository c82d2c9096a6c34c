package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobsMatch(t *testing.T) {
	for _, c := range []struct{ glob, yes, no string }{
		{"*.go", "a.go", "b/a.go"},
		{"**/*.go", "b/c/a.go", "a.goo"},
		{"docs/**", "docs/a/b.md", "docs2/a.md"},
		{"docs", "docs/a/b.md", "a/docs/b.md"},
		{"./docs/", "docs/a.md", "docs.md"},
		{"a.{go,rs}", "a.rs", "a.py"},
		{"pages/[id].tsx", "pages/[id].tsx", "pages/a.tsx"},
		{`pages/\[id\]/*`, "pages/[id]/a", "pages/i/a"},
	} {
		if g := (Globs{c.glob}); g.Validate() != nil || !g.Match(c.yes) || g.Match(c.no) {
			t.Errorf("%+v: got %v, %v, %v", c, g.Validate(), g.Match(c.yes), g.Match(c.no))
		}
	}
}

func TestGlobsValidate(t *testing.T) {
	for glob, want := range map[string]string{
		"!a": "negated", "/a": "repository root", "../a": "repository root", "": "empty", ".": "everything", "a//b": "empty",
		`a\b.go`: "backslash", "a[": "malformed", "{a,b": "malformed", "`a` `b`": "backtick",
	} {
		if err := (Globs{"sound", glob}).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", glob, err, want)
		}
	}
}

func TestGlobsLiterals(t *testing.T) {
	if got := (Globs{"./a.go", "*.go", "b/", "{c,d}", "[id].tsx"}).Literals(); !slices.Equal(got, []string{"a.go", "[id].tsx"}) {
		t.Errorf("got %q", got)
	}
}
