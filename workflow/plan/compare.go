package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Difference is a change from one plan to another.
type Difference struct {
	// Task is empty for the PRD's own title, background and Verification list.
	Task TaskID
	text string
}

// String describes the difference for people, as in "task-a: edited criteria, Frozen".
func (d Difference) String() string {
	if d.Task == "" {
		return d.text
	}
	return string(d.Task) + ": " + d.text
}

// Compare lists what changed in meaning: the title and background first, then added and edited tasks
// in their new order, then removed ones. It ignores line numbers, wrapping, the order of tasks, and
// the order of the items in a list such as Depends-on.
func Compare(old, now Plan) []Difference {
	var differences []Difference
	if what := changedParts([]part{
		{"title", sameProse(old.Title, now.Title)},
		{"background", sameProse(old.Background, now.Background)},
		{"Verification", slices.EqualFunc(old.Verification, now.Verification, sameCriterion)},
	}); what != "" {
		differences = append(differences, Difference{text: "edited: " + what})
	}
	before, after := old.index(), now.index()
	for _, t := range now.Tasks {
		if i, ok := before[t.ID]; !ok {
			differences = append(differences, Difference{Task: t.ID, text: "added"})
		} else if what := edits(old.Tasks[i], t); what != "" {
			differences = append(differences, Difference{Task: t.ID, text: "edited " + what})
		}
	}
	for _, t := range old.Tasks {
		if _, ok := after[t.ID]; !ok {
			differences = append(differences, Difference{Task: t.ID, text: "removed"})
		}
	}
	return differences
}

type part struct {
	name string
	same bool
}

func changedParts(parts []part) string {
	changed := lo.FilterMap(parts, func(p part, _ int) (string, bool) { return p.name, !p.same })
	return strings.Join(changed, ", ")
}

func edits(a, b Task) string {
	return changedParts([]part{
		{"title", sameProse(a.Title, b.Title)},
		{"description", sameProse(a.Description, b.Description)},
		{"requirements", slices.EqualFunc(a.Requirements, b.Requirements, sameRequirement)},
		{"criteria", slices.EqualFunc(a.Criteria, b.Criteria, sameCriterion)},
		{keyEffort, a.Effort == b.Effort},
		{keyDependsOn, sameSet(a.DependsOn, b.DependsOn)},
		{keySupersedes, sameSet(a.Supersedes, b.Supersedes)},
		{keyMaxAttempts, a.MaxAttempts == b.MaxAttempts},
		{keyAgentTimeout, a.AgentTimeout == b.AgentTimeout},
		{keySkills, sameSet(a.Skills, b.Skills)},
		{keyCategory, a.Category == b.Category},
		{keyFrozen, sameSet(a.Frozen, b.Frozen)},
		{keyMayChange, sameSet(a.MayChange, b.MayChange)},
		{keyRunsOn, sameSet(a.RunsOn, b.RunsOn)},
	})
}

func sameSet[T comparable](a, b []T) bool { return maps.Equal(lo.Keyify(a), lo.Keyify(b)) }

// SameBrief reports whether two versions of a task have the same description and requirements. The
// title stands in for a missing description.
func SameBrief(a, b Task) bool {
	return sameProse(cmp.Or(a.Description, a.Title), cmp.Or(b.Description, b.Title)) &&
		slices.EqualFunc(a.Requirements, b.Requirements, sameRequirement)
}

func sameRequirement(a, b Requirement) bool { return a.ID == b.ID && sameProse(a.Text, b.Text) }

func sameCriterion(a, b Criterion) bool {
	return sameProse(a.Text, b.Text) && sameSet(a.Proves, b.Proves) && slices.EqualFunc(a.Hints, b.Hints, sameHint)
}

// sameHint compares what two hints check, and ignores how they are spelt.
func sameHint(a, b Hint) bool {
	a.Text, b.Text = "", ""
	return reflect.DeepEqual(a, b)
}

func sameProse(a, b string) bool { return a == b || slices.Equal(unwrap(a), unwrap(b)) }

// unwrap splits markdown into words, so that line wrapping is ignored. A line in a code fence stays
// whole, since its layout may matter.
func unwrap(text string) (words []string) {
	var code fence
	quoting := false
	for text := range strings.SplitSeq(text, "\n") {
		if code.mark != "" {
			if _, closes := code.match(text); closes {
				code = fence{}
			}
			words = append(words, trimRight(text))
			continue
		}
		code, _ = openFence(line{text: text})
		// Every line of a block quote starts with ">". Count only the first.
		rest, quoted := strings.CutPrefix(trimLeft(text), ">")
		if quoted && !quoting {
			words = append(words, ">")
		}
		words, quoting = append(words, strings.Fields(rest)...), quoted
	}
	return words
}
