package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestActionsShowNoPartOfASecret(t *testing.T) {
	t.Parallel()
	madeUp := strings.Repeat("Z", 40)
	atTheCut := strings.Repeat("a ", maxDetail/2-5) + "ghp_" + madeUp
	for provider, output := range map[config.Provider]string{
		config.Anthropic: `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"` + atTheCut + `"}}]}}`,
		config.Command:   atTheCut + "\n-----BEGIN " + "PRIVATE KEY-----\n" + madeUp,
	} {
		var shown []step.Action
		r := NewReader(Call{Model: config.Role{Provider: provider}}, func(a step.Action) { shown = append(shown, a) })
		fmt.Fprintln(r, output)
		if got := fmt.Sprint(shown); strings.Contains(got, "Z") || !strings.Contains(got, "[masked]") {
			t.Errorf("%s: %s", provider, got)
		}
	}
}
