package plan

import (
	"fmt"
	"strings"
	"testing"
)

// graph writes a PRD from tasks such as "a:b,c", five lines to each.
func graph(tasks string) string {
	var source strings.Builder
	for task := range strings.FieldsSeq(tasks) {
		id, needs, _ := strings.Cut(task, ":")
		if needs != "" {
			needs = "task-" + strings.ReplaceAll(needs, ",", ", task-")
		}
		fmt.Fprintf(&source, "## Task: task-%s — T\n**Effort**: low\n**Depends-on**: [%s]\n### Acceptance Criteria\n- [ ] holds [shell: make]\n", id, needs)
	}
	return source.String()
}

// chain writes n tasks that each depend on the next.
func chain(n int) string {
	var tasks strings.Builder
	for i := 1; i < n; i++ {
		fmt.Fprintf(&tasks, "%d:%d ", i, i+1)
	}
	return graph(fmt.Sprint(&tasks, n))
}

func TestOrder(t *testing.T) {
	for tasks, want := range map[string]string{
		"c a b":             "[c a b]",
		"a:c b c d":         "[b c a d]",
		"a b:a c":           "[a b c]",
		"d:b,c,b c:a b:a a": "[a c b d]",
	} {
		if got := strings.ReplaceAll(fmt.Sprint(mustParse(t, graph(tasks)).Order()), "task-", ""); got != want {
			t.Errorf("%s: got %s, want %s", tasks, got, want)
		}
	}
}

func TestGraphProblems(t *testing.T) {
	for _, c := range []struct {
		source string
		want   []string
	}{
		{graph("a:a"), []string{"3: the task depends on itself"}},
		{graph("a a"), []string{`6: the id "task-a" is already used on line 1`}},
		{graph("login logon:logn"), []string{`8: Depends-on names "task-logn", which is no task; did you mean "task-login"?`}},
		{strings.Replace(graph("a b:a"), "[task-", "[", 1), []string{`did you mean "task-a"?`}},
		{graph("a:elsewhere"), []string{"list ids from this PRD"}},
		{graph("x:a a:b b:c c:a"), []string{"8: tasks depend on each other in a cycle: task-a -> task-b -> task-c -> task-a;"}},
		{graph("a:c,b b:a c:d d:c"), []string{"task-a -> task-b -> task-a", "task-c -> task-d -> task-c"}},
		{strings.Replace(chain(100), "[]", "task-1", 1), []string{"task-20 -> (79 more) -> task-100 -> task-1;"}},
	} {
		_, got := Parse([]byte(c.source))
		if len(got) != len(c.want) {
			t.Fatalf("got %+v, want %q", got, c.want)
		}
		for i, p := range got {
			if p.Family != badGraph || !strings.Contains(fmt.Sprintf("%d: %s", p.Line, p.Message), c.want[i]) {
				t.Errorf("got %+v, want %q", p, c.want[i])
			}
		}
	}
}
