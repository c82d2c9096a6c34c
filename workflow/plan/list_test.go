package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestPlainListsAreRead(t *testing.T) {
	for want, values := range map[string][]string{
		"a.sh": {
			"a.sh (leave it be, please (really))", "a.sh   # the evidence, b.sh", "a.sh #evidence", "a.sh.", "a.sh (why).", "/a.sh", "**a.sh**", "**`a.sh`**",
			"`a.sh`.", `"a.sh"`, "“a.sh”", "[a.sh](a.sh)", "[`a.sh`](../a.sh)", "[the check](./a.sh)", "[a.sh](https://a.test/x)", "[a.sh] (why)", "a.sh, a.sh;",
		},
		"a.sh|b.sh": {
			"a.sh and b.sh", "a.sh, and b.sh.", "a.sh; b.sh", "a.sh;b.sh", "a.sh & b.sh", "a.sh (one), b.sh (two)", "[a.sh, b.sh].", "[a.sh], [b.sh]", "`[a.sh, b.sh]`",
			"[a.sh](a.sh), [b.sh](b.sh)", "a.sh and\nb.sh", "a.sh, # one\n  b.sh # two", "\n- a.sh # one\n- b.sh (two)", "\n- [ ] a.sh\n- [x] b.sh",
		},
		"":                             {"none (yet)", "None.", "(none)", "[] # nothing", "# nothing"},
		"ci/a.sh":                      {"[a.sh](ci/a.sh)"},
		"./a.sh":                       {"./a.sh"},
		"{a,b}.sh":                     {"{a, b}.sh", "`{a, b}.sh`"},
		"my notes (old).txt|and|x.":    {"`my notes (old).txt`, `and`, `x.`"},
		"app/(auth)/**|(shop)/a|#a#":   {"app/(auth)/**, (shop)/a, #a#"},
		"[id].tsx|[id]|[id]/a|it's.md": {"[id].tsx, [id], [id]/a, it's.md"},
		"**/gen/**|**_test.go|__x__":   {"**/gen/**, **_test.go, __x__"},
	} {
		for _, value := range values {
			p, problems := Parse([]byte(taskText("a", "**Frozen**: "+value, "[manual]")))
			if got := strings.Join(p.Tasks[0].Frozen, "|"); got != want || problems != nil || p.Tasks[0].Description != "" {
				t.Errorf("%q: got %q, %+v, want %q", value, got, problems, want)
			}
		}
	}
}

func TestAmbiguousListsAreRefused(t *testing.T) {
	for want, values := range map[string][]string{
		"no comma between":    {"a.sh b.sh", "`a.sh` `b.sh`", "a.sh or b.sh", "a.sh — the evidence", "a (1).pdf", "a.sh (open", "a.sh\n  b.sh", "a.sh (why) b.sh"},
		"only a remark":       {"a.sh (and b.sh)", "tests/** (except tests/new.go)", "copy (1)", "a.sh (b.sh too)", "a.sh (and Makefile)", "a.sh # and b.sh", "t/** (apart from t/a.go)"},
		"one item or several": {"`a.sh, b.sh`", `"a.sh; b.sh"`},
		"never closed":        {"`a.sh", "[a.sh, b.sh"},
		"the link could mean": {"[a.sh](b.sh)", "[the check](../a.sh)"},
		"not part of the":     {"a.sh\nb.sh", "a.sh\nMakefile", "a.sh\n- b.sh", "\n\na.sh", "\n```\na.sh\n```"},
		"a line of its own":   {"a.sh, Skills: b"},
	} {
		for _, value := range values {
			_, got := Parse([]byte(taskText("a", "**Frozen**: "+value, "[manual]")))
			if len(got) != 1 || !strings.Contains(got[0].Message, want) {
				t.Errorf("%q: got %+v, want %q", value, got, want)
			}
		}
	}
}

func TestEveryListKeyReadsAlike(t *testing.T) {
	const value = ": [task-a](#task-a) (why) and **task-b**. # done\n"
	keys := "**Depends-on**" + value + "**Supersedes**" + value + "**Skills**" + value + "**Runs-on**" + value
	got := mustParse(t, taskText("a", "", "[manual]")+taskText("b", "", "[manual]")+taskText("c", keys, "[manual]")).Tasks[2]
	want := []string{"task-a", "task-b"}
	if !slices.Equal(got.DependsOn, []TaskID{"task-a", "task-b"}) || !slices.Equal(got.Supersedes, []Superseded{{"task-a", 0}, {"task-b", 0}}) ||
		!slices.Equal(got.Skills, want) || !slices.Equal(got.RunsOn, want) {
		t.Errorf("got %+v", got)
	}
}
