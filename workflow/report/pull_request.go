package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// GitHub limits a pull request's body to 65,536 characters. These limits on its parts count bytes, which errs on
// the safe side.
const (
	roomForTasks = 44_000
	roomForList  = 6_000
	roomForText  = 300
)

// WritePullRequest writes the run as the body of a pull request. It holds nothing that a check or a model printed.
func (r *Run) WritePullRequest(w io.Writer) error {
	var b strings.Builder
	passed, others := lo.FilterReject(r.Tasks, func(t *Task, _ int) bool { return t.Status.Green() })
	fmt.Fprintf(&b, "Tenaz ran %s and checked the criteria itself. %d of %d tasks passed.\n", codeSpan(r.PRD.Path), len(passed), len(r.Tasks))
	if r.GateFailed {
		b.WriteString("\n**The final check of the whole tree failed.**\n")
	}
	writeList(&b, "Waits for a person", roomForList, lo.FlatMap(passed, func(t *Task, _ int) []string { return t.waitingLines() }))
	writeList(&b, "Not included", roomForList, each(others, func(t *Task) string {
		return fmt.Sprintf("- %s %s: %s", codeSpan(string(t.ID)), prose(t.Title), codeSpan(cmp.Or(string(t.Reason), string(t.Status))))
	}))
	writeList(&b, "What was built", roomForTasks, each(passed, (*Task).builtSection))
	writeList(&b, "Not checked", roomForList, append(r.uncheckedLines(), lo.FlatMap(passed, func(t *Task, _ int) []string { return t.uncheckedLines() })...))
	spend := r.Spend()
	attempts := lo.SumBy(r.Tasks, func(t *Task) int { return len(t.Judged()) })
	fmt.Fprintf(&b, "\n## Cost\n\nAttempts: %d. Time: %s. Tokens: %s. Cost: %s.\n", attempts, Elapsed(r.Worked), spend.Tokens(), spend.Cost())
	_, err := io.WriteString(w, b.String())
	return err
}

// writeList writes a section with as many of the items as there is room for, or nothing if there are none.
func writeList(b *strings.Builder, title string, room int, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(b, "\n## %s\n\n", title)
	}
	for i, item := range items {
		if room -= len(item) + 1; room < 0 {
			fmt.Fprintf(b, "\n…and %d more, which `tenaz report --format md` lists.\n", len(items)-i)
			return
		}
		b.WriteString(item + "\n")
	}
}

func (t *Task) waitingLines() (lines []string) {
	for _, item := range t.ToReview() {
		what := prose(item.Text)
		if item.Finding {
			what = "the finding " + codeSpan(item.Label)
		}
		lines = append(lines, fmt.Sprintf("- [ ] %s: %s", codeSpan(string(t.ID)), what))
	}
	return lines
}

func (t *Task) builtSection() string {
	const mostCriteria, mostTests = 30, 10
	lines := []string{fmt.Sprintf("### %s (%s)\n", prose(t.Title), codeSpan(string(t.ID)))}
	for i, c := range t.Criteria[:min(len(t.Criteria), mostCriteria)] {
		hints := each(c.Hints[:min(len(c.Hints), 2)], func(h plan.Hint) string { return codeSpan(h.Text) })
		lines = append(lines, fmt.Sprintf("- **%s**: %s %s", t.progressOf(i), prose(c.Text), strings.Join(hints, " ")))
	}
	if more := len(t.Criteria) - mostCriteria; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more criteria", more))
	}
	if c := t.Latest.Coverage; c != nil && c.Percent != nil {
		lines = append(lines, fmt.Sprintf("- Coverage: %s", c))
	}
	if tests := t.Latest.Gates.CanFail; len(tests) > 0 {
		line := "- Shown able to fail: " + strings.Join(each(tests[:min(len(tests), mostTests)], codeSpan), ", ")
		if more := len(tests) - mostTests; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// progressOf says how a passed task's criterion stood before the work, and how it stands now.
func (t *Task) progressOf(criterion int) string {
	isOurs := func(c step.Check) bool { return c.Criterion == criterion }
	retired := lo.CountBy(t.Unmet, func(u step.UnmetHint) bool { return u.Kind == step.Superseded && isOurs(u.Check) })
	switch {
	case retired == len(t.Criteria[criterion].Hints):
		return "retired by a later task"
	case t.AwaitsSignOff(criterion):
		return "for a person"
	case t.Criteria[criterion].Manual():
		return "signed off"
	case slices.ContainsFunc(step.Red(t.Preflight), isOurs):
		return "red → green"
	case slices.ContainsFunc(t.Preflight, isOurs):
		return "green before and after"
	}
	return "green"
}

func (r *Run) uncheckedLines() (lines []string) {
	if !r.Settings.Coverage.Enabled {
		lines = append(lines, "- Coverage was turned off.")
	}
	if !r.Settings.Guards.Enabled {
		lines = append(lines, "- The guards were turned off.")
	}
	for _, guard := range r.Settings.Guards.Skip {
		lines = append(lines, fmt.Sprintf("- The guard %s was turned off.", codeSpan(string(guard))))
	}
	if r.GateDue() {
		lines = append(lines, "- The completion gate has not run on the final tree.")
	}
	if ids := r.Unchecked(r.Verified); len(ids) > 0 {
		lines = append(lines, fmt.Sprintf("- %d of the passed tasks were not checked again on the final tree.", len(ids)))
	}
	return lines
}

// uncheckedLines lists the coverage and guards that could not be applied to the task. It gives no reasons, since
// those may quote a tool's output.
func (t *Task) uncheckedLines() (lines []string) {
	id := codeSpan(string(t.ID))
	if c := t.Latest.Coverage; c != nil && len(c.Gaps) > 0 {
		paths := lo.FlatMap(c.Gaps, func(g step.Gap, _ int) []string { return g.Paths })
		lines = append(lines, fmt.Sprintf("- %s: coverage was not measured %s", id, codeSpan(strings.Join(paths, ", "))))
	}
	for _, guard := range lo.Uniq(each(t.Latest.Gates.Skipped, func(s step.Skip) string { return string(s.Guard) })) {
		lines = append(lines, fmt.Sprintf("- %s: %s could not apply", id, codeSpan(guard)))
	}
	return lines
}

// githubSyntax matches the start of what GitHub turns into a mention, a reference, a link, an emoji or a formula.
var githubSyntax = regexp.MustCompile(`(?i)[@#$:]\S|gh-\d|www\.`)

// prose returns a user's text as one short line that GitHub shows as it is.
func prose(text string) string {
	if githubSyntax.MatchString(text) {
		return codeSpan(text) // a backslash does not stop GitHub from converting these
	}
	return escapeMarkdown(shortLine(text))
}

// codeSpan returns a text as one short line of code, in which markup means nothing.
func codeSpan(text string) string {
	if text = shortLine(text); text == "" {
		return ""
	} else if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	delimiter := "``"
	for strings.Contains(text, delimiter) {
		delimiter += "`"
	}
	return delimiter + " " + text + " " + delimiter
}

func shortLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if text = strings.Join(words, " "); len(text) > roomForText {
		text = strings.ToValidUTF8(text[:roomForText], "") + "…"
	}
	return text
}
