package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/plan/allow"
)

// Role is the label that starts a check in a Voyage plan, such as "Verify:".
type Role string

// The roles. A criterion has none if it is in a PRD, or is an unlabelled item of a Voyage list.
const (
	// Verify marks a step's own new test, which should fail before the step is done.
	Verify     Role = "Verify"
	regression Role = "Regression"
	endToEnd   Role = "End-to-end"
)

// The kinds of problem in a Voyage document. The first five use the same codes as the Voyage tool.
const (
	briefNotRunnable        Family = "BRIEF_SC_NOT_RUNNABLE"
	verificationNotRunnable Family = "PLAN_VERIFICATION_NOT_RUNNABLE"
	verifyNotRunnable       Family = "PLAN_STEP_VERIFY_NOT_RUNNABLE"
	regressionNotRunnable   Family = "PLAN_STEP_REGRESSION_NOT_RUNNABLE"
	endToEndNotRunnable     Family = "PLAN_END_TO_END_NOT_RUNNABLE"
	// uncheckedCommand is the family of warnings about a command in a place where it is never run.
	uncheckedCommand Family = "unchecked-command"
)

// NotRunnable reports whether problems of this family are about a command that may not run. Such a
// criterion is still in the plan, with Hint.Refusal set.
func (f Family) NotRunnable() bool { return strings.HasSuffix(string(f), "_NOT_RUNNABLE") }

const (
	verifyForm       = "\"Verify: `command`\""
	bracketsInVoyage = "a hint in brackets is checked only in a PRD; write %s, or head the tasks with %s"
	slippedLabel     = `this label is not quite a check's; did you mean "%s:"?`
)

// labelled matches a label: a few words and an optional remark in parentheses, ended by a colon, the
// end of bold text, or a code span. An emoji may come first.
var labelled = regexp.MustCompile("^[*_\\p{So}\\x{FE0F}\\x{200D} ]*([A-Za-z][A-Za-z0-9 -]{0,20}?)[*_]*(?: ?\\([^)`]*\\))?(?:[*_]* ?:[*_]*|\\*\\*|__|" + dash + "? ?(`))")

var roleWords = []string{string(Verify), string(regression), string(endToEnd)}

func roleNamed(label string) Role {
	label = keyGaps.Replace(label)
	return Role(lo.FindOrElse(roleWords, "", func(word string) bool { return strings.EqualFold(label, word) }))
}

// itemText returns a line without its bullet, checkbox and comments.
func itemText(text string) (item string, listed bool) {
	item, bulleted := cutBullet(text)
	item, boxed := cutBox(item)
	return tidy(item), bulleted || boxed
}

// cutRole splits a labelled line into its role and the rest. slip is set if the label is only close to
// the role's name.
func cutRole(text string) (role Role, rest string, slip bool) {
	text, _ = itemText(strings.TrimLeft(text, "> \t"))
	m := labelled.FindStringSubmatch(text)
	if m == nil {
		return "", "", false
	}
	rest = trimLeft(m[2] + text[len(m[0]):])
	// "Verify `x` is set" is a sentence, unless x is a command.
	if m[0] == m[1]+" `" && !mentionsCommand(rest) {
		return "", "", false
	}
	if role = roleNamed(m[1]); role != "" || !strings.Contains(rest, "`") {
		return role, rest, false
	}
	first, second, _ := strings.Cut(strings.ToLower(m[1]), " ")
	near, _ := Nearest(m[1], roleWords)
	role = cmp.Or(Role(near), map[string]Role{"verification": Verify, "e2e": endToEnd}[first])
	if role == "" && (mentionsCommand(rest) || slices.Contains([]string{"test", "tests", "check", "checks", "command", "suite"}, second)) {
		role = roleNamed(first)
	}
	return role, rest, role != ""
}

func runnable(command string) bool {
	_, err := allow.Words(command)
	return err == nil
}

// showsCommand reports whether any code span in text could be run.
func showsCommand(text string) bool { return slices.ContainsFunc(spans(text), runnable) }

func (v *voyage) readLine(l line) {
	if l.fenced {
		v.readFenced(l)
		return
	}
	item, listed := itemText(l.text)
	role, rest, slip := cutRole(l.text)
	inPlan := v.plan.Format == VoyagePlan
	switch {
	case l.blank() || isRule(l.text):
		v.keep(l)
	case v.listLevel > 0 && (listed || role != ""):
		if role != endToEnd {
			role = ""
		}
		v.readCheck(l, role, item)
	case v.listLevel > 0:
		v.readUnlisted(l, item)
	case v.task != nil && role != "":
		if slip {
			v.fail(l.number, slippedLabel, role)
		}
		v.task.attempted = v.task.attempted || role == Verify
		v.readCheck(l, role, string(role)+": "+rest)
		v.refuseNested(l, role)
		v.warnOfFence()
	case inPlan && role == endToEnd && (!slip || mentionsCommand(rest)):
		if slip {
			v.fail(l.number, slippedLabel, role)
		}
		v.readCheck(l, role, item)
	case inPlan && role != "" && !slip && spans(rest) != nil:
		v.fail(l.number, "this %s line is in no step, so it would never be checked; move it under %s, or into a code fence if it is an example", role, stepForm)
	default:
		v.readProse(l, item, listed, role)
	}
}

