package step

import "github.com/tenaz/tenaz/workflow/config"

// ReviewerObjects names the findings of the reviewer.
const ReviewerObjects config.Guard = "reviewer"

// ReviewInput is what the reviewer is shown, besides the task and its diff.
type ReviewInput struct {
	Background string `json:"background,omitempty"`
	// Notes are what people have told the task's agent, including why they rejected its work.
	Notes []string `json:"notes,omitempty"`
	// Earlier are the reviewer's objections to the task's earlier work. Answer is the agent's reply to them.
	Earlier []Finding `json:"earlier,omitempty"`
	Answer  string    `json:"answer,omitempty"`
}
