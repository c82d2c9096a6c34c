package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/text"
)

// notes holds the explanation printed for each key in a generated config file. A key with no note is printed
// only if it is set.
var notes = map[string]string{
	"roles.executor.provider": strings.Join(text.Strings(Providers()), ", ") + "; empty picks one on PATH",
	"roles.executor.fallback": "providers that carry on during a usage limit or an outage",
	"roles.reviewer.provider": "who reads a task's change once it has passed its checks",
	"roles.reviewer.model":    "empty is the CLI's own default",
	"roles.analyzer.provider": "who reviews a PRD and mends hints",
	"roles.analyzer.model":    "empty is the CLI's own default",
	"roles.reasoner.provider": "who diagnoses a stalled task; empty is the analyzer",
	"roles.reasoner.model":    "empty is the CLI's own default",

	"defaults.max_attempts":         "for each task, unless it sets Max-Attempts",
	"defaults.max_total_iterations": "attempts in a whole run; 0 is no cap",
	"defaults.max_cost_usd":         "estimated cost of a whole run; 0 is no cap",
	"defaults.parallel_criteria":    "check a task's criteria at the same time",
	"defaults.on_failure":           `in the checkout, "keep" a failed task's edits or "shelve" them`,
	"defaults.escalate":             "after a stall, use the next effort's model",
	"defaults.in_place":             "work in the checkout, not in workspaces",

	"timeouts.criterion_seconds":     "one hint",
	"timeouts.agent_seconds":         "one attempt of the agent",
	"timeouts.agent_silence_seconds": "an agent that hears nothing from its model; 0 is no limit",
	"timeouts.completion_seconds":    "the completion command",
	"timeouts.silent_worker_seconds": "wait for a silent worker's call; 0 is the call's own limit",

	"verification.protected_paths":    "globs that no task may change",
	"verification.completion_command": "must pass once every task has",
	"verification.env_passthrough":    "more variables for shell hints to see",
	"verification.http_read_limit":    "bytes of a response that an http hint reads",
	"verification.prime_context":      "list the files that hints read in the prompt",
	"verification.recheck":            "check passed tasks again at the end",

	"coverage.enabled":   "tests must run the lines that a task changed",
	"coverage.threshold": "percent of those lines",
	"coverage.exclude":   "globs that do not count",
	"coverage.require":   "fail when coverage cannot be measured",
	"coverage.command":   "your own coverage run",
	"coverage.report":    "the LCOV, Cobertura or Go profile that it writes",

	"guards.enabled": "look for tests that pass for the wrong reason",
	"guards.strict":  "a finding fails the attempt",
	"guards.skip":    "names of guards to leave out",

	"reason.enabled":                    "ask the reasoner when a task stalls",
	"reason.stall_attempts":             "identical failures that make a stall",
	"reason.max_diagnoses_per_task":     "",
	"reason.max_reasoner_calls_per_run": "",
	"reason.guidance_max_bytes":         "of the reasoner's advice in a prompt",
	"reason.extract_lessons":            "write a lesson when a stalled task recovers",
	"reason.max_lessons_injected":       "in one prompt",
	"reason.max_lessons":                "in the library",

	"workspace.setup": "installs dependencies; empty is the usual install for a lock file",

	"sandbox.enabled": "confine agents and checks, on Linux",
	"sandbox.write":   "more paths that they may write to",
	"sandbox.hide":    "paths that they may not read",

	"notify.command": "told when a run ends, pauses or starts a long wait",
}

