package config

import (
	"math"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/text"
)

var variableName = regexp.MustCompile(`^[^\s=*$]+$`)

func (l *loader) validate() {
	c := l.config
	l.validateRoles()
	l.validateServices()

	choice(l, "defaults.on_failure", c.Defaults.OnFailure, Keep, Shelve)
	choice(l, "verification.policy", c.Verification.Policy, AnyShell, RunnersOnly)
	for _, guard := range c.Guards.Skip {
		choice(l, "guards.skip", guard, TestLost, CanarySurvived, NeverRed, TestWeakened, TestAwareCode)
	}
	l.command("verification.completion_command", c.Verification.CompletionCommand)
	l.command("coverage.command", c.Coverage.Command)
	l.command("workspace.setup", c.Workspace.Setup)
	l.command("notify.command", c.Notify.Command)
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
		l.fail(key, "cannot be %q; %s", value, suggest(string(value), text.Strings(known)))
	}
}

func (l *loader) command(key, command string) {
	if err := shell.CheckLimits(command); err != nil {
		l.fail(key, "cannot be used: %v", err)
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
	if c.Roles.Executor.Provider != "" {
		l.provider("roles.executor.provider", c.Roles.Executor.Provider)
	}
	for i, fallback := range c.Roles.Executor.Fallback {
		l.provider("roles.executor.fallback", fallback)
		if slices.Contains(c.Roles.Executor.Providers()[:i+1], fallback) {
			l.fail("roles.executor.fallback", "repeats %q; name each provider once, and leave out the executor's own", fallback)
		}
	}
	for f, value := range reflect.ValueOf(c.Roles).Fields() {
		role, _ := value.Interface().(Role)
		if key := "roles." + keyOf(f) + ".provider"; role.Provider != "" {
			l.provider(key, role.Provider)
		} else if role.Model != "" {
			l.fail(key, "is missing; name the provider of the model %q", role.Model)
		}
	}
	if c.Reason.Enabled && c.Reasoner().Provider == "" {
		l.fail("reason.enabled", "needs a model to ask; set provider under [roles.reasoner] or [roles.analyzer]")
	}
}

func (l *loader) provider(key string, p Provider) {
	choice(l, key, p, Providers()...)
	if slices.Contains(Providers(), p) && strings.TrimSpace(l.config.Program(p).CLI) == "" {
		l.fail(key, `is %q, which needs a program; set cli under [providers.%[1]s]`, p)
	}
}

// minimums holds the numeric settings that cannot be zero. No setting can be negative.
var minimums = map[string]float64{
	"defaults.max_attempts":         1,
	"defaults.analyzer_parallelism": 1,
	"defaults.jobs":                 1,
	"timeouts.criterion_seconds":    1,
	"timeouts.agent_seconds":        1,
	"timeouts.completion_seconds":   1,
	"reason.stall_attempts":         2,
	"reason.guidance_max_bytes":     1,
	"verification.http_read_limit":  1,
	"lumen.max_file_bytes":          1,
}

// validateNumber checks the range of any numeric setting.
func (l *loader) validateNumber(key string, value float64) {
	most := float64(math.MaxInt32) // as a number of seconds, this still fits in a time.Duration
	if key == "coverage.threshold" {
		most = 100
	}
	switch least := minimums[key]; {
	case value > most:
		l.fail(key, "is too large; write %.0f or less", most)
	case value < least || math.IsNaN(value):
		l.fail(key, "cannot be %v; write %v or more", value, least)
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
		l.command(key+".command", s.Command)
		if u, err := url.Parse(s.Ready); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
			l.fail(key+".ready", `cannot be %q; write the URL that answers once the service is up, such as "http://localhost:8080/health"`, s.Ready)
		}
	}
}
