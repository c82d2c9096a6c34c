package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Out     string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the run as a JUnit test suite, with a case for each task and one for the run's final
// checks. Characters that XML cannot hold are replaced.
func (r *Run) WriteJUnit(w io.Writer) error {
	cases := each(r.Tasks, r.taskCase)
	if r.Completed != nil && len(r.Completed.GateChecks()) > 0 {
		cases = append(cases, r.gateCase())
	}
	return writeSuite(w, r.PRD.Path, r.StartedAt, r.Worked, cases)
}

// TaskCheck is the check of one hint outside a run. Task is empty for a Voyage plan's Verification list.
type TaskCheck struct {
	Task plan.TaskID
	Line int
	step.Check
}

// WriteChecksJUnit writes checks as a JUnit test suite, with a case for each.
func WriteChecksJUnit(w io.Writer, document string, began time.Time, checks []TaskCheck) error {
	cases := each(checks, func(c TaskCheck) junitCase {
		out := junitCase{Name: fmt.Sprintf("line %d: %s", c.Line, c.Hint), Class: cmp.Or(string(c.Task), document), Time: seconds(c.Duration)}
		if !c.Passed {
			out.Failure = failure(string(c.Reason), []string{verdict(c.Check)}, []step.Check{c.Check})
		}
		return out
	})
	return writeSuite(w, document, began, lo.SumBy(checks, func(c TaskCheck) time.Duration { return c.Duration }), cases)
}

func writeSuite(w io.Writer, name string, began time.Time, took time.Duration, cases []junitCase) error {
	suite := junitSuite{Timestamp: began.UTC().Format("2006-01-02T15:04:05"), Cases: cases}
	suite.junitCounts = junitCounts{Name: name, Tests: len(cases), Time: seconds(took)}
	suite.Failures = lo.CountBy(suite.Cases, func(c junitCase) bool { return c.Failure != nil })
	suite.Skipped = lo.CountBy(suite.Cases, func(c junitCase) bool { return c.Skipped != nil })
	text, err := xml.MarshalIndent(junitFile{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r *Run) taskCase(t *Task) junitCase {
	c := junitCase{Name: fmt.Sprintf("%s: %s", t.ID, t.Title), Class: r.PRD.Path, Time: seconds(t.Worked)}
	switch {
	case t.Status == workflow.Failed:
		problems := each(t.Problems(), func(p Problem) string { return p.What + ": " + p.Why })
		c.Failure = failure(string(t.Reason), problems, step.Red(t.Checks()))
	case t.HasOpenFindings():
		c.Failure = failure(string(workflow.OpenFindings), each(t.OpenFindings(), workflow.ReviewItem.String), nil)
	case t.Status == workflow.Blocked:
		c.Skipped = &junitNote{Message: "blocked by " + string(t.BlockedBy)}
	case t.Status == workflow.PendingReview:
		c.Out = "Passed its checks, and waits for review:\n" + strings.Join(each(t.ToReview(), workflow.ReviewItem.String), "\n")
	case t.Status != workflow.Passed:
		c.Skipped = &junitNote{Message: string(t.Status)}
	}
	return c
}

func (r *Run) gateCase() junitCase {
	took := lo.SumBy(r.Completed.GateChecks(), func(c step.Check) time.Duration { return c.Duration })
	c := junitCase{Name: "completion gate", Class: r.PRD.Path, Time: seconds(took)}
	if red := step.Red(r.Completed.GateChecks()); len(red) > 0 {
		c.Failure = failure(string(workflow.GateFailed), each(red, hintAndVerdict), red)
	}
	return c
}

func hintAndVerdict(c step.Check) string { return c.Hint + ": " + verdict(c) }

// failure returns a JUnit failure element that lists the problems, then what each failed check printed.
func failure(reason string, problems []string, red []step.Check) *junitNote {
	text := strings.Join(problems, "\n")
	headline, _, _ := strings.Cut(text, "\n")
	for _, c := range red {
		if output := strings.TrimSpace(c.Stdout.Text + "\n" + c.Stderr.Text); output != "" {
			text += "\n\n" + c.Hint + "\n" + ansi.Strip(strings.ToValidUTF8(output, "\uFFFD"))
		}
	}
	return &junitNote{Message: cmp.Or(headline, reason), Type: reason, Text: text}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
