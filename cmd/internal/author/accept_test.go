package author

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestARevisionRetiresJustWhatThePRDDid(t *testing.T) {
	const original = `## Task: task-a — A
**Effort**: low
### Acceptance Criteria
- [ ] one [file-exists: a]
- [ ] two [shell: make a]

## Task: task-b — B
**Effort**: low
**Supersedes**: task-a:2
### Acceptance Criteria
- [ ] three [shell: make b]
`
	parse := func(source string) plan.Plan {
		p, problems := plan.Parse([]byte(source))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		return p
	}
	const first, inserted = "- [ ] one", "- [ ] zero [shell: make]\n- [ ] one"
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{[]string{"make a", "make check-a"}, ""},
		{[]string{first, inserted, "task-a:2", "task-a:3"}, ""},
		{[]string{first, inserted}, "Supersedes"},
		{[]string{"task-a:2", "task-a"}, "Supersedes"},
		{[]string{"task-a:2", "none"}, "Supersedes"},
		{[]string{"[shell: make b]", "[shell: make b] [file-absent: a]"}, "retires the hint [file-exists: a]"},
	} {
		got := dropped(parse(original), parse(strings.NewReplacer(c.edits...).Replace(original)))
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q: got %q, want %q", c.edits, got, c.want)
		}
	}
}
