package review

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// outputLines is how many lines of a failed check's output are shown.
const outputLines = 12

// page collects the lines of the body, wrapped to the width of the screen.
type page struct {
	*model
	lines []string
}

// say adds text after a prefix, and indents the wrapped lines to match.
func (p *page) say(style term.Style, prefix, format string, args ...any) {
	text := strings.ReplaceAll(term.Clean(fmt.Sprintf(format, args...)), "\t", "    ")
	for line := range strings.SplitSeq(ansi.Wrap(text, max(p.columns()-ansi.StringWidth(prefix), 8), ""), "\n") {
		p.lines = append(p.lines, p.paint(style, "%s%s", prefix, line))
		prefix = strings.Repeat(" ", ansi.StringWidth(prefix))
	}
}

func (p *page) section(title string, items ...string) {
	if len(items) > 0 {
		p.heading(title)
	}
	for _, item := range items {
		p.say(term.Normal, "  ", "%s", item)
	}
}

func (p *page) heading(title string) {
	if len(p.lines) > 0 {
		p.lines = append(p.lines, "")
	}
	p.say(term.Bold, "", "%s", title)
}

func (m *model) body() []string {
	if m.tab == diffTab {
		return m.diff()
	}
	p, t := &page{model: m}, m.current()
	if no := t.RejectedBy(); no != nil && !t.Status.Green() {
		p.section("Rejected by "+no.By, no.Note)
	}
	p.criteria(t)
	if items := slices.DeleteFunc(t.ReviewItems(), func(i report.ReviewItem) bool { return !i.Finding }); len(items) > 0 {
		p.heading("Findings")
		for _, item := range items {
			p.reviewItem(t, item)
		}
	}
	var others []string
	for _, problem := range t.Problems() {
		if !slices.ContainsFunc(t.Latest.Checks, func(c step.Check) bool { return c.Hint == problem.What }) && t.Reason != plan.Rejected {
			others = append(others, problem.What+": "+problem.Why)
		}
	}
	if t.Regressed() {
		others = append(others, "It is broken on the final tree.")
	}
	p.section("Problems", others...)
	if c := t.Latest.Coverage; c != nil {
		p.section("Coverage", c.String())
		for _, file := range c.Uncovered {
			p.say(term.Yellow, "  ! ", "no test runs %s", file)
		}
		for _, gap := range c.Gaps {
			p.say(term.Dim, "    ", "%s", gap)
		}
	}
	p.section("Paths outside the tree that the agent named", t.Outside()...)
	if n := len(t.Attempts); n > 0 && t.Attempts[n-1].Last().Summary != "" {
		p.section("What the agent said, after "+term.Plural(n, "attempt"), t.Attempts[n-1].Last().Summary)
	}
	if t.Description != "" {
		p.section("Description", t.Description)
	}
	return p.lines
}

func (p *page) criteria(t *report.Task) {
	items := t.ReviewItems()
	for i, criterion := range t.Criteria {
		checks := slices.DeleteFunc(t.Checks(), func(c step.Check) bool { return c.Criterion != i })
		switch at := slices.IndexFunc(items, func(item report.ReviewItem) bool { return item.Number == i+1 }); {
		case len(step.Red(checks)) > 0:
			p.say(term.Red, fmt.Sprintf("  ✗ %d. ", i+1), "%s", criterion.Text)
		case at >= 0:
			p.reviewItem(t, items[at])
		case len(checks) == 0:
			p.say(term.Dim, fmt.Sprintf("  · %d. ", i+1), "%s (not checked yet)", criterion.Text)
		default:
			p.say(term.Green, fmt.Sprintf("  ✓ %d. ", i+1), "%s", criterion.Text)
		}
		for _, c := range checks {
			p.check(t, c)
		}
	}
}

func (p *page) reviewItem(t *report.Task, item report.ReviewItem) {
	if s := item.SignedOff; s != nil {
		p.say(term.Green, fmt.Sprintf("  ✓ %d. ", item.Number), "%s", item.Text)
		signature := fmt.Sprintf("%s, %s\n%s", s.By, s.At.Local().Format(time.DateTime), s.Note)
		p.say(term.Dim, "       ", "signed off by %s", strings.TrimSpace(signature))
		return
	}
	cursor := " "
	if left := t.ToReview(); p.item < len(left) && left[p.item].Number == item.Number {
		cursor = ">"
	}
	p.say(term.Yellow, fmt.Sprintf("%s ? %d. ", cursor, item.Number), "%s", item.Text)
}

func (p *page) check(t *report.Task, c step.Check) {
	const under = "       "
	p.say(term.Normal, under, "%s (%s)", c.Hint, report.Elapsed(c.Duration))
	for _, e := range c.Evidence {
		p.say(term.Dim, under, "read %s, blob %.12s", e.Path, e.Blob)
	}
	if c.EvidenceModified {
		p.say(term.Dim, under, "the task changed what this reads")
	}
	if c.Passed {
		if slices.ContainsFunc(t.Preflight, func(before step.Check) bool { return before.Passed && before.Hint == c.Hint }) {
			p.say(term.Dim, under, "it held before any work")
		}
		return
	}
	p.say(term.Red, under, "%s: %s", c.Reason, c.Message)
	output := slices.Collect(strings.Lines(c.Stdout.Text + c.Stderr.Text))
	for _, line := range output[max(0, len(output)-outputLines):] {
		p.say(term.Dim, under+"│ ", "%s", strings.TrimRight(line, "\n"))
	}
}
