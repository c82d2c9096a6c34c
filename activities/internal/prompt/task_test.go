package prompt

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestANoteComesWithTheQuestionThatItAnswers(t *testing.T) {
	t.Parallel()
	red := []step.Check{{Hint: "shell: false"}}
	for name, feedback := range map[string]step.Feedback{
		"after a failed attempt": {Attempt: 1, Red: red}, "after --retry": {Red: red}, "on green work": {},
	} {
		in := step.AgentInput{Feedback: feedback, LastWords: "Shall I use v1 or v2?", Notes: []string{"the second"}}
		text := Task(step.Step{Agent: &in}, Extras{})
		if strings.Count(text, in.LastWords) != 1 || !strings.Contains(text, "the second") {
			t.Errorf("%s, the prompt is:\n%s", name, text)
		}
	}
}

func TestAReviewQuotesTheUsersNotes(t *testing.T) {
	t.Parallel()
	in := step.ReviewInput{Notes: []string{"keep the v1 routes"}}
	if text := Review(step.Step{Review: &in}, nil, ""); !strings.Contains(text, in.Notes[0]) {
		t.Errorf("the prompt is:\n%s", text)
	}
}
