package config

import (
	"maps"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
)

var variableName = regexp.MustCompile(`^[^\s=*$]+$`)

func (l *loader) validate() {
	c := l.config
	l.validateRoles()
	l.validateNumbers()
	l.validateServices()

	choice(l, "defaults.on_failure", c.Defaults.OnFailure, Keep, Shelve)
	choice(l, "verification.policy", c.Verification.Policy, AnyShell, RunnersOnly)
	for _, guard := range c.Guards.Skip {
		choice(l, "guards.skip", guard, TestLost, CanarySurvived, NeverRed, TestWeakened, TestAwareCode)
	}
	l.globs("verification.protected_paths", c.Verification.ProtectedPaths)
	l.globs("coverage.exclude", c.Coverage.Exclude)
	l.globs("workspace.setup_inputs", c.Workspace.SetupInputs)
	l.globs("workspace.copy", c.Workspace.Copy)
	for _, name := range c.Verification.EnvPassthrough {
		if !variableName.MatchString(name) {
			l.fail("verification.env_passthrough", `holds %q, which is not the name of a variable; list bare names, such as "DATABASE_URL"`, name)
		}
	}
	switch command, report := c.Coverage.Command, c.Coverage.Report; {
	case command != "" && report == "":
		l.fail("coverage.command", "needs coverage.report; set that to the file that the command writes")
	case command == "" && report != "":
		l.fail("coverage.report", "needs coverage.command; set that to the command that writes the file")
	}
}

func choice[T ~string](l *loader, key string, value T, known ...T) {
	if !slices.Contains(known, value) {
		l.fail(key, "cannot be %q; %s", value, suggest(string(value), texts(known)))
	}
}

func (l *loader) globs(key string, globs []string) {
	for _, glob := range globs {
		if err := (plan.Globs{glob}).Validate(); err != nil {
			l.fail(key, "cannot be used: %v", err)
		}
	}
}

func (l *loader) validateRoles() {
	c := l.config
	for _, f := range fields(reflect.ValueOf(c.Roles)) {
		role, key := f.value.Interface().(Role), "roles."+f.name+".provider"
		switch {
		case role.Provider == "" && role.Model != "":
			l.fail(key, "is missing; name the provider of the model %q", role.Model)
		case role.Provider == Command && strings.TrimSpace(c.Program(Command).CLI) == "":
			l.fail(key, `is "command", which needs a program; set cli under [providers.command]`)
		case role.Provider != "":
			choice(l, key, role.Provider, Providers()...)
		}
	}
	if c.Reason.Enabled && c.Reasoner().Provider == "" {
		l.fail("reason.enabled", "needs a model to ask; set provider under [roles.reasoner] or [roles.analyzer]")
	}
}

func (l *loader) validateNumbers() {
	// most keeps a count of seconds within a time.Duration, and refuses infinity.
	const most = math.MaxInt32
	within := func(key string, value, least, most float64) {
		switch {
		case value > most:
			l.fail(key, "is too large; write %.0f or less", most)
		case value < least || math.IsNaN(value):
			l.fail(key, "cannot be %v; write %v or more", value, least)
		}
	}
	count := func(key string, value, least int) { within(key, float64(value), float64(least), most) }
	c := l.config
	count("defaults.max_attempts", c.Defaults.MaxAttempts, 1)
	count("defaults.max_total_iterations", c.Defaults.MaxTotalIterations, 0)
	count("defaults.analyzer_parallelism", c.Defaults.AnalyzerParallelism, 1)
	count("defaults.jobs", c.Defaults.Jobs, 1)
	count("timeouts.criterion_seconds", c.Timeouts.CriterionSeconds, 1)
	count("timeouts.agent_seconds", c.Timeouts.AgentSeconds, 1)
	count("timeouts.completion_seconds", c.Timeouts.CompletionSeconds, 1)
	count("reason.stall_attempts", c.Reason.StallAttempts, 2)
	count("reason.max_diagnoses_per_task", c.Reason.MaxDiagnosesPerTask, 0)
	count("reason.max_reasoner_calls_per_run", c.Reason.MaxReasonerCallsPerRun, 0)
	count("reason.guidance_max_bytes", c.Reason.GuidanceMaxBytes, 1)
	count("reason.max_lessons_injected", c.Reason.MaxLessonsInjected, 0)
	count("reason.max_lessons", c.Reason.MaxLessons, 0)
	within("defaults.max_cost_usd", c.Defaults.MaxCostUSD, 0, most)
	within("verification.http_read_limit", float64(c.Verification.HTTPReadLimit), 1, most)
	within("coverage.threshold", c.Coverage.Threshold, 0, 100)
	within("lumen.max_file_bytes", float64(c.Lumen.MaxFileBytes), 1, most)
	for _, model := range slices.Sorted(maps.Keys(c.Pricing)) {
		price, key := c.Pricing[model], join("pricing", model)
		for _, f := range fields(reflect.ValueOf(price)) {
			if f.value.CanFloat() {
				within(join(key, f.name), f.value.Float(), 0, most)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(price.Multipliers)) {
			within(join(key+".multipliers", name), price.Multipliers[name], 0, most)
		}
	}
}

func (l *loader) validateServices() {
	names := map[string]bool{}
	for i, s := range l.config.Services {
		key := serviceKey(i)
		if l.mistyped[key] {
			continue
		}
		if strings.TrimSpace(s.Name) == "" {
			l.fail(key+".name", "is missing; give the service a name")
		} else if names[s.Name] {
			l.fail(key+".name", "repeats %q; give each service a name of its own", s.Name)
		}
		names[s.Name] = true
		if strings.TrimSpace(s.Command) == "" {
			l.fail(key+".command", "is missing; give the command that starts the service")
		}
		if u, err := url.Parse(s.Ready); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
			l.fail(key+".ready", `cannot be %q; write the URL that answers once the service is up, such as "http://localhost:8080/health"`, s.Ready)
		}
	}
}
