package lint

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestAFallbackNeedsAModelForEachEffort(t *testing.T) {
	t.Parallel()
	settings := config.Default()
	settings.Roles.Executor = config.Executor{Provider: config.Anthropic, Fallback: []config.Provider{config.Gemini}}
	settings.EffortMap[config.Anthropic]["huge"] = "opus"
	problems := Unrunnable(plan.Plan{Tasks: []plan.Task{{ID: "task-a", Effort: "huge"}}}, settings)
	if len(problems) != 1 || !strings.Contains(problems[0].Message, "effort_map.gemini") {
		t.Errorf("the problems are %v", problems)
	}
}
