package report

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// SideCall is a model call that does not work on a task, such as one to diagnose a failure or write a lesson.
type SideCall struct {
	Call
	step.Reasoned
	Purpose step.Purpose
	Task    plan.TaskID
	// Attempt is the attempt that the call was about.
	Attempt int
	at      time.Time
}

// SideSpend returns the total usage of the model calls other than the tasks' own agents.
func (r *Run) SideSpend() Spend { return spendOf(r.sideCalls()) }

func (r *Run) sideCalls() []Call {
	calls := each(r.SideCalls, func(c SideCall) Call { return c.Call })
	for _, s := range r.openStepRuns {
		if s.Kind.Paid() && s.Kind != step.Agent && s.Worker != "" {
			calls = append(calls, Call{Model: r.steps[s.Step].Model}) // the call is still running, so its usage is unknown
		}
	}
	return calls
}

// CountSideCalls returns how many of r.SideCalls had one of the purposes.
func (r *Run) CountSideCalls(purposes ...step.Purpose) int {
	return lo.CountBy(r.SideCalls, func(c SideCall) bool { return slices.Contains(purposes, c.Purpose) })
}

// HealRoutings returns, for each task that has not passed, the last diagnosis that blamed one of its
// hints.
func (r *Run) HealRoutings() []SideCall {
	var calls []SideCall
	for _, c := range r.SideCalls {
		if c.Diagnosis != nil && c.Diagnosis.Verdict == step.SuggestHeal && r.unresolved(c) {
			calls = append(slices.DeleteFunc(calls, func(earlier SideCall) bool { return earlier.Task == c.Task }), c)
		}
	}
	return calls
}

// unresolved reports whether a call's task is still in the plan, and has yet to pass.
func (r *Run) unresolved(c SideCall) bool {
	t := r.byID[c.Task]
	return t != nil && !t.Status.Green() && !slices.Contains(r.dropped, t)
}

// The types below are parts of prd.json and of the JSON report.

type sideCallRow struct {
	Role     step.Purpose    `json:"kind"`
	Task     plan.TaskID     `json:"task_id"`
	Attempt  int             `json:"attempt"`
	At       time.Time       `json:"ended_at"`
	Provider config.Provider `json:"provider"`
	Model    string          `json:"model"`
	step.Usage
	Discarded *string `json:"discarded"`
}

func sideCallRowOf(c SideCall) sideCallRow {
	return sideCallRow{c.Purpose, c.Task, c.Attempt, c.at, c.Model.Provider, c.Model.Model, c.Usage, lo.EmptyableToPtr(c.Discarded)}
}

type diagnosisRow struct {
	ID         plan.TaskID      `json:"id"`
	Attempt    int              `json:"attempt"`
	Role       step.Purpose     `json:"kind"`
	Verdict    *step.Verdict    `json:"verdict"`
	Confidence *step.Confidence `json:"confidence"`
	Hypothesis string           `json:"hypothesis"`
	Guidance   string           `json:"guidance"`
	Discarded  *string          `json:"discarded"`
}

func (c SideCall) row() diagnosisRow {
	row := diagnosisRow{ID: c.Task, Attempt: c.Attempt, Role: c.Purpose, Discarded: lo.EmptyableToPtr(c.Discarded)}
	if d := c.Diagnosis; d != nil {
		row.Verdict, row.Confidence = &d.Verdict, &d.Confidence
		row.Hypothesis, row.Guidance = d.Hypothesis, d.Guidance
	}
	return row
}

type outOfTreeRow struct {
	ID      plan.TaskID `json:"id"`
	Attempt int         `json:"attempt"`
	Refs    []string    `json:"refs"`
}

type extractedRow struct {
	ID        plan.TaskID `json:"id"`
	Attempt   int         `json:"attempt"`
	Path      string      `json:"path"`
	Lesson    string      `json:"lesson"`
	Duplicate bool        `json:"duplicate"`
}

func (r *Run) extracted() []extractedRow {
	var rows []extractedRow
	for _, c := range r.SideCalls {
		if l := c.Lesson; l != nil {
			rows = append(rows, extractedRow{c.Task, c.Attempt, l.Path, l.Body, l.Duplicate})
		}
	}
	return append(rows, r.healed...)
}

// NewLessons returns the paths of the lessons that the run has written into the tree.
func (r *Run) NewLessons() []string { return r.written }

func (r *Run) published(p step.Published) {
	for _, t := range r.Tasks {
		for _, l := range p.Healed[t.ID] {
			r.healed = append(r.healed, extractedRow{t.ID, len(t.Judged()), l.Path, l.Body, l.Duplicate})
		}
	}
	r.Evicted = append(r.Evicted, p.Evicted...)
	if p.Failed != "" {
		return
	}
	r.written = nil
	for _, l := range r.extracted() {
		if !l.Duplicate {
			r.written = append(r.written, l.Path)
		}
	}
}

