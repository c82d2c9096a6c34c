package mirror

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// want is the state that an issue should be brought to.
type want struct {
	item key
	// name identifies the issue in terminal output.
	name string
	// An empty title leaves the title alone. An empty status means no label.
	title  string
	status status
	// regressed adds the tenaz:regressed label.
	regressed bool
	state     state
	lines     []string
	notes     []note
}

// note is a comment that is posted once.
type note struct {
	key   key
	about string
	lines []string
}

var prdItem = keyOf("prd")

func taskItem(id string) key { return keyOf("task", id) }

func (w want) marker(prd key) marker {
	return marker{prd, w.item, keyOf(w.title), keyOf(w.lines...), w.state}
}

// labels returns the tenaz: labels that the issue should have.
func (w want) labels() []string {
	switch {
	case w.status == "":
		return nil
	case w.regressed:
		return []string{w.status.label(), regressed.label()}
	}
	return []string{w.status.label()}
}

func stateFor(s status) state {
	if s == passed {
		return completed
	}
	return open
}

func wantTask(r *report, t task) want {
	s := t.Status
	w := want{
		item: taskItem(t.ID), name: t.ID, title: inert(t.ID+": "+t.Title, maxTitle),
		status: s, regressed: t.regressed(), state: stateFor(s), notes: taskNotes(r, t),
	}
	w.lines = []string{fmt.Sprintf("Task %s of %s. Status: **%s**.", quote(t.ID), quote(r.Path), s)}
	if w.regressed {
		w.lines[0] += " It has regressed."
	}
	var waiting []string
	for _, item := range t.Review {
		if item.SignedOff == nil && s == pendingReview {
			waiting = append(waiting, item.Text)
		}
	}
	w.lines = slices.Concat(w.lines, section("Waiting for review", waiting),
		section("Acceptance criteria", t.Criteria), section("Depends on", t.DependsOn))
	return w
}

// wantPRD returns the PRD's own issue. Its checklist leaves out any task for which number returns 0.
func wantPRD(r *report, number func(key) int) want {
	s := r.status()
	w := want{item: prdItem, name: r.Path, title: inert("PRD: "+cmp.Or(r.Title, r.Path), maxTitle), status: s, state: stateFor(s)}
	w.lines = []string{fmt.Sprintf("The tasks of %s. Status: **%s**.", quote(r.Path), s), ""}
	for _, t := range r.Tasks {
		box := " "
		if t.Status == passed {
			box = "x"
		}
		if n := number(taskItem(t.ID)); n != 0 {
			w.lines = append(w.lines, fmt.Sprintf("- [%s] #%d %s", box, n, quote(t.ID)))
		}
	}
	if g := r.Gate; g != nil && !g.Passed {
		checks := slices.Clone(g.Verification)
		if g.Command != nil {
			checks = append(checks, *g.Command)
		}
		var problems []problem
		for _, c := range checks {
			if !c.Passed {
				problems = append(problems, problem{What: c.Hint, Why: c.Message})
			}
		}
		w.notes = redNote(r, "the completion gate", "The completion gate failed.", problems)
	}
	return w
}

func wantRemoved(r *report, item key) want {
	return want{item: item, name: "a removed task", status: removed, state: notPlanned,
		lines: []string{fmt.Sprintf("This task is no longer in %s.", quote(r.Path))}}
}

func wantDuplicate(item key, of int) want {
	return want{item: item, name: fmt.Sprintf("a duplicate of #%d", of), state: notPlanned,
		lines: []string{fmt.Sprintf("Duplicate of #%d.", of)}}
}

func section(title string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	lines := []string{"", "### " + title}
	for _, item := range items {
		lines = append(lines, "- "+quote(item))
	}
	return lines
}

// taskNotes returns the comments for a task's issue. Each is keyed by its event, such as the attempt's number, and not
// by its text. The text for an event can change, since the report has details of the latest check only.
func taskNotes(r *report, t task) []note {
	var notes []note
	told, latest := false, 0
	for i, a := range t.Attempts {
		latest = a.Number
		if a.Reason == "" {
			continue
		}
		var problems []problem
		if i == len(t.Attempts)-1 && !t.Status.green() && !t.regressed() {
			problems, told = slices.Clone(t.Problems), true
		}
		for _, hint := range a.FailedHints {
			if !slices.ContainsFunc(problems, func(p problem) bool { return p.What == hint }) {
				problems = append(problems, problem{What: hint})
			}
		}
		about := fmt.Sprint("attempt ", a.Number)
		notes = append(notes, newNote(keyOf(r.RunID, about), about, fmt.Sprintf("Attempt %d failed: %s.", a.Number, quote(a.Reason)), problems))
	}
	if by := t.Rejection; by != nil {
		var said []problem
		if !by.withheld {
			name, _, _ := strings.Cut(by.By, " <") // do not publish the email address
			said = []problem{{What: name, Why: by.Note}}
		}
		notes = append(notes, newNote(keyOf(r.RunID, "rejected", by.At, by.Note), "the rejection", "Rejected in review.", said))
	} else if t.Status == failed && !told && !t.regressed() {
		notes = append(notes, newNote(keyOf(r.RunID, fmt.Sprint("failed ", latest)), "the failure", "The task failed.", t.Problems))
	}
	if t.regressed() {
		about := fmt.Sprint("the regression after attempt ", latest)
		notes = append(notes, redNote(r, about, "The task had passed, but fails on the final tree.", t.Problems)...)
	}
	return notes
}

// redNote returns an issue comment about failed checks, if there are any. Its key is a hash of those checks,
// so the same failure is posted only once.
func redNote(r *report, about, headline string, problems []problem) []note {
	if len(problems) == 0 {
		return nil
	}
	occasion := []string{r.RunID, about}
	for _, p := range problems {
		occasion = append(occasion, p.What)
	}
	return []note{newNote(keyOf(occasion...), about, headline, problems)}
}

func newNote(k key, about, headline string, problems []problem) note {
	n := note{k, about, []string{headline, ""}}
	for _, p := range problems {
		n.lines = append(n.lines, strings.TrimSuffix("- "+quote(p.What)+": "+quote(p.Why), ": "))
	}
	return n
}
