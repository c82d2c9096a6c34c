package prompt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestAShownCommandCanBePasted(t *testing.T) {
	dir, name := t.TempDir(), "it's $HOME.txt"
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		hint   plan.Hint
		passes bool
	}{
		{plan.Hint{Kind: plan.FileExists, Path: name}, true},
		{plan.Hint{Kind: plan.FileExists, Path: name, NonEmpty: true}, false},
		{plan.Hint{Kind: plan.FileAbsent, Path: name}, false},
		{plan.Hint{Kind: plan.Shell, Text: "shell: test 1 = 1 min-tests:2", Command: "test 1 = 1", MinTests: 2}, true},
	} {
		command, _ := explain(c.hint)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); (err == nil) != c.passes || len(out) > 0 {
			t.Errorf("%s gave %v and printed %q", command, err, out)
		}
	}
}

func TestAPromptNamesOnlyTheServicesThatItsChecksUse(t *testing.T) {
	s := step.Step{Agent: &step.AgentInput{}}
	s.Task.Criteria = []plan.Criterion{{Hints: []plan.Hint{{Kind: plan.HTTP, Text: "http: GET http://localhost:81/a -> 200", Method: "GET", URL: "http://localhost:81/a"}}}}
	s.Settings.Services = []config.Service{{Command: "start-api", Ready: "http://127.0.0.1:81/"}, {Command: "start-db", Ready: "http://localhost:92/"}}
	if got := Task(s, Extras{}); !strings.Contains(got, "start-api") || strings.Contains(got, "start-db") {
		t.Error(got)
	}
}

func TestAPromptStaysWithinItsBudget(t *testing.T) {
	long := strings.Repeat("x", 4<<10)
	s := step.Step{Agent: &step.AgentInput{}}
	for i := range 200 {
		s.Agent.Feedback.Red = append(s.Agent.Feedback.Red, step.Check{Hint: fmt.Sprint(i), Stdout: step.Output{Text: long}})
	}
	for range 10 {
		s.Agent.Dependencies = append(s.Agent.Dependencies, step.Dependency{Work: step.Work{Changed: []string{long}, LastWords: long}})
	}
	if size := len(Task(s, Extras{})); size > 48<<10 {
		t.Errorf("it has %d bytes", size)
	}
}

func TestReadReview(t *testing.T) {
	for reply, want := range map[string]string{
		`{"findings": []}`: "[] <nil>",
		"Here:\n```json\n" + `{"findings": [{"path": "a", "line": "3-5", "problem": "wrong"}, {"line": null, "problem": "too"}]}` + "\n```": "[a:3: wrong too] <nil>",
		`{"findings": [{"issue": "wrong"}]}`: "[] the reply's findings name no problem",
		"Looks good.":                        "[] the reply holds no JSON object with findings",
	} {
		if got := fmt.Sprint(ReadReview(reply)); got != want {
			t.Errorf("%s gave %s", reply, got)
		}
	}
}
