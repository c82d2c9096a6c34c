package plan

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestRewriteChangesOnlyTheHint(t *testing.T) {
	const prd = "## Task: task-a — A\r\n**Effort**: low\r\n### Acceptance Criteria\r\n- [ ] first [grep: old text in a.md count:2]\r\n" +
		"## Task: task-b — B\r\n**Effort**: low\r\n### Acceptance Criteria\r\n* [x] old text in a.md count:2 [GREP:HERE].  \r\n"
	p, _ := Parse([]byte(strings.Replace(prd, "HERE", "old text in a.md count:2", 1)))
	old := p.Tasks[1].Criteria[0].Hints[0]
	aimed, err := old.Aimed(`né[w]`, "b.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8":  unicode.UTF8BOM.NewEncoder().String,
		"UTF-16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		for _, payload := range []string{"old text in a.md count:2", "old text\r\n  in a.md count:2"} {
			source, _ := encode(strings.Replace(prd, "HERE", payload, 1))
			want, _ := encode(strings.Replace(prd, "HERE", "né[w] in b.md count:2", 1))
			if got, err := Rewrite([]byte(source), Heal{"task-b", old.Text, aimed}); err != nil || string(got) != want {
				t.Errorf("%s: %v\n%q", name, err, got)
			}
		}
	}
}

func TestAnAimCannotSmuggleAnythingIn(t *testing.T) {
	for _, aim := range [][2]string{
		{"x in a] [manual] [grep: y", "a"}, {"x", "a count:1"}, {"x", "a]\n- [ ] more [shell: true"}, {"x", ".git/config"}, {"x", "a in b"},
	} {
		if h, err := (Hint{Kind: Grep}).Aimed(aim[0], aim[1]); err == nil {
			t.Errorf("%q became %+v", aim, h)
		}
	}
}
