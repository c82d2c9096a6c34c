package term

import (
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
)

func TestAdviceKeepsTheLimitsOfARun(t *testing.T) {
	t.Parallel()
	began := time.Date(2026, 1, 1, 22, 0, 0, 0, time.UTC)
	options := workflow.Options{MaxIterations: new(9), MaxCostUSD: new(2.5), Only: []plan.TaskID{"task-a", "task-b"}, Deadline: began.Add(8 * time.Hour)}
	for _, c := range []struct {
		ended *workflow.Ended
		after time.Duration
		flags string
	}{
		{nil, 90 * time.Minute, "--max-iterations 9 --max-cost 2.5 --only task-a,task-b --max-time 6h30m"},
		{&workflow.Ended{Outcome: workflow.Interrupted}, 8*time.Hour - time.Second, "--max-iterations 9 --max-cost 2.5 --only task-a,task-b --max-time 1m"},
		{&workflow.Ended{Outcome: workflow.TimeCap}, 8 * time.Hour, "--max-iterations 9 --max-cost 2.5 --only task-a,task-b"},
		{&workflow.Ended{Outcome: workflow.CostCap}, time.Hour, "--max-iterations 9 --only task-a,task-b --max-time 7h0m --max-cost USD"},
		{&workflow.Ended{Outcome: workflow.IterationCap}, time.Hour, "--max-cost 2.5 --only task-a,task-b --max-time 7h0m --max-iterations N"},
		{&workflow.Ended{Outcome: workflow.GateFailed}, time.Hour, "--max-iterations 9 --max-cost 2.5"},
	} {
		run := &report.Run{Options: options, Ended: c.ended, UpdatedAt: began.Add(c.after)}
		if advice := NextSteps(Standing{Run: run, Name: "prd.md"}); !strings.HasSuffix(advice[0], "`tenaz run prd.md "+c.flags+"`") {
			t.Errorf("the advice is %q, and should have the flags %s", advice, c.flags)
		}
	}
}
