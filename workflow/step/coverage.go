package step

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/workflow/config"
)

// CoverageDefeated names the findings of the coverage gate.
const CoverageDefeated config.Guard = "coverage_defeated"

// CoverageStatus is how the coverage gate came out.
type CoverageStatus string

// The outcomes of the coverage gate.
const (
	CoveragePassed CoverageStatus = "passed"
	CoverageFailed CoverageStatus = "failed"
	// NotApplicable means that the task changed no code.
	NotApplicable CoverageStatus = "not_applicable"
	// Unmeasured means that the task changed code, and none of it could be measured.
	Unmeasured CoverageStatus = "unmeasured"
)

// Covered is the coverage gate's measurement: how many of the executable lines that a task changed are
// run by its tests.
type Covered struct {
	Status CoverageStatus `json:"status"`
	// Percent is nil unless some lines were measured.
	Percent   *float64    `json:"percent"`
	Threshold float64     `json:"threshold"`
	Uncovered []FileLines `json:"uncovered"`
	// Gaps are changed code that was left out of the percentage.
	Gaps []Gap `json:"unmeasured"`
	// Findings are the gaps that the task's own change may have caused. They
	// fail nothing, but a person has to sign them off.
	Findings []Finding `json:"findings,omitempty"`
	// Red says that the attempt fails: coverage is below the threshold, or was required and could not
	// be measured.
	Red bool `json:"fails_attempt"`
}

// FileLines are lines of one file, in order.
type FileLines struct {
	Path  string `json:"path"`
	Lines []int  `json:"lines"`
}

// Gap is changed code that could not be measured.
type Gap struct {
	Paths []string `json:"paths"`
	// Why gives the cause and how to fix it.
	Why string `json:"why"`
}

// String says in a few words how the gate came out.
func (c Covered) String() string {
	switch {
	case c.Status == NotApplicable:
		return "not applicable, as no code changed"
	case c.Percent == nil:
		return "unmeasured"
	}
	// Rounded down, so that a miss never reads as the threshold.
	return fmt.Sprintf("%g%% of the changed lines, and %g%% are needed", math.Floor(*c.Percent*10)/10, c.Threshold)
}

// String gives the lines as ranges: "a.go: 3-5, 9".
func (f FileLines) String() string {
	var ranges []string
	for i := 0; i < len(f.Lines); i++ {
		first := f.Lines[i]
		for i+1 < len(f.Lines) && f.Lines[i+1] == f.Lines[i]+1 {
			i++
		}
		text := strconv.Itoa(first)
		if f.Lines[i] > first {
			text += "-" + strconv.Itoa(f.Lines[i])
		}
		ranges = append(ranges, text)
	}
	return f.Path + ": " + strings.Join(ranges, ", ")
}

// String names the first few paths, and why they were left out.
func (g Gap) String() string {
	const most = 5
	switch more := len(g.Paths) - most; {
	case len(g.Paths) == 0:
		return g.Why
	case more > 0:
		return fmt.Sprintf("%s and %d more: %s", strings.Join(g.Paths[:most], ", "), more, g.Why)
	}
	return strings.Join(g.Paths, ", ") + ": " + g.Why
}