type injectedRow struct {
	ID      plan.TaskID `json:"id"`
	Attempt int         `json:"attempt"`
	Paths   []string    `json:"paths"`
}

type reasoningSections struct {
	Diagnoses        []diagnosisRow `json:"diagnoses"`
	HaltAttributions []diagnosisRow `json:"halt_attributions"`
	HealRoutings     []diagnosisRow `json:"heal_routings"`
	OutOfTree        []outOfTreeRow `json:"out_of_tree"`
	LessonsExtracted []extractedRow `json:"lessons_extracted"`
	LessonsEvicted   []string       `json:"lessons_evicted"`
	LessonsInjected  []injectedRow  `json:"lessons_injected"`
}

func (r *Run) reasoningSections() reasoningSections {
	s := reasoningSections{
		Diagnoses: []diagnosisRow{}, HaltAttributions: []diagnosisRow{}, HealRoutings: each(r.HealRoutings(), SideCall.row),
		OutOfTree: []outOfTreeRow{}, LessonsExtracted: list(r.extracted()), LessonsInjected: []injectedRow{},
		LessonsEvicted: list(r.Evicted),
	}
	for _, c := range r.SideCalls {
		if c.Purpose == step.Diagnosing || c.Purpose == step.PostMortem {
			s.Diagnoses = append(s.Diagnoses, c.row())
		}
		if c.Purpose == step.Diagnosing && c.Diagnosis != nil && c.Diagnosis.Verdict == step.HaltTask && r.unresolved(c) {
			s.HaltAttributions = append(s.HaltAttributions, c.row())
		}
	}
	for _, t := range r.Tasks {
		for _, a := range t.Attempts {
			if refs := a.Outside(); len(refs) > 0 {
				s.OutOfTree = append(s.OutOfTree, outOfTreeRow{t.ID, a.Number, refs})
			}
			if paths := a.gather(func(c Call) []string { return c.Lessons }); len(paths) > 0 {
				s.LessonsInjected = append(s.LessonsInjected, injectedRow{t.ID, a.Number, paths})
			}
		}
	}
	return s
}

// Outside returns the paths outside the tree that the attempt's agent named.
func (a *Attempt) Outside() []string { return a.gather(func(c Call) []string { return c.Outside }) }

// Outside returns, sorted, the paths outside the tree that the agent named in any of the task's attempts.
func (t *Task) Outside() []string {
	return slices.Sorted(slices.Values(lo.Union(each(t.Attempts, (*Attempt).Outside)...)))
}

// gather returns the distinct strings that of gives for the attempt's calls, in order.
func (a *Attempt) gather(of func(Call) []string) []string {
	return lo.Uniq(lo.Flatten(each(a.Calls, of)))
}

func (s reasoningSections) writeMarkdown(p *page) {
	section(p, "Diagnoses", s.Diagnoses, "Task|Attempt|Kind|Verdict|Confidence|Hypothesis|Guidance", func(d diagnosisRow) row {
		if d.Verdict == nil {
			return row{d.ID, d.Attempt, d.Role, "discarded", "", *d.Discarded, ""}
		}
		return row{d.ID, d.Attempt, d.Role, *d.Verdict, *d.Confidence, d.Hypothesis, d.Guidance}
	})
	advice := func(d diagnosisRow) row { return row{d.ID, d.Attempt, d.Hypothesis, d.Guidance} }
	section(p, "Halt Attributions", s.HaltAttributions, "Task|Attempt|Hypothesis|Guidance", advice)
	section(p, "Heal Routings", s.HealRoutings, "Task|Attempt|Hypothesis|Guidance", advice)
	section(p, "Out-of-Tree References", s.OutOfTree, "Task|Attempt|Paths", func(o outOfTreeRow) row {
		return row{o.ID, o.Attempt, strings.Join(o.Refs, ", ")}
	})
	section(p, "Lessons Extracted", s.LessonsExtracted, "Task|File|Lesson", func(l extractedRow) row {
		if l.Duplicate {
			l.Path += " (known already)"
		}
		return row{l.ID, l.Path, l.Lesson}
	})
	section(p, "Lessons Evicted", s.LessonsEvicted, "File", func(path string) row { return row{path} })
	section(p, "Lessons Injected", s.LessonsInjected, "Task|Attempt|Files", func(l injectedRow) row {
		return row{l.ID, l.Attempt, strings.Join(l.Paths, ", ")}
	})
}
