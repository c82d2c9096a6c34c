package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/text"
)

// Heal is a correction to a task's grep or no-grep hint: a new hint with another pattern or file.
type Heal struct {
	Task TaskID `json:"task"`
	// Old is the text of the hint that New replaces.
	Old string `json:"old"`
	New Hint   `json:"new"`
}

// Aimed returns a copy of a grep or no-grep hint with another pattern and file. It fails if that hint,
// written in a PRD, would be parsed as something else.
func (h Hint) Aimed(pattern, file string) (Hint, error) {
	text := fmt.Sprintf("%s: %s in %s", h.Kind, pattern, file)
	if h.Count > 0 {
		text += fmt.Sprintf(" count:%d", h.Count)
	} else if h.Min > 0 {
		text += fmt.Sprintf(" min:%d", h.Min)
	}
	p, problems := Parse([]byte("## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds [" + text + "]\n"))
	if len(problems) > 0 {
		return Hint{}, errors.New(problems[0].Message)
	}
	aimed := p.Tasks[0].Criteria[0].Hints[0]
	if aimed.Text != text || aimed.Pattern != pattern || aimed.Count != h.Count || aimed.Min != h.Min {
		return Hint{}, errors.New("it cannot be written as one hint")
	}
	return aimed, nil
}

// Healed returns a copy of the plan with the heals applied.
func (p Plan) Healed(heals ...Heal) Plan {
	p.Tasks = slices.Clone(p.Tasks)
	for _, heal := range heals {
		i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.ID == heal.Task })
		if i < 0 {
			continue
		}
		criteria := slices.Clone(p.Tasks[i].Criteria)
		for j, c := range criteria {
			if k := slices.IndexFunc(c.Hints, func(h Hint) bool { return h.Text == heal.Old }); k >= 0 {
				criteria[j].Hints = slices.Replace(slices.Clone(c.Hints), k, k+1, heal.New)
				break
			}
		}
		p.Tasks[i].Criteria = criteria
	}
	return p
}

// HasHint reports whether one of the task's hints has the text.
func (t Task) HasHint(text string) bool {
	return slices.ContainsFunc(t.Hints(), func(h Hint) bool { return h.Text == text })
}

// Rewrite applies a heal to a PRD's source. It changes only the text of that hint.
func Rewrite(source []byte, heal Heal) ([]byte, error) {
	before, problems := Parse(source)
	want := before.Healed(heal)
	if len(problems) > 0 || len(Compare(before, want)) == 0 {
		return nil, fmt.Errorf("%s no longer has the hint [%s]", heal.Task, heal.Old)
	}
	codec := text.Encoding(source)
	decoded, err := codec.NewDecoder().Bytes(source)
	if err != nil {
		return nil, err
	}
	_, oldPayload, _ := strings.Cut(heal.Old, ": ")
	_, newPayload, _ := strings.Cut(heal.New.Text, ": ")
	words := strings.Fields(oldPayload)
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	// The same words may also be in prose or in another task, and may be wrapped. Try each match, and
	// keep the edit that parses to the wanted plan.
	for _, at := range regexp.MustCompile(strings.Join(words, `[\s\pZ]+`)).FindAllIndex(decoded, -1) {
		edited, err := codec.NewEncoder().Bytes(slices.Concat(decoded[:at[0]], []byte(newPayload), decoded[at[1]:]))
		if err != nil {
			return nil, err
		}
		if after, problems := Parse(edited); len(problems) == 0 && len(Compare(want, after)) == 0 {
			return edited, nil
		}
	}
	return nil, fmt.Errorf("cannot find where [%s] is written; change it by hand", heal.Old)
}
