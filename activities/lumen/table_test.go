package lumen

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

func write(tb testing.TB, root, name, content string) {
	tb.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		tb.Fatal(err)
	}
}

func indexOf(tb testing.TB, root string) Index {
	return Index{Files: storage.Folder(root), Dir: tb.TempDir(), Settings: config.Default().Lumen}
}

func hint(tb testing.TB, text string) plan.Hint {
	tb.Helper()
	p, problems := plan.Parse([]byte("# PRD: x\n## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds [" + text + "]\n"))
	if len(problems) > 0 {
		tb.Fatalf("%s: %s", text, problems[0].Message)
	}
	return p.Tasks[0].Criteria[0].Hints[0]
}

// Each archive in testdata/LANGUAGE is a tree. Above its files it has lines of
// "pass HINT", or of "fail HINT => part of the message".
func TestTables(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	tables, _ := filepath.Glob("testdata/*/*.txtar")
	for _, table := range tables {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(table, "testdata/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			if !syntax.Available && filepath.Base(filepath.Dir(table)) != "go" {
				t.Skip("this build has no cgo")
			}
			archive, err := txtar.ParseFile(table)
			if err != nil {
				t.Fatal(err)
			}
			root := t.TempDir()
			for _, f := range archive.Files {
				write(t, root, f.Name, string(f.Data))
			}
			// The first has nothing but its parsers, and the second what earlier hints left.
			kept := indexOf(t, root)
			for _, x := range []Index{{Files: kept.Files, Settings: kept.Settings}, kept} {
				for line := range strings.Lines(string(archive.Comment)) {
					if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
						expect(t, x, line)
					}
				}
				if t.Failed() {
					return
				}
			}
		})
	}
}

func expect(tb testing.TB, x Index, line string) {
	tb.Helper()
	verdict, rest, _ := strings.Cut(line, " ")
	text, why, _ := strings.Cut(rest, " => ")
	if verdict != "pass" && (verdict != "fail" || why == "") {
		tb.Fatalf("%s: say pass, or fail and why", line)
	}
	if c := x.Check(tb.Context(), hint(tb, text)); c.Passed != (verdict == "pass") || !strings.Contains(c.Message, why) {
		tb.Errorf("%s\n\tpassed is %v: %s", line, c.Passed, c.Message)
	}
}
