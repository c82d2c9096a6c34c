package workflow

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenaz/tenaz/workflow/step"
)

// consulted keeps only the calls, and the statuses, of a story.
func consulted(story string) string {
	var words []string
	for word := range strings.FieldsSeq(story) {
		_, kind, _ := strings.Cut(word, ".")
		switch kind {
		case "agent", "diagnose", "post_mortem", "learn":
			words = append(words, kind)
		case "":
			if strings.Contains(word, "=") {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestStalls(t *testing.T) {
	for _, c := range []struct {
		name     string
		verdict  step.Verdict
		script   script
		attempts int
		calls    int
		want     string
	}{
		{"guidance, then a lesson", step.RetryWithGuidance, script{"red", "red", "red", "green"}, 3, 20, "agent agent diagnose agent a=passed learn"},
		{"no lesson without a stall", step.RetryWithGuidance, script{"red", "red", "green"}, 3, 20, "agent agent a=passed"},
		{"none from a doubted pass", step.RetryWithGuidance, script{"red", "red", "red", "doubted"}, 3, 20, "agent agent diagnose agent a=passed-pending-review"},
		{"no diagnosis without attempts left", step.RetryWithGuidance, script{"red"}, 2, 20, "agent agent a=failed"},
		{"a halt", step.HaltTask, script{"red"}, 5, 20, "agent agent diagnose a=failed"},
		{"a post-mortem, once, and the task's budget", step.SuggestHeal, script{"red"}, 6, 20,
			"agent agent diagnose agent post_mortem diagnose agent agent agent a=failed"},
		{"none for another failure", step.RetryWithGuidance, script{"red", "red", "red", "red2"}, 4, 20, "agent agent diagnose agent agent a=failed"},
		{"none without guidance", "", script{"red"}, 3, 20, "agent agent diagnose agent a=failed"},
		{"the run's budget", step.RetryWithGuidance, script{"red", "red", "red", "red", "green"}, 4, 1, "agent agent diagnose agent agent a=passed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": c.script}, "a")
			w.reasons(c.verdict)
			w.begin.Plan.Tasks[0].MaxAttempts, w.begin.Settings.Reason.MaxReasonerCallsPerRun = c.attempts, c.calls
			wantStory(t, consulted(w.run()), c.want)
		})
	}
}

func TestTheCostCapCountsTheReasoner(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red"}}, "a")
	w.reasons(step.RetryWithGuidance)
	w.begin.Options.MaxCostUSD = new(2.25)
	if got := w.run(); !strings.HasSuffix(got, "a.diagnose END:cost_cap") {
		t.Error(got)
	}
}

func TestNoReplyTurnsARedCheckGreen(t *testing.T) {
	diagnoses := rapid.Ptr(rapid.Custom(func(t *rapid.T) step.Diagnosis {
		verdicts := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"passed", "retry_with_guidance", "suggest_heal", "halt_task"}))
		return step.Diagnosis{Verdict: step.Verdict(verdicts.Draw(t, "verdict")), Hypothesis: rapid.String().Draw(t, "hypothesis"), Guidance: rapid.String().Draw(t, "guidance")}
	}), true)
	reds := rapid.SliceOfN(rapid.SampledFrom([]string{"red", "red", "red2", "frozen", "uncovered", "lost"}), 1, 5)
	for seed := range 500 {
		w := newWorld(t, map[string]script{"a": append(script{"red"}, reds.Example(seed)...)}, "a")
		w.reasons("")
		w.reply = func(s step.Step) *step.Diagnosis { return diagnoses.Example(10*seed + s.Attempt) }
		w.begin.Plan.Tasks[0].MaxAttempts = 6
		if got := w.run(); !strings.HasSuffix(got, "a=failed END:failed") || !strings.Contains(got, "diagnose") && strings.Contains(got, "#2:criteria_failed stalled") {
			t.Fatalf("seed %d: %s", seed, got)
		}
	}
}
