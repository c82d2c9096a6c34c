package lesson

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const sample = `---
schema: 1
match:
  hint_types: [shell]
  command_head: pytest
  path_prefixes:
    - tests/api/
source:
  kind: IntentReview
  notes: [keys, of, its, own]
created_at: 2026-03-04T05:06:07Z
---

Seed the database first.

---

It takes a minute.
`

func parse(t *testing.T, source string) Lesson {
	t.Helper()
	l, err := Parse("lessons/a.md", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := parse(t, sample)
	if want.Body != "Seed the database first.\n\n---\n\nIt takes a minute." || want.CreatedAt.Day() != 4 {
		t.Fatalf("%+v", want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, source := range map[string]string{
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\ufeff" + sample, "UTF-16": utf16,
		"blank line first": "\n" + sample, "one value for a list": strings.Replace(sample, "[shell]", "shell", 1),
	} {
		if got := parse(t, source); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestMalformedFilesNameTheirFault(t *testing.T) {
	const match = "match:\n  hint_types: [shell]\n  command_head: go\n"
	for source, want := range map[string]string{
		"---\n" + match + "require: {scope: prd}\n---\nWords": "write `requires`",
		"Only words.":               "no front matter",
		"---\n" + match:             "no front matter",
		"---\nmatch: [\n---\nWords": "line 2",
		"---\nmatch:\n  command_head: go\n---\nWords":                       "can never match",
		"---\nmatch:\n  command_head: go\n  hint_types: [shel]\n---\nWords": "can never match",
		"---\n" + match + "---\n":                                           "no text",
		"---\nschema: 2\n" + match + "---\nWords":                           "upgrade",
		"---\n" + match + "requires:\n  criterion_matching: '('\n---\n":     "criterion_matching",
		"---\n" + match + "requires:\n  scope: all\n---\n":                  "prd or task",
		sample + strings.Repeat("x", MaxBytes):                              "64 KiB",
	} {
		if _, err := Parse("a.md", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want %q", source, err, want)
		}
	}
}

func tasks(t *testing.T, hints ...string) plan.Plan {
	t.Helper()
	var prd strings.Builder
	for i, h := range hints {
		prd.WriteString("## Task: task-" + string(rune('a'+i)) + " — T\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds " + h + "\n")
	}
	p, problems := plan.Parse([]byte(prd.String()))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p
}

func TestTwoComponentsMustOverlap(t *testing.T) {
	library := []Lesson{parse(t, sample)}
	for hint, want := range map[string]int{
		"[shell: pytest]": 1, "[shell: cd x && A=1 timeout 5 /usr/bin/pytest -q]": 1, "[shell: sh ./tests/api/run.sh]": 1,
		"[shell: make test]": 0, "[shell: echo pytest]": 0, "[file-exists: tests/api/a.py]": 0, "[shell: cat tests/apiary/a]": 0,
	} {
		if got := len(Advice(library, Declared(tasks(t, hint).Tasks[0]))); got != want {
			t.Errorf("%s: %d lessons", hint, got)
		}
	}
}

func TestARetryMatchesOnWhatFailed(t *testing.T) {
	task := tasks(t, "[shell: pytest] [grep: x in docs/a.md]").Tasks[0]
	failed := Failed(task, step.Feedback{Red: []step.Check{{Hint: "grep: x in docs/a.md", Reason: plan.PatternNotFound}}})
	learnt := New("Docs: \"quoted\"\n---\nhere", failed, Source{StallRecovery, "prd-1234", "task-a", 3}, time.Now())
	file, err := learnt.Render()
	if err != nil {
		t.Fatal(err)
	}
	read := parse(t, string(file))
	if read.Path = learnt.Path; !reflect.DeepEqual(read, learnt) || learnt.Match.paths[0] != "docs/" {
		t.Errorf("wrote %+v, and read %+v", learnt, read)
	}
	if got := Advice([]Lesson{parse(t, sample), read}, failed); len(got) != 1 || got[0].Path != learnt.Path {
		t.Errorf("advice %+v", got)
	}
}

func TestObligations(t *testing.T) {
	p := tasks(t, "[shell: pytest a]", "[shell: pytest b]", "[shell: ruff check]")
	for requires, want := range map[string]int{
		"criterion_matching: ruff": 0, "criterion_matching: mypy": 1,
		"{scope: task, criterion_matching: ruff}": 2, "{scope: task, criterion_matching: 'it holds'}": 0,
	} {
		library := []Lesson{parse(t, strings.Replace(sample, "source:", "requires:\n  "+requires+"\nsource:", 1))}
		if got := len(Obligations(library, p)); got != want || len(Advice(library, Declared(p.Tasks[0]))) > 0 {
			t.Errorf("%s: %d unmet", requires, got)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, front := range []string{
		"x: " + strings.Repeat("[", 200) + strings.Repeat("]", 200),
		"requires: {criterion_matching: " + strings.Repeat("(", 200) + strings.Repeat(")", 200) + "}",
	} {
		if _, err := Parse("lessons/a.md", []byte("---\n"+front+"\n---\nText.")); err == nil || !strings.Contains(err.Error(), "100 levels") {
			t.Errorf("%.20s: got %v", front, err)
		}
	}
}