func (v *voyage) readFenced(l line) {
	if v.listLevel > 0 {
		v.add(refused(l.number, "", l.text, "a code fence is never run; give each command a bullet of its own, in single backticks"))
		for len(v.lines) > 0 && v.lines[0].fenced {
			v.take()
		}
		return
	}
	v.keep(l)
	if v.unread.title != "" && isCommand(trimLeft(l.text)) {
		v.unreadCheck(l, true)
	}
}

// readCheck reads a criterion that starts on first, with its continuation lines.
func (v *voyage) readCheck(first line, role Role, text string) {
	parts, ticks := []string{text}, strings.Count(text, "`")
	for len(v.lines) > 0 {
		next := v.lines[0]
		item, listed := itemText(next.text)
		level, _ := next.heading()
		label, _, _ := cutRole(next.text)
		if next.blank() || next.fenced || listed || level > 0 || label != "" || (next.indent() <= first.indent() && ticks%2 == 0) {
			break
		}
		if v.listLevel > 0 && ticks%2 == 0 && runnable(item) {
			break
		}
		parts, ticks = append(parts, item), ticks+strings.Count(item, "`")
		v.take()
	}
	text = squeeze(strings.Join(parts, " "))
	found := spans(text)
	if len(found) == 0 {
		v.add(refused(first.number, role, text, "the line has no command in backticks; add one, such as `bash tests/<name>.sh`"))
		return
	}
	hint := Hint{Kind: Shell, Text: "shell: " + found[0], Command: found[0]}.Direct()
	reported := v.plan.Format == VoyagePlan && v.innerCheck(first, text, 2)
	for _, other := range found[1:] {
		switch {
		case reported || !isCommand(other) || other == found[0]:
		case hint.Refusal != "" && !runnable(other):
		case hint.Refusal != "":
			hint.Refusal = fmt.Sprintf("only the first backticked span is the command, and this one cannot run; "+
				"if %s is meant, write what comes before it in plain words", quote(other))
		default:
			v.warn(uncheckedCommand, first.number, "only the first backticked span is run; give %s a line of its own", quote(other))
		}
	}
	if start, _, _ := findHints(text); hiddenHint(text[start:]) != "" {
		v.fail(first.number, bracketsInVoyage, verifyForm, taskForm)
	}
	v.add(Criterion{Text: text, Line: first.number, Role: role, Hints: []Hint{hint}})
}

// refuseNested consumes the bullets nested under a step's check. It reports any that is a command,
// since that would never be run.
func (v *voyage) refuseNested(parent line, role Role) {
	_, inList := itemText(parent.text)
	for len(v.lines) > 0 {
		next := v.lines[0]
		item, listed := itemText(next.text)
		if label, _, _ := cutRole(next.text); !listed || next.fenced || label != "" || (inList && next.indent() <= parent.indent()) {
			return
		}
		v.take()
		if strings.HasPrefix(item, "`") && showsCommand(item) {
			v.add(refused(next.number, role, item, fmt.Sprintf("a bullet under a %s line is never run; start it with \"%[1]s:\"", role)))
		} else {
			v.readProse(next, item, listed, role)
		}
	}
}

// refused returns a criterion that always fails, for a line with no command that can run.
func refused(number int, role Role, text, why string) Criterion {
	return Criterion{Text: text, Line: number, Role: role, Hints: []Hint{{Kind: Shell, Text: text, Refusal: why}}}
}

// add appends a criterion to the current step, or else to the document's own list. It reports the
// criterion if it cannot run.
func (v *voyage) add(c Criterion) {
	families := map[Role]Family{Verify: verifyNotRunnable, regression: regressionNotRunnable, endToEnd: endToEndNotRunnable}
	family := cmp.Or(families[c.Role], verificationNotRunnable)
	if v.task != nil {
		v.task.Criteria = append(v.task.Criteria, c)
	} else {
		v.listed, v.bare = append(v.listed, c), 0
	}
	h := c.Hints[0]
	if h.Refusal == "" {
		return
	}
	message := fmt.Sprintf("%s is not runnable: %s", quote(cmp.Or(h.Command, h.Text)), h.Refusal)
	if v.plan.Format == VoyageBrief {
		v.warn(briefNotRunnable, c.Line, "%s", message)
	} else {
		v.problems = append(v.problems, v.problem(family, c.Line, message))
	}
}
