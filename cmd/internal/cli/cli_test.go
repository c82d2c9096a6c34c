package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAPRDAloneMeansRun(t *testing.T) {
	for args, want := range map[string]string{
		"prd.md":                 "run prd.md",
		"--jobs 2 PRD.MD":        "run --jobs 2 PRD.MD",
		"status prd.md":          "status prd.md",
		"stauts prd.md":          "stauts prd.md",
		"--log-file x.md stauts": "--log-file x.md stauts",
		"--help":                 "--help",
	} {
		if got := strings.Join(withImpliedRun(new(cli).root(), strings.Fields(args)), " "); got != want {
			t.Errorf("%q became %q", args, got)
		}
	}
}

func TestSignOffFlag(t *testing.T) {
	for names, want := range map[string]string{
		"task-a task-b:2": "task-a:0 task-b:2 ",
		"task-a:0":        "error",
		"task-a:first":    "error",
	} {
		reviews, err := reviewFlags{signOff: strings.Fields(names)}.reviews(new(cobra.Command))
		got := ""
		if err != nil {
			got = "error"
		}
		for _, r := range reviews {
			got += fmt.Sprintf("%s:%d ", r.Task, r.Item)
		}
		if got != want {
			t.Errorf("%q: %q", names, got)
		}
	}
}