// Render returns c as a config file that Parse reads back. A value that equals its default is
// commented out.
func Render(c Config) []byte {
	var r renderer
	r.WriteString("# Settings for Tenaz. A key that is commented out shows its default.\n")
	d := Default()
	r.table("roles.executor", c.Roles.Executor, Executor{})
	r.table("roles.analyzer", c.Roles.Analyzer, Role{})
	r.table("roles.reasoner", c.Roles.Reasoner, Role{})
	r.table("roles.reviewer", c.Roles.Reviewer, Role{})
	shown := cmp.Or(c.Roles.Executor.Provider, Anthropic)
	for _, p := range Providers() {
		if p == shown || !maps.Equal(c.EffortMap[p], d.EffortMap[p]) {
			r.efforts(p, c.EffortMap[p], d.EffortMap[p])
		}
		if program := c.Providers[p]; p == shown || program.CLI != "" || len(program.ExtraArgs) > 0 {
			r.section("", "[providers."+string(p)+"]", []entry{
				{"cli", show(cmp.Or(program.CLI, d.Program(p).CLI)), "the program to start", program.CLI != ""},
				{"extra_args", show(program.ExtraArgs), "added to its command line", len(program.ExtraArgs) > 0},
			})
		}
	}
	for f, value := range reflect.ValueOf(c).Fields() {
		if value.Kind() == reflect.Struct && keyOf(f) != "roles" {
			r.table(keyOf(f), value.Interface(), reflect.ValueOf(d).FieldByIndex(f.Index).Interface())
		}
	}
	for _, p := range Providers() {
		if a, set := c.MCP.Adapters[p]; set {
			r.section("", "[mcp.adapters."+string(p)+"]", []entry{
				{"enabled", show(a.Enabled == nil || *a.Enabled), "", a.Enabled != nil},
				{"args", show(a.Args), "", len(a.Args) > 0},
			})
		}
	}
	r.pricing(c.Pricing)
	r.services(c.Services)
	return r.Bytes()
}

type renderer struct{ bytes.Buffer }

type entry struct {
	name, value, note string
	// set is false for an entry that is commented out.
	set bool
}

func show(value any) string { return literal(reflect.ValueOf(value)) }

// section writes a table. Its heading is never commented out, so that uncommenting a key is enough to
// set it.
func (r *renderer) section(intro, heading string, entries []entry) {
	r.WriteString("\n" + intro + heading + "\n")
	for _, e := range entries {
		text := join("", e.name) + " = " + e.value
		if !e.set {
			text = "# " + text
		}
		if e.note != "" {
			text = fmt.Sprintf("%-30s # %s", text, e.note)
		}
		r.WriteString(text + "\n")
	}
}

func (r *renderer) table(key string, table, defaults any) {
	if entries := entriesOf(key, table, defaults); len(entries) > 0 {
		r.section("", "["+key+"]", entries)
	}
}

func entriesOf(key string, table, defaults any) (entries []entry) {
	for f, field := range reflect.ValueOf(table).Fields() {
		if field.Kind() == reflect.Map {
			continue
		}
		value := literal(field)
		set := value != literal(reflect.ValueOf(defaults).FieldByIndex(f.Index))
		if note, noted := notes[key+"."+keyOf(f)]; noted || set {
			entries = append(entries, entry{keyOf(f), value, note, set})
		}
	}
	return entries
}

func (r *renderer) efforts(p Provider, models, defaults map[string]string) {
	var entries []entry
	rank := func(label string) int { return -slices.Index([]string{"high", "medium", "low"}, label) }
	for _, label := range slices.SortedFunc(maps.Keys(models), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
	}) {
		usual, known := defaults[label]
		entries = append(entries, entry{name: label, value: show(models[label]), set: !known || usual != models[label]})
	}
	r.section("# The model for each Effort label. An empty one is the CLI's own default.\n", "[effort_map."+string(p)+"]", entries)
}

func (r *renderer) pricing(prices map[string]Price) {
	r.WriteString("\n# Prices for cost estimates, in USD a million tokens.\n")
	if len(prices) == 0 {
		r.WriteString("#   [pricing.\"model-name\"]\n#   input = 2.5\n#   output = 10\n")
	}
	for _, model := range slices.Sorted(maps.Keys(prices)) {
		price, key := prices[model], join("pricing", model)
		r.section("", "["+key+"]", entriesOf(key, price, Price{}))
		var entries []entry
		for _, name := range slices.Sorted(maps.Keys(price.Multipliers)) {
			entries = append(entries, entry{name: name, value: show(price.Multipliers[name]), set: true})
		}
		if len(entries) > 0 {
			r.section("", "["+key+".multipliers]", entries)
		}
	}
}

func (r *renderer) services(services []Service) {
	r.WriteString("\n# Servers to start for the hints that name their host and port.\n")
	if len(services) == 0 {
		r.WriteString("#   [[services]]\n#   name = \"api\"\n#   command = \"go run ./cmd/api\"\n#   ready = \"http://localhost:8080/health\"\n")
	}
	for _, s := range services {
		r.section("", "[[services]]", entriesOf("services", s, Service{}))
	}
}
