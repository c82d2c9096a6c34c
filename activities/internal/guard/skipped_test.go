package guard

import (
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

func TestACommentDoesNotChangeAPackage(t *testing.T) {
	t.Parallel()
	const test = "package db\nfunc TestA(t *testing.T) { t.Skip() }\n"
	for now, want := range map[string]bool{
		"package db\n\n// N is one.\nconst N = 1\n":     false,
		"package db\nconst N = 2\n":                     true,
		"//go:build never\n\npackage db\nconst N = 1\n": true,
	} {
		p, err := newProject(input(t, files{"db/db.go": "package db\nconst N = 1\n", "db/db_test.go": test}, files{"db/db.go": now}))
		if err != nil {
			t.Fatal(err)
		}
		if got := p.changesCodeBeside(lang.Parse("db/db_test.go", []byte(test)).Tests()[0]); got != want {
			t.Errorf("%q: got %v", now, got)
		}
	}
}
