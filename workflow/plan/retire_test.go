package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// taskText writes a task with one criterion for each string of hints.
func taskText(name, keys string, criteria ...string) string {
	return fmt.Sprintf("## Task: task-%s — T\n**Effort**: low\n%s\n### Acceptance Criteria\n- [ ] it holds %s\n\n", name, keys, strings.Join(criteria, "\n- [ ] it holds "))
}

func TestRetirements(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []Retirement
	}{
		"opposite files, either way round": {
			taskText("a", "", "[file-exists: ./x non-empty] [file-absent: y]") + taskText("b", "", "[file-exists: y]", "[file-absent: x]"),
			[]Retirement{{"task-a", 0, 0, "task-b"}, {"task-a", 0, 1, "task-b"}},
		},
		"opposite searches, whatever the modifiers": {
			taskText("a", "", "[no-grep: q in f]", "[grep: p in f min:2]") + taskText("b", "", "[no-grep: p in ./f] [grep: q in f count:1]"),
			[]Retirement{{"task-a", 0, 0, "task-b"}, {"task-a", 1, 0, "task-b"}},
		},
		"nothing short of an exact opposite": {
			taskText("a", "", "[grep: p in f] [file-exists: d/x] [file-exists: z] [file-absent: z]") + taskText("b", "", "[no-grep: pp in f] [no-grep: p in g] [file-absent: f] [file-absent: d]"),
			nil,
		},
		"later is by order, not by line": {
			taskText("a", "**Depends-on**: task-b", "[file-absent: x]") + taskText("b", "", "[file-exists: x]"),
			[]Retirement{{"task-b", 0, 0, "task-a"}},
		},
		"once for each task": {
			taskText("a", "", "[file-exists: x]") + taskText("b", "**Supersedes**: task-a, task-a:1", "[file-absent: x]", "[file-absent: x]") + taskText("c", "", "[file-absent: x]"),
			[]Retirement{{"task-a", 0, 0, "task-b"}, {"task-a", 0, 0, "task-c"}},
		},
		"a criterion and a whole task": {
			taskText("a", "", "[shell: a]", "[shell: b] [manual]") + taskText("b", "", "[shell: c]", "[shell: d]") + taskText("c", "**Supersedes**: task-a: 2, task-b", "[shell: e]"),
			[]Retirement{{"task-a", 1, 0, "task-c"}, {"task-a", 1, 1, "task-c"}, {"task-b", 0, 0, "task-c"}, {"task-b", 1, 0, "task-c"}},
		},
	} {
		if got := mustParse(t, c.source).Retirements(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRetirementsOfTasksThatAlternate(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	var p Plan
	for i := range maxTasks {
		hint := Hint{Kind: []HintKind{FileExists, FileAbsent}[i%2], Path: "x"}
		p.Tasks = append(p.Tasks, Task{ID: TaskID(fmt.Sprint("task-", i)), Criteria: []Criterion{{Hints: []Hint{hint}}}})
	}
	if got := p.Retirements(); len(got) > maxTasks*nearestOpposites || got[0] != (Retirement{"task-0", 0, 0, "task-1"}) {
		t.Errorf("%d retirements, from %v", len(got), got[0])
	}
}

func TestSupersedesRefused(t *testing.T) {
	for value, want := range map[string]string{
		"task-frist":               `did you mean "task-first"?`,
		"task-b:1":                 "supersedes itself",
		"task-last":                `add "task-last" to Depends-on`,
		"task-first:2":             "last criterion is number 1",
		"task-first:0":             "they count from 1",
		"task-first (criterion 1)": "retires the whole task",
		"task-first #1":            "retires the whole task",
		"task-first:x":             "they count from 1",
	} {
		_, problems := Parse([]byte(taskText("first", "", "[manual]") + taskText("b", "**Supersedes**: "+value, "[manual]") + taskText("last", "", "[manual]")))
		if len(problems) != 1 || problems[0].Line != 9 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %+v, want %q on line 9", value, problems, want)
		}
	}
}

func TestSupersedesIsCompared(t *testing.T) {
	with := func(value string) Plan {
		return mustParse(t, taskText("a", "", "[manual]", "[manual]")+taskText("b", "**Supersedes**: "+value, "[manual]"))
	}
	if got := Compare(with("task-a:1, task-a:2"), with("task-a:2, task-a:1")); len(got) > 0 {
		t.Errorf("another order: %v", got)
	}
	if got := fmt.Sprint(Compare(with("task-a:1"), with("task-a:2"))); got != "[task-b: edited Supersedes]" {
		t.Errorf("another number: %s", got)
	}
}
