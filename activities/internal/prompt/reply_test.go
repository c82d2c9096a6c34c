package prompt

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestReadDiagnosis(t *testing.T) {
	const halt = `{"verdict": "halt_task", "confidence": "High", "hypothesis": "a {brace}", "guidance": "ééé"}`
	want := step.Diagnosis{Verdict: step.HaltTask, Confidence: step.High, Hypothesis: "a {brace}", Guidance: "éé"}
	for _, reply := range []string{
		halt, "Well {then}:\n```json\n" + halt + "\n```\nGood luck {", `Not {"verdict": "suggest_heal"} but ` + halt,
	} {
		if got, err := ReadDiagnosis(reply, step.Diagnosing, 5); err != nil || got != want {
			t.Errorf("%q: %+v, %v", reply, got, err)
		}
	}
	if _, err := ReadDiagnosis(`{"verdict": "retry_with_guidance"}`, step.PostMortem, 5); err == nil {
		t.Error("a post-mortem gave guidance")
	}
}

func TestAnyReplyIsAKnownVerdictOrNone(t *testing.T) {
	pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		`{"verdict":"passed"}`, `{"verdict":"halt_task","guidance":"`, `"}`, `{"verdict":"suggest_heal","confidence":0.9}`, `{"verdict":`, `true}`, "{",
	})))
	read := 0
	for seed := range 2000 {
		d, err := ReadDiagnosis(strings.Join(pieces.Example(seed), ""), step.Diagnosing, 8)
		if err != nil {
			continue
		}
		read++
		if !slices.Contains([]step.Verdict{step.HaltTask, step.SuggestHeal}, d.Verdict) || len(d.Guidance) > 8 || !utf8.ValidString(d.Guidance) {
			t.Fatalf("seed %d: %+v", seed, d)
		}
	}
	if read == 0 {
		t.Error("no generated reply was a diagnosis")
	}
}

func TestBlockedIsOnlyTheLastLine(t *testing.T) {
	for reply, want := range map[string]string{
		"I tried.\nBLOCKED: no key\n": "no key", "**BLOCKED:** no key": "no key", "BLOCKED:": "no reason given",
		"BLOCKED: at first\nbut then it worked": "", "It is not BLOCKED: fine": "", "": "",
	} {
		if got := Blocked(reply); got != want {
			t.Errorf("%q: %q", reply, got)
		}
	}
}
