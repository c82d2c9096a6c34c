package workflow

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestOnlyItsOwnSignOffAcceptsACopy(t *testing.T) {
	t.Parallel()
	finding := func(path string, line int, signedOff *SignOff) *Finding {
		return &Finding{Finding: step.Finding{Guard: step.SecretInCode, Line: line, Secret: step.Excerpt{Path: path}}, signedOff: signedOff}
	}
	s := State{order: []*task{{findings: []*Finding{
		finding("open", 0, nil), finding("open", 3, &SignOff{}), finding("accepted", 0, &SignOff{}),
	}}}}
	if got := s.AcceptedCopies(); !slices.Equal(got, []step.Excerpt{{Path: "accepted"}}) {
		t.Errorf("got %v", got)
	}
}
