package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func pullRequest(t *testing.T, r *Run) string {
	t.Helper()
	var body strings.Builder
	if err := r.WritePullRequest(&body); err != nil {
		t.Fatal(err)
	}
	return body.String()
}

// passedTask returns a task that waits for review, and has the text wherever a user or an agent can put one.
func passedTask(text string, criteria int) *Task {
	criterion := plan.Criterion{Text: text, Hints: []plan.Hint{{Kind: plan.Shell, Text: text}}}
	t := &Task{Task: plan.Task{ID: "a", Title: text, Criteria: slices.Repeat([]plan.Criterion{criterion}, criteria)}}
	t.Status = workflow.PendingReview
	t.Items = []workflow.ReviewItem{{Number: 98, Text: text}, {Number: 99, Text: "OUTPUT", Label: text, Finding: true}}
	t.Latest.Coverage = &step.Covered{Gaps: []step.Gap{{Paths: []string{text}, Why: "OUTPUT"}}}
	t.Latest.Gates = step.GateResult{CanFail: []string{text}, Skipped: []step.Skip{{Guard: step.ReviewerObjects, Why: "OUTPUT"}}}
	return t
}

func TestAPullRequestFitsGitHubsLimit(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"short", strings.Repeat("<", 999), strings.Repeat("`", 999), "x" + strings.Repeat("語", 999)} {
		for _, criteria := range []int{1, 40} {
			r := &Run{PRD: workflow.PRD{Path: text}, GateFailed: true}
			for range 400 {
				r.Tasks = append(r.Tasks, passedTask(text, criteria), &Task{Task: plan.Task{ID: "b", Title: text}})
			}
			body := pullRequest(t, r)
			if len(body) > 65_536 || !utf8.ValidString(body) {
				t.Errorf("%.9q in %d criteria: the body has %d bytes, or is not UTF-8", text, criteria, len(body))
			}
			for _, part := range []string{"400 of 800", "## Waits for a person", "## Not included", "## Not checked", "## Cost", "more, which"} {
				if !strings.Contains(body, part) {
					t.Errorf("%.9q in %d criteria: the body lacks %q", text, criteria, part)
				}
			}
		}
	}
}

func TestUsersTextStaysTextInAPullRequest(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, prose, code string }{
		{"ask @octocat", "`ask @octocat`", "`ask @octocat`"},
		{"fixes #1", "`fixes #1`", "`fixes #1`"},
		{"closes GH-2", "`closes GH-2`", "`closes GH-2`"},
		{"$x$ :tada:", "`$x$ :tada:`", "`$x$ :tada:`"},
		{"![x](https://example.com)", "`![x](https://example.com)`", "`![x](https://example.com)`"},
		{"`` @octocat `", "``` `` @octocat ` ```", "``` `` @octocat ` ```"},
		{"<!-- [a](b) **c** &amp;", `&lt;!-- \[a\](b) \*\*c\*\* \&amp;`, "`<!-- [a](b) **c** &amp;`"},
		{"a\n\n## b\r\x1b\x00c", "`a ## b c`", "`a ## b c`"},
	} {
		r := &Run{Tasks: []*Task{passedTask(c.text, 1)}, Settings: config.Default()}
		body := pullRequest(t, r)
		for _, line := range []string{
			"- [ ] `a`: " + c.prose, "- [ ] `a`: the finding " + c.code, "### " + c.prose + " (`a`)",
			fmt.Sprintf("- **green**: %s %s", c.prose, c.code), "- Shown able to fail: " + c.code, "- `a`: coverage was not measured " + c.code,
		} {
			if !strings.Contains(body, "\n"+line+"\n") {
				t.Errorf("%q: the body lacks the line %q:\n%s", c.text, line, body)
			}
		}
		if strings.Contains(body, "OUTPUT") {
			t.Errorf("the body quotes a tool's output:\n%s", body)
		}
	}
}

func TestAPullRequestSaysThatTheGateHasNotRun(t *testing.T) {
	t.Parallel()
	r := &Run{Settings: config.Default()}
	r.Settings.Verification.CompletionCommand = "make test"
	if body := pullRequest(t, r); !strings.Contains(body, "The completion gate has not run") {
		t.Error(body)
	}
}
