package config

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestModel(t *testing.T) {
	const (
		anthropic = "roles.executor.provider = 'anthropic'\neffort_map.anthropic.LOW = 'other'\n"
		command   = "roles.executor.provider = 'command'\nproviders.command.cli = 'agent'\n"
	)
	for _, c := range []struct{ source, effort, model, err string }{
		{anthropic, "low", "haiku", ""},
		{anthropic, "LOW", "other", ""},
		{anthropic, "High", "opus", ""},
		{anthropic, "huge", "", "use one of LOW, high, low, medium"},
		{"roles.executor.provider = 'codex'", "low", "", ""},
		{command, "anything", "", ""},
		{command + "effort_map.command.small = 'a'", "low", "", "use one of small"},
		{"", "low", "", "roles.executor.provider"},
	} {
		model, err := mustParse(t, c.source).Model(c.effort)
		if model != c.model || (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%+v: got %q, %v", c, model, err)
		}
	}
}

func TestProgram(t *testing.T) {
	c := mustParse(t, "providers.codex.cli = 'mine'\nproviders.gemini.extra_args = ['-a']")
	var got []string
	for _, p := range Detectable() {
		got = append(append(got, c.Program(p).CLI), c.Program(p).ExtraArgs...)
	}
	if !slices.Equal(got, []string{"claude", "mine", "copilot", "gemini", "-a"}) {
		t.Errorf("got %q", got)
	}
}

func TestReasonerFallsBackToAnalyzer(t *testing.T) {
	c := mustParse(t, zurdo)
	own := c.Reasoner()
	c.Roles.Reasoner = Role{}
	if own != (Role{Anthropic, "opus"}) || c.Reasoner() != (Role{Codex, "gpt-5.4"}) {
		t.Errorf("got %v, then %v", own, c.Reasoner())
	}
}

func TestCompare(t *testing.T) {
	now := mustParse(t, "coverage.threshold = 50\nguards.skip = ['never_red']\nverification.completion_command = 'make'\ndefaults.jobs = 2")
	now.Coverage.Exclude = plan.Globs{}
	want := []string{`verification.completion_command: "" -> "make"`, "coverage.threshold: 80 -> 50", `guards.skip: [] -> ["never_red"]`}
	if got := Compare(Default(), now); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRenderedDefaultsAreCommentsThatCanBeUncommented(t *testing.T) {
	text := string(Render(Default()))
	if live := regexp.MustCompile(`(?m)^\w.*`).FindString(text); live != "" {
		t.Errorf("a default is live: %s", live)
	}
	text = regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(text, "$1")
	want := Default()
	want.Providers = map[Provider]Program{Anthropic: {CLI: "claude"}}
	if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for key := range notes {
		if name := key[strings.LastIndex(key, ".")+1:]; !strings.Contains(text, "\n"+name+" = ") {
			t.Errorf("%s is not shown", key)
		}
	}
}

// scramble changes about half of the values under v. It goes by reflection so
// that a new setting is covered without being listed here.
func scramble(r *rand.Rand, v reflect.Value) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	text := func() string { return pick("a", "gpt-5.4", "a \"b\" \\ #c", "é\n\t\x7f\x1b'''", "[a]", "low") }
	switch v.Interface().(type) {
	case Provider:
		v.SetString(string(Providers()[r.IntN(len(profiles))]))
	case []Provider:
		v.Set(reflect.ValueOf(Providers()[r.IntN(len(profiles)):]))
	case OnFailure:
		v.SetString(string(Shelve))
	case Policy:
		v.SetString(string(RunnersOnly))
	case []Guard:
		v.Set(reflect.ValueOf([]Guard{NeverRed, TestLost}))
	case []string, plan.Globs:
		v.Set(reflect.ValueOf([]string{"A_B", `"é"`}[r.IntN(2):]).Convert(v.Type()))
	case []Service:
		v.Set(reflect.ValueOf([]Service{{"db", text(), "http://localhost:1"}, {text(), text(), "https://localhost/a"}}))
	case string:
		v.SetString(text())
	case bool:
		v.SetBool(!v.Bool())
	case *bool:
		v.Set(reflect.ValueOf(new(r.IntN(2) == 0)))
	case int, int64:
		v.SetInt(2 + r.Int64N(1<<30))
	case float64:
		v.SetFloat([]float64{100, 1e-9, 100 * r.Float64()}[r.IntN(3)])
	default:
		if v.Kind() == reflect.Map {
			key, entry := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			scramble(r, key)
			if old := v.MapIndex(key); old.IsValid() {
				entry.Set(old)
			}
			if scramble(r, entry); entry.IsZero() {
				return
			}
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			v.SetMapIndex(key, entry)
			return
		}
		for _, field := range v.Fields() {
			if r.IntN(3) > 0 {
				scramble(r, field)
			}
		}
	}
}

// reconcile meets the rules that tie one setting to another.
func reconcile(c *Config) {
	executor := &c.Roles.Executor
	if c.Program(executor.Provider).CLI == "" {
		executor.Provider = ""
	}
	var fallback []Provider
	for _, p := range executor.Fallback {
		if p != executor.Provider && c.Program(p).CLI != "" && !slices.Contains(fallback, p) {
			fallback = append(fallback, p)
		}
	}
	executor.Fallback = fallback
	for _, role := range []*Role{&c.Roles.Analyzer, &c.Roles.Reasoner, &c.Roles.Reviewer} {
		if role.Provider == "" || c.Program(role.Provider).CLI == "" {
			*role = Role{}
		}
	}
	c.Reason.Enabled = c.Reason.Enabled && c.Reasoner().Provider != ""
	if c.Coverage.Command == "" || c.Coverage.Report == "" {
		c.Coverage.Command, c.Coverage.Report = "", ""
	}
}

func TestRenderRoundTrip(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for seed := range uint64(300) {
		want := Default()
		scramble(rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(&want).Elem())
		reconcile(&want)
		if got := mustParse(t, string(Render(want))); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\ngot  %+v\nwant %+v", seed, got, want)
		}
	}
}
