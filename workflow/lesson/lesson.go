// Package lesson reads, writes and matches lessons: short notes about a repository that are put at the
// start of the prompts of matching tasks.
package lesson

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
	"github.com/tenaz/tenaz/workflow/text"
)

const (
	// Dir is where lessons are kept, from the repository root.
	Dir = "lessons"
	// MaxBytes is the size of the largest lesson file.
	MaxBytes = 64 << 10
)

// Lesson is one file in the lessons folder.
type Lesson struct {
	// Path is from the repository root.
	Path  string
	Match Match
	// Requires, if set, makes the lesson an obligation: a criterion that matching PRDs must have. It
	// is then not put in prompts.
	Requires  *Requires
	Source    Source
	CreatedAt time.Time
	Body      string
}

// Source says where a lesson came from. A file may have more keys here, which Tenaz ignores.
type Source struct {
	Kind    string      `yaml:"kind"`
	PRDSlug string      `yaml:"prd_slug,omitempty"`
	Task    plan.TaskID `yaml:"task_id,omitempty"`
	Attempt int         `yaml:"recovered_attempt,omitempty"`
}

// StallRecovery is the kind of a lesson that a model wrote after a task failed repeatedly and then
// passed.
const StallRecovery = "StallRecovery"

func (s Source) String() string {
	if s.Kind == StallRecovery {
		return fmt.Sprintf("%s/%s@%d", s.PRDSlug, s.Task, s.Attempt)
	}
	return s.Kind
}

type frontMatter struct {
	Schema    int           `yaml:"schema"`
	Match     matchBlock    `yaml:"match"`
	Requires  *requiresKeys `yaml:"requires,omitempty"`
	Require   *requiresKeys `yaml:"require,omitempty"` // a likely misspelling, which Parse refuses
	Source    Source        `yaml:"source"`
	CreatedAt timestamp     `yaml:"created_at"`
}

type matchBlock struct {
	HintTypes      list[plan.HintKind] `yaml:"hint_types,omitempty"`
	FailureReasons list[plan.Reason]   `yaml:"failure_reasons,omitempty"`
	CommandHead    string              `yaml:"command_head,omitempty"`
	PathPrefixes   list[string]        `yaml:"path_prefixes,omitempty"`
}

type requiresKeys struct {
	Scope             string `yaml:"scope,omitempty"`
	CriterionMatching string `yaml:"criterion_matching"`
}

// list is a YAML list that also accepts a single value.
type list[T ~string] []T

func (l *list[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list[T]{T(node.Value)}
		return nil
	}
	return node.Decode((*[]T)(l))
}

// timestamp is a lesson's creation time. It only ranks lessons by age, so one that cannot be parsed
// counts as the oldest.
type timestamp struct{ time.Time }

func (t *timestamp) UnmarshalYAML(node *yaml.Node) error {
	t.Time, _ = time.Parse(time.DateOnly, node.Value)
	if exact, err := time.Parse(time.RFC3339, node.Value); err == nil {
		t.Time = exact
	}
	return nil
}

func (t timestamp) MarshalYAML() (any, error) { return t.Time, nil }

