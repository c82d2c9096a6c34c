package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// voyageText lets a test write backticks as ´.
func voyageText(text string) []byte { return []byte(strings.ReplaceAll(text, "´", "`")) }

const tidePlan = `# Tides

Some background.

## Steps

### Step 1: Read the table
- **Files:** ´tide.go´
- **Verify:** ´go test -run TestRead* .´ → expected: ´ok´
- **Regression**: ´make test´

´´´
Verify: ´rm x´
### Step 9: an example
´´´

### Step 2 — Print it
Files: main.go
Verify that ´main´ stays short.
verify: the table prints,
  by ´bash tests/print.sh´
End to end: ´bash tests/e2e.sh´

## Verification
Run these last.
- [ ] all is well: ´npm test´

## Risks
- ´npm test´ is slow
`

func TestVoyagePlan(t *testing.T) {
	p, problems := Parse(voyageText(tidePlan))
	if problems != nil || p.Warnings != nil || p.Format != VoyagePlan || p.Title != "Tides" {
		t.Fatal(problems, p)
	}
	var got []string
	for _, task := range append(p.Tasks, Task{Criteria: p.Verification}) {
		for _, c := range task.Criteria {
			got = append(got, fmt.Sprint(task.ID, task.DependsOn, c.Line, " ", c.Role, ": ", c.Hints[0].Command))
		}
	}
	if want := []string{
		"task-step-1[] 9 Verify: go test -run 'TestRead*' .", "task-step-1[] 10 Regression: make test",
		"task-step-2[task-step-1] 20 Verify: bash tests/print.sh", "task-step-2[task-step-1] 22 End-to-end: bash tests/e2e.sh",
		"[] 26 : npm test",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if d := p.Tasks[1].Description; d != "Files: main.go\nVerify that `main` stays short." || !strings.Contains(p.Background, "is slow") {
		t.Errorf("description %q, background %q", d, p.Background)
	}

	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(voyageText(tidePlan))
	for _, source := range [][]byte{wide, voyageText("\ufeff" + strings.ReplaceAll(tidePlan, "\n", "\r\n"))} {
		if same, _ := Parse(source); !reflect.DeepEqual(same, p) {
			t.Errorf("got %+v", same)
		}
	}
	ticked, _ := Parse(voyageText("---\nplan_version: 1\n---\n" + strings.Replace(tidePlan, "[ ]", "[x]", 1)))
	edited, _ := Parse(voyageText(strings.Replace(tidePlan, "well: ´npm test", "well: ´pytest", 1)))
	if same, other := Compare(p, ticked), Compare(p, edited); same != nil || len(other) != 1 || other[0].String() != "edited: Verification" {
		t.Errorf("got %v and %v", same, other)
	}
}

func TestNothingInAVoyageDocumentIsDroppedInSilence(t *testing.T) {
	const step, gate, brief = "### Step 1: A\n- Verify: ´pytest´\n", "### Step 1: A\nVerify: ´pytest´\n## Verification\n", "# B\n## Success Criteria\n"
	for source, want := range map[string]string{
		"### Step 1: A\nVerify: ´./app´":               "error 2 PLAN_STEP_VERIFY_NOT_RUNNABLE",
		"### Step 1: A\nVerify: by eye":                "error 2 PLAN_STEP_VERIFY_NOT_RUNNABLE",
		"### Step 1: A\nVerify: ´app´ works: ´pytest´": "error 2 PLAN_STEP_VERIFY_NOT_RUNNABLE",
		"### Step 1: A\nRegression: ´pytest´":          "error 1 PLAN_STEP_VERIFY_NOT_RUNNABLE",
		step + "  - ´make test´":                       "error 3 PLAN_STEP_VERIFY_NOT_RUNNABLE",
		step + "- Regression: none":                    "error 3 PLAN_STEP_REGRESSION_NOT_RUNNABLE",
		step + "**Regression** ´a | b´":                "error 3 PLAN_STEP_REGRESSION_NOT_RUNNABLE",
		step + "- **End-to-end (slow):** ´./app´":      "error 3 PLAN_END_TO_END_NOT_RUNNABLE",
		step + "## Last\nEnd-to-end: ´./app´":          "error 4 PLAN_END_TO_END_NOT_RUNNABLE",
		gate + "1. it looks right":                     "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "Then ´make test´.":                     "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "´´´sh\nmake test\n´´´":                 "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		step + "- Regresion: ´make test´":              "error 3 grammar",
		step + "- Regression test: ´make test´":        "error 3 grammar",
		step + "- E2E: ´make test´":                    "error 3 grammar",
		step + "#### Regression\n´make test´":          "error 3 grammar",
		step + "- [ ] it is there [file-exists: a]":    "error 3 grammar",
		step + step: "error 3 grammar",
		step + "## Step 2: B\nVerify: ´pytest´":            "error 3 grammar",
		step + "### Setp 2: B\nVerify: ´pytest´":           "error 4 grammar",
		step + "## Verifcation\n- ´pytest´":                "error 3 grammar",
		step + "## Success Criteria\n- ´pytest´":           "error 4 grammar",
		step + "  - and also ´make test´":                  "warning 3 unchecked-command",
		gate + "- ´pytest´ and ´make test´":                "warning 4 unchecked-command",
		brief + "- ´pytest´\n- users like it":              "warning 4 BRIEF_SC_NOT_RUNNABLE",
		brief + "- ´./app´\n## Notes\n- ´./app´ is a tool": "warning 3 BRIEF_SC_NOT_RUNNABLE",
		brief: "error 1 grammar",

		step + "## Final Verification\n´´´\nmake test\n´´´":                   "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "\n    tides check":                                            "error 5 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "- ´pytest´\n    make test":                                    "error 5 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "Use ´make test && make lint´ last.":                           "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "Then run ´tides´.":                                            "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "| A | B |\n|--|--|\n| a | make test |":                        "error 4 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "A|B\n--|--\na|b":                                              "error 5 PLAN_VERIFICATION_NOT_RUNNABLE",
		gate + "From ´src´:\n- ´pytest´":                                      "warning 4 unchecked-command",
		gate:                                                                  "error 3 grammar",
		gate + "Look it over.\n## Notes":                                      "error 3 grammar",
		step + "\n**Verification**\n\n- ´make test´":                          "error 6 grammar",
		step + "- Verification:\n  - ´make test´\n- Checkpoint: ´git commit´": "error 4 grammar",
		step + "## Acceptance\n- ´make test´":                                 "error 4 grammar",
		step + "## Acceptance\n´´´\nmake test\n´´´":                           "error 5 grammar",
		step + "## Acceptance\n- ´Read´ is quick":                             "warning 4 unchecked-command",
		step + "## Regression risks\n- ´make test´ is slow":                   "warning 4 unchecked-command",
		step + "#### Verification\n- ´make test´":                             "error 3 grammar",
		step + "- **Regression tests:** ´npm test && npm run lint´":           "error 3 grammar, error 3 PLAN_STEP_REGRESSION_NOT_RUNNABLE",
		step + "## Notes\n- End-to-end test: ´make test´":                     "error 4 grammar",
		step + "- Files: a.go. Verify: ´make test´":                           "error 3 grammar",
		step + "- Regression: ´pytest´. Verify: ´./app´":                      "error 3 grammar",
		step + "- Then verify: ´size´ is set":                                 "warning 3 unchecked-command",
		step + "\n  ´make test´":                                              "warning 4 unchecked-command",
		step + "### Step Two: b\nVerify: ´pytest´":                            "error 3 grammar",
		step + "## Step by step\nEach ´Verify:´ is like ´pytest´.":            "",
	} {
		p, problems := Parse(voyageText(source))
		var got []string
		for _, problem := range problems {
			got = append(got, fmt.Sprint("error ", problem.Line, " ", problem.Family))
		}
		for _, warning := range p.Warnings {
			got = append(got, fmt.Sprint("warning ", warning.Line, " ", warning.Family))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %v %v, want %s", source, problems, p.Warnings, want)
		}
	}
}

func TestOtherWaysToWriteACheckAreRead(t *testing.T) {
	for text, inGate := range map[string]bool{
		"## Final Verification\n- ´make test´":            true,
		"## Verification (run at the end)\n- ´make test´": true,
		"## Verification Steps\n- ´make test´":            true,
		"\nVerification\n---\n- ´make test´":              true,
		"\nVerification\n===\n- ´make test´":              true,
		"- ✅ Regression: ´make test´":                     false,
		"- **✔️ Regression:** ´make test´":                false,
	} {
		p, problems := Parse(voyageText("### Step 1: A\n- Verify: ´pytest´\n" + text))
		if problems != nil || p.Warnings != nil {
			t.Fatal(text, problems, p.Warnings)
		}
		got := p.Tasks[0].Criteria[1:]
		if inGate {
			got = p.Verification
		}
		if len(got) != 1 || got[0].Hints[0].Command != "make test" {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestATaskHeadingMakesAPRD(t *testing.T) {
	for _, heading := range []string{"## Task: task-a — A", "## Task 1: A"} {
		if p, _ := Parse(voyageText("## Success Criteria\n- ´pytest´\n" + heading + "\n### Step 1: A\nVerify: ´pytest´")); p.Format != "" {
			t.Errorf("%s: read as %s", heading, p.Format)
		}
	}
}

func FuzzVoyage(f *testing.F) {
	f.Add(voyageText(tidePlan))
	f.Fuzz(func(t *testing.T, source []byte) {
		p, problems := Parse(source)
		if p.Format != VoyagePlan || problems != nil {
			return
		}
		for _, task := range append(p.Tasks, Task{Criteria: p.Verification}) {
			for _, c := range task.Criteria {
				if c.Hints[0].Words == nil {
					t.Errorf("line %d would reach a shell", c.Line)
				}
			}
		}
	})
}
