package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// typist makes up plans, and types them with a choice of habits.
type typist struct{ *rand.Rand }

func (y typist) pick(choices ...string) string { return choices[y.IntN(len(choices))] }

func (y typist) words() string {
	words := []string{"it"}
	for range y.IntN(6) {
		words = append(words, y.pick("holds", "café", "a[0]", "[]byte", "`[manual]`", "isn't", "x:y", "in", "task", "**so**"))
	}
	return strings.Join(words, " ")
}

func (y typist) plan() Plan {
	p := Plan{Title: y.words(), Background: y.pick("", y.words(), "## Goals\n\n- "+y.words())}
	hints := slices.Sorted(maps.Keys(soundHints))
	for i := range 1 + y.IntN(4) {
		t := Task{
			ID: TaskID(fmt.Sprint("task-a-", i)), Title: y.words(), Effort: y.pick("low", "x-high"), Category: y.pick("", "web ui"),
			MaxAttempts: y.IntN(3), AgentTimeout: time.Duration(y.IntN(3)) * time.Minute,
			Description: y.pick("", y.words(), "## Plan\n\n```\n## Task: task-x — X\n```\n\n"+y.words()),
		}
		for _, earlier := range p.Tasks[y.IntN(i+1):] {
			t.DependsOn = append(t.DependsOn, earlier.ID)
		}
		t.Frozen = append(t.Frozen, Globs{"**/*_test.go", "[id].tsx", "a.{b,c}", "d/[ef]"}[y.IntN(5):]...)
		for r := range y.IntN(3) {
			t.Requirements = append(t.Requirements, Requirement{ID: fmt.Sprint("req-", r), Text: y.words()})
		}
		for range 1 + y.IntN(3) {
			c := Criterion{Text: y.words()}
			for range 1 + y.IntN(3) {
				c.Hints = append(c.Hints, soundHint(y.pick(hints...)))
			}
			for _, r := range t.Requirements[y.IntN(len(t.Requirements)+1):] {
				c.Proves = append(c.Proves, r.ID)
			}
			t.Criteria = append(t.Criteria, c)
		}
		p.Tasks = append(p.Tasks, t)
	}
	return p
}

func (y typist) cased(word string) string {
	return y.pick(word, strings.ToLower(word), strings.ToUpper(word))
}

func (y typist) space() string { return y.pick(" ", " ", "\u00a0", "  ") }
func (y typist) gap() string   { return y.pick(y.space(), y.space(), "\n  ", " \n\t") }
func (y typist) bullet() string {
	return y.pick("-", "*", "+", "1.", "10)") + y.space()
}

func (y typist) end() string {
	return y.pick("\n", "\n", "  \n", "\n\n", "\n<!-- a\n- [ ] b [manual]\n-->\n", " <!-- c -->\n")
}

func (y typist) key(name, value string) string {
	form := y.pick("**%s**:", "**%s:**", "%s:", "__%s__:")
	return y.pick("", y.bullet()) + fmt.Sprintf(form, y.cased(name)) + y.space() + value + y.end()
}

func (y typist) metadata(t Task) string {
	keys := []string{y.key("Effort", t.Effort)}
	optional := func(name, value, unset string) {
		if value != unset {
			keys = append(keys, y.key(name, value))
		}
	}
	needs := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(t.DependsOn), "[]")), ","+y.gap())
	optional("Depends-on", y.pick(needs, "["+needs+"]"), "")
	optional("Category", t.Category, "")
	optional("Max-Attempts", fmt.Sprint(t.MaxAttempts), "0")
	optional("Agent-timeout", t.AgentTimeout.String(), "0s")
	optional("Frozen", strings.Join(t.Frozen, ","+y.gap()), "")
	y.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return strings.Join(keys, "")
}

func (y typist) print(p Plan) string {
	out := y.pick("", "\ufeff") + y.pick("", "---\na: b\n---\n", "Draft\n\n") + "# PRD: " + p.Title + y.end() + p.Background + "\n"
	section := func(name string) string { return "###" + y.space() + y.cased(name) + y.end() }
	wrap := func(text string) string { return strings.ReplaceAll(text, " ", y.gap()) }
	for _, t := range p.Tasks {
		out += "## " + y.cased("Task") + ":" + y.space() + string(t.ID) + y.pick(" —", " –", " -", " --", ":") + y.space() + t.Title + y.end()
		out += y.metadata(t) + section("Requirements")
		for _, r := range t.Requirements {
			out += y.bullet() + r.ID + ": " + wrap(r.Text) + y.end()
		}
		out += section("Description") + t.Description + "\n" + section("Acceptance Criteria")
		for _, c := range t.Criteria {
			out += y.bullet() + y.pick("[ ]", "[x]", "[X]") + y.space() + wrap(c.Text)
			for _, h := range c.Hints {
				rest := strings.Replace(strings.TrimPrefix(h.Text, string(h.Kind)), ": ", ":"+y.pick("", y.gap()), 1)
				out += y.gap() + "[" + y.cased(string(h.Kind)) + rest + "]"
			}
			if len(c.Proves) > 0 {
				out += y.gap() + "[proves: " + strings.Join(c.Proves, y.pick(", ", "] [proves:")) + "]"
			}
			out += y.pick("", ".") + y.end()
		}
	}
	return strings.ReplaceAll(out, "\n", y.pick("\n", "\r\n"))
}

func TestRoundTrip(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for seed := range uint64(1000) {
		y := typist{rand.New(rand.NewPCG(seed, 0))}
		want := y.plan()
		source := y.print(want)
		got, problems := Parse([]byte(source))
		if len(problems) > 0 || unlined(got) != unlined(want) || Compare(want, got) != nil {
			t.Fatalf("seed %d:\n%s\nproblems: %+v\ndifferences: %+v", seed, source, problems, Compare(want, got))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(invoices))
	for text := range soundHints {
		f.Add([]byte(withCriterion("holds [" + text + "]")))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		p, problems := Parse(source)
		for i, problem := range problems {
			if problem.Line < 1 || i > 0 && problem.Line < problems[i-1].Line || strings.ContainsAny(problem.Message, "\n\x1b") {
				t.Fatalf("problem %d of %+v", i, problems)
			}
		}
		if len(problems) > 0 {
			return
		}
		if len(p.Tasks) == 0 || len(p.Order()) != len(p.Tasks) {
			t.Fatalf("accepted with the order %v: %s", p.Order(), unlined(p))
		}
		for _, task := range p.Tasks {
			unchecked := slices.ContainsFunc(task.Criteria, func(c Criterion) bool { return len(c.Hints) == 0 })
			if task.Effort == "" || len(task.Criteria) == 0 || unchecked {
				t.Fatalf("accepted %s", unlined(p))
			}
		}
	})
}

// The throughput of each shape should be the same at both sizes.
func BenchmarkParse(b *testing.B) {
	repeat := func(before, text string) func(int) string {
		return func(n int) string { return withCriterion(before + strings.Repeat(text, n)) }
	}
	shapes := map[string]func(int) string{
		"chain":    chain,
		"unknown":  func(n int) string { return strings.ReplaceAll(chain(n), "[task-", "[task-x") },
		"brackets": repeat("", " [[a "),
		"hints":    repeat("", `[shell: '] [grep: [ in a] `),
		"patterns": repeat("[grep: ", "[[ in ] "),
		"spans":    repeat("", "`[shell: `` <!-- "),
		"comments": repeat("[manual]\n", "<!-- a -->"),
		"wrapped":  repeat("", "word\n  "),
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{5_000, 50_000} {
			source := []byte(shapes[name](n))
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					Parse(source)
				}
			})
		}
	}
}
