package report

import (
	"fmt"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// DescribeUnmet says in words why a hint of a passed task is unmet.
func DescribeUnmet(l step.UnmetHint) string {
	switch l.Kind {
	case step.Flaky:
		return "flaky: both red and green on the final tree"
	case step.Superseded:
		return "superseded by " + string(l.By)
	case step.Regressed:
		return "regressed: " + verdict(l.Check)
	}
	return string(l.Kind)
}

// Elapsed formats a duration briefly, such as 850ms, 12.3s or 1h05m.
func Elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// ShortFingerprint abbreviates a "sha256:…" hash to its first eight digits.
func ShortFingerprint(f string) string { return f[:min(len(f), len("sha256:")+8)] }

func verdict(c step.Check) string {
	if c.Passed {
		return "passed"
	}
	return string(c.Reason) + ": " + c.Message
}
