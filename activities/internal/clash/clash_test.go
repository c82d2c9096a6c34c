package clash

import (
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func hint(t *testing.T, text string) plan.Hint {
	t.Helper()
	p, problems := plan.Parse([]byte("## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds [" + text + "]\n"))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p.Tasks[0].Criteria[0].Hints[0]
}

func TestUndoes(t *testing.T) {
	then := Then{
		Files: []string{"a.txt", "old/a.txt", "scripts/shim.sh", "dist/app.js", "tests/legacy/a_test.py"},
		Read:  func(string) ([]byte, error) { return []byte("version = 1 # legacy\nname = x\n"), nil },
		ReadNow: func(string) ([]byte, error) {
			return []byte("beta feature\nbeta(1)\ndebug = on\nprint(version)\nprint(x)\neval(x)\n"), nil
		},
	}
	for _, c := range []struct {
		earlier, later string
		want           bool
	}{
		{"file-exists: old/a.txt", "file-absent: old/a.txt", true},
		{"grep: x in old/a.txt", "file-absent: old", true},
		{"file-exists: older/a.txt", "file-absent: old", false},
		{"file-exists: a.txt", "shell: test ! -e a.txt", true},
		{"shell: [ -f a.txt ]", "shell: ! test -f ./a.txt", true},
		{"shell: sh scripts/shim.sh", "file-absent: scripts/shim.sh", true},
		{"shell: go test ./old/...", "file-absent: old", true},
		{"shell: go test ./old/...", "shell: test ! -d old", true},
		{"shell: go test ./old/...", "shell: test ! -f old", false},
		{"grep: x in a.txt", "shell: test ! -d a.txt", false},
		{"shell: go test -count=1 -v ./old/...", "file-absent: old", true},
		{"shell: npm run dist", "file-absent: dist", false},
		{"shell: cc main.c -o bin/app", "file-absent: bin/app", false},
		{"shell: sh build.sh bin/app", "file-absent: bin/app", false},
		{"shell: pytest --ignore tests/legacy", "file-absent: tests/legacy", false},
		{"shell: pytest -q tests/legacy", "file-absent: tests/legacy", true},
		{"shell: node --test old/a.txt", "file-absent: old", true},
		{"shell: test -x scripts/shim.sh", "file-absent: scripts/shim.sh", true},
		{"shell: test ! -x scripts/shim.sh", "file-absent: scripts/shim.sh", false},
		{"shell: grep -q x a.txt", "file-absent: a.txt", true},
		{"shell: grep -q a.txt NOTES", "file-absent: a.txt", false},
		{`no-grep: ^.*eval\( in a`, `grep: eval\( in a`, false},
		{`no-grep: ^\s*print\( in a`, `grep: \bprint\( in a`, false},
		{`grep: \blegacy\b in a`, `no-grep: ^\s*legacy\b in a`, false},
		{"http: POST http://localhost:1/a -> 201", "http: POST http://localhost:1/a -> 409", false},
		{"shell: go test ./...", "file-absent: test", false},
		{"shell: go test ./...", `shell: test ! -e "old.txt"`, false},
		{"shell: go test ./...", "shell: test ! -e $OLD", false},
		{`shell: test -e "a.txt"`, `shell: test ! -e "b.txt"`, false},
		{"shell: cat a.txt && go test ./...", "file-absent: a.txt", false},
		{"file-absent: build", "file-exists: build/out", true},
		{"file-absent: build", "shell: rm -rf build", false},
		{"grep: version = 1 in a", "no-grep: version = 1 in a", true},
		{"grep: version = 1 in a", "no-grep: = 1 in a", true},
		{"grep: version = 1 in a", "no-grep: legacy in a", false},
		{"grep: version = 1 in a", "no-grep: version = 1 in b", false},
		{"no-grep: beta in a", "grep: beta feature in a", true},
		{`no-grep: \bbeta\b in a`, `grep: \bbeta\(.*\) in a`, true},
		{`no-grep: \bbeta\b in a`, `grep: beta\(.*\) in a`, false},
		{"no-grep: ^debug in a", "grep: debug in a", false},
		{"no-grep: ^debug in a", "grep: ^debug = on in a", true},
		{"grep: version in a", "no-grep: version = 1 in a", false},
		{`grep: version = \d in a`, "no-grep: 1 in a", false},
		{"grep: version in a", `no-grep: \bversion\b in a`, true},
		{`no-grep: \bbeta\b in a`, `grep: beta\w+ in a`, false},
		{"no-grep: beta in a", "grep: gamma in a", false},
		{"grep: ^## in a count:3", "grep: ^## in a count:4", true},
		{"grep: ^## in a min:3", "grep: ^## in a count:4", false},
		{"http: GET http://localhost:1/a -> 200", "http: GET http://localhost:1/a -> 410", true},
		{"http: GET http://localhost:1/a -> 200", "http: GET http://localhost:1/b -> 410", false},
		{`no-grep: exec\(|print\( in a`, `grep: print\(version\) in a`, true},
		{`no-grep: eval\(|print\( in a`, `grep: print\(version\) in a`, false},
		{`no-grep: print\(.*\) in a`, `grep: print\(version\) in a`, false},
		{"grep: Hello in out/index.html", "file-absent: out", false},
		{"shell: make check", "shell: make other", false},
	} {
		if got := Undoes(hint(t, c.later), hint(t, c.earlier), then); got != c.want {
			t.Errorf("[%s] then [%s]: %v", c.earlier, c.later, got)
		}
	}
}