// layout splits a file into front matter and body, at the first closing line of three dashes.
var layout = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n(.*))?\z`)

// Parse reads a lesson file. It refuses one that could never apply to a task.
func Parse(path string, source []byte) (Lesson, error) {
	if len(source) > MaxBytes {
		return Lesson{}, errors.New("it is over the limit of 64 KiB; shorten it")
	}
	parts := layout.FindStringSubmatch(text.Normalize(source))
	if parts == nil {
		return Lesson{}, errors.New("it has no front matter; open it with YAML between two lines of ---")
	}
	front, err := readFrontMatter(parts[1])
	if err != nil {
		return Lesson{}, err
	}
	l := Lesson{
		Path: path, Source: front.Source, CreatedAt: front.CreatedAt.Time, Body: strings.TrimSpace(parts[2]),
		Match: Match{hintTypes: front.Match.HintTypes, reasons: front.Match.FailureReasons, paths: front.Match.PathPrefixes},
	}
	if words := strings.Fields(front.Match.CommandHead); len(words) > 0 {
		l.Match.Commands = words[:1]
	}
	if l.Requires, err = front.Requires.compile(); err != nil {
		return l, err
	}
	if l.Requires != nil {
		l.Match.reasons = nil // a lesson with Requires is matched before any run, when nothing has failed yet
	}
	l.Match.hintTypes = slices.DeleteFunc(l.Match.hintTypes, func(k plan.HintKind) bool { return !k.Known() })
	switch {
	case front.Schema > 1:
		return l, fmt.Errorf("its schema is %d, and this Tenaz reads 1; upgrade", front.Schema)
	case front.Require != nil:
		return l, errors.New("it has the key `require`; write `requires`")
	case l.Match.score(l.Match) < minScore:
		return l, errors.New("it can never match; under `match`, set at least two of hint_types (such as shell or grep), " +
			"failure_reasons, command_head and path_prefixes")
	case l.Body == "" && l.Requires == nil:
		return l, errors.New("it has no text after its front matter; say what to do")
	}
	return l, nil
}

func readFrontMatter(source string) (front frontMatter, err error) {
	var document yaml.Node
	// The added line break stands for the opening dashes, so that an error's line number matches the file. Parsing
	// before the depth check is safe, because the YAML library stops at 10,000 levels of nesting.
	if err = yaml.Unmarshal([]byte("\n"+source), &document); err == nil {
		if nestedPast(&document, text.MaxDepth) {
			return front, fmt.Errorf("its front matter %w", text.ErrTooDeep)
		}
		err = document.Decode(&front)
	}
	if err != nil {
		return front, fmt.Errorf("its front matter cannot be read: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return front, nil
}

// nestedPast reports whether more than the given number of levels of lists and maps are under a node.
func nestedPast(node *yaml.Node, levels int) bool {
	return slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return levels < 0 || nestedPast(child, levels-1) })
}

// New returns a lesson that matches tasks like the given one. Its file is named after a hash of its
// text.
func New(body string, task Match, source Source, now time.Time) Lesson {
	l := Lesson{Match: task.asRule(), Source: source, CreatedAt: now.UTC().Truncate(time.Second), Body: strings.TrimSpace(body)}
	l.Path = fmt.Sprintf("%s/lesson-%.4x.md", Dir, sha256.Sum256([]byte(l.normalizedBody())))
	return l
}

// OfHeal returns the lesson to record when the author accepts a corrected hint. Its text is fixed, so
// no model is called.
func OfHeal(a step.AcceptedHeal) Lesson {
	var m Match
	m.add(a.New)
	body := fmt.Sprintf("The hint [%s] was aimed wrongly, and the PRD's author changed it to [%s]. "+
		"Before you write a hint like it, check its pattern and its file against the tree.", a.Old, a.New.Text)
	return New(body, m, Source{Kind: "HealAcceptance", PRDSlug: plan.Slug(a.PRD), Task: a.Task}, a.At)
}

// Repeats reports whether two lessons say the same, case and spacing aside.
func (l Lesson) Repeats(other Lesson) bool { return l.normalizedBody() == other.normalizedBody() }

func (l Lesson) normalizedBody() string {
	return strings.ToLower(strings.Join(strings.Fields(l.Body), " "))
}

// Render returns the file of a lesson that New made.
func (l Lesson) Render() ([]byte, error) {
	front := frontMatter{
		Schema: 1, Source: l.Source, CreatedAt: timestamp{l.CreatedAt},
		Match: matchBlock{HintTypes: l.Match.hintTypes, FailureReasons: l.Match.reasons, PathPrefixes: l.Match.paths},
	}
	if len(l.Match.Commands) > 0 {
		front.Match.CommandHead = l.Match.Commands[0]
	}
	out := bytes.NewBufferString("---\n")
	enc := yaml.NewEncoder(out)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(front), enc.Close()); err != nil {
		return nil, err
	}
	return fmt.Appendf(out.Bytes(), "---\n\n%s\n", l.Body), nil
}
