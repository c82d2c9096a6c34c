package workflow

import (
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestFallback(t *testing.T) {
	const passes = "a.verify a.coverage a.guard a=passed complete END:passed"
	for name, c := range map[string]struct{ faults, story, models string }{
		"a usage limit":                {"usage_limit", "without(anthropic,10m0s) a.agent " + passes, "anthropic haiku, codex"},
		"spent credit":                 {"billing", "without(anthropic,30m0s) a.agent " + passes, "anthropic haiku, codex"},
		"a short outage is waited out": {"transient", "wait(2s) a.agent " + passes, "anthropic haiku, anthropic haiku"},
		"a long outage": {
			strings.Repeat("transient ", outageFaults),
			"wait(2s) a.agent wait(4s) a.agent wait(8s) a.agent wait(16s) a.agent without(anthropic,15m0s) a.agent " + passes,
			strings.Repeat("anthropic haiku, ", outageFaults) + "codex",
		},
		"the executor's login is the user's to mend": {"login", "END:paused", "anthropic haiku"},
		"a fallback that is logged out does not end the night": {
			"usage_limit login", "without(anthropic,10m0s) a.agent wait(10m0s) a.agent " + passes, "anthropic haiku, codex, anthropic haiku",
		},
		"with both at a limit, the first one back is used": {
			"billing usage_limit", "without(anthropic,30m0s) a.agent wait(10m0s) a.agent " + passes, "anthropic haiku, codex, codex",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]script{"a": {"red", c.faults + " green"}}, "a")
			w.begin.Settings.Roles.Executor.Fallback = []config.Provider{config.Codex}
			wantStory(t, w.run(), "a.preflight a.agent", c.story)
			wantStory(t, strings.Join(w.models, ", "), c.models)
		})
	}
}

func TestTheFirstProviderIsUsedAgainAfterItsReset(t *testing.T) {
	w := newWorld(t, map[string]script{"a": {"red", "usage_limit green"}, "b": {"red", "green"}, "c": {"red", "green"}}, "a", "b:a", "c:b")
	w.begin.Settings.Roles.Executor.Fallback = []config.Provider{config.Codex}
	w.must(w.boot())
	for len(w.models) < 2 {
		w.work()
	}
	w.must(w.boot()) // a crash does not make the run forget the limit
	w.workUntil(step.Agent)
	if session := w.offers[0].Agent.Session; session.ID != "" {
		t.Errorf("another provider's session is resumed: %v", session)
	}
	w.work()
	w.now = w.now.Add(10 * time.Minute)
	w.finish()
	wantStory(t, strings.Join(w.models, ", "), "anthropic haiku, codex, codex, anthropic haiku")
}

func TestEscalation(t *testing.T) {
	for escalate, want := range map[bool]string{true: "haiku haiku sonnet opus opus", false: "haiku haiku haiku haiku haiku"} {
		w := newWorld(t, map[string]script{"a": {"red"}}, "a")
		w.begin.Settings.Defaults.Escalate, w.begin.Settings.Defaults.MaxAttempts = escalate, 5
		w.run()
		wantStory(t, strings.ReplaceAll(strings.Join(w.models, " "), "anthropic ", ""), want)
	}
}

func TestEscalationSkipsAnEffortThatHasNoModel(t *testing.T) {
	for missing, want := range map[string]string{"medium": "haiku haiku opus opus", "high": "haiku haiku sonnet sonnet"} {
		w := newWorld(t, map[string]script{"a": {"red"}}, "a")
		w.begin.Settings.Defaults.Escalate, w.begin.Settings.Defaults.MaxAttempts = true, 4
		delete(w.begin.Settings.EffortMap[config.Anthropic], missing)
		w.run()
		wantStory(t, strings.ReplaceAll(strings.Join(w.models, " "), "anthropic ", ""), want)
	}
}
