package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/text"
)

func withKeys(keys ...string) string {
	return strings.Replace(withCriterion("it holds [shell: make]"), "**Effort**: low", strings.Join(keys, "\n"), 1)
}

func TestARemarkMayFollowAnyValue(t *testing.T) {
	t.Parallel()
	task := mustParse(t, withKeys("**Effort**: high   # hard", "**Depends-on**: [] # none yet", "**Max-Attempts**: 2 # or so, at most",
		"**Agent-timeout**: 5m # a guess (s/m/h)", "**Category**: C# issue #12 # for the report", "**Skills**: tidy # one, for now",
		"**Frozen**: api/*.json # what must not move")).Tasks[0]
	got := fmt.Sprintf("%s|%v|%d|%s|%v|%v", task.Effort, task.DependsOn, task.MaxAttempts, task.Category, task.Skills, task.Frozen)
	if want := "high|[]|2|C# issue #12|[tidy]|[api/*.json]"; got != want || task.AgentTimeout != 5*time.Minute {
		t.Errorf("got %s and %v, want %s", got, task.AgentTimeout, want)
	}
	if got := mustParse(t, withKeys("**Effort**: low", "**Category**: `a # b`")).Tasks[0].Category; got != "a # b" {
		t.Errorf("a quoted value became %q", got)
	}
}

func TestBackticksAroundACommand(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"`make test`":               "make test",
		"`make test` timeout:5s":    "make test",
		"`make test timeout:5s`":    "make test",
		"`` test `cat a` = b ``":    "test `cat a` = b",
		"`go env GOPATH`/bin/check": "`go env GOPATH`/bin/check",
	} {
		if got := mustParse(t, withCriterion("it holds [shell: "+typed+"]")).Tasks[0].Criteria[0].Hints[0].Command; got != want {
			t.Errorf("%s: got %q", typed, got)
		}
	}
	for _, typed := range []string{"`make a` && `make b`", "`make test` passes", "cd web && `make test`", "`test -f a/b`.", "`make a`: `make b`"} {
		if _, problems := Parse([]byte(withCriterion("it holds [shell: " + typed + "]"))); !strings.Contains(fmt.Sprint(problems), "is in backticks") {
			t.Errorf("%s: got %v", typed, problems)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ form, open, shut string }{
		{withCriterion("x [shell: %s]"), "$( ", " )"},
		{withCriterion("x [shell: %s]"), "if ", "; then :; fi"},
		{withCriterion("x [grep: %s in a.txt]"), "(", ")"},
		{withKeys("**Effort**: low", "**Frozen**: %s"), "{", "}"},
	} {
		nested := func(n int) string {
			return fmt.Sprintf(c.form, strings.Repeat(c.open, n)+"true"+strings.Repeat(c.shut, n))
		}
		mustParse(t, nested(text.MaxDepth))
		if _, problems := Parse([]byte(nested(text.MaxDepth + 1))); !strings.Contains(fmt.Sprint(problems), "more than 100 levels") {
			t.Errorf("%q: got %v", c.open, problems)
		}
	}
	mustParse(t, withCriterion("x [shell: true"+strings.Repeat(" && (true)", 2*text.MaxDepth)+"]"))
	if _, problems := Parse([]byte(withCriterion("x [shell: " + strings.Repeat("$(", 100_000) + "]"))); !strings.Contains(fmt.Sprint(problems), "128 KiB") {
		t.Errorf("a long command: got %v", problems)
	}
}
