// Package doctor looks for problems that would stop an unattended run.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/config"
)

// Status is how a check came out.
type Status string

// The statuses. Only Failed would stop a run.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is the outcome of one check.
type Finding struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Message string `json:"message"`
}

// Bad reports whether the check failed.
func (f Finding) Bad() bool { return f.Status == Failed }

func found(name string, status Status, format string, args ...any) Finding {
	return Finding{name, status, fmt.Sprintf(format, args...)}
}

// Examine runs every check that needs no paid call to a model.
func Examine(ctx context.Context, p *app.Project) []Finding {
	findings := []Finding{gitVersion(ctx), checkout(p), disk(p)}
	settings, from, err := p.Settings()
	if err != nil {
		return append(findings, found("settings", Failed, "%v", err))
	}
	findings = append(findings, found("settings", OK, "%s", cmp.Or(from, "the defaults; `tenaz init` writes them out")))
	findings = append(findings, sandbox(settings))
	return slices.Concat(findings, agents(p, settings), store(ctx, p))
}

func gitVersion(ctx context.Context) Finding {
	out, err := git.User("").Line(ctx, "version")
	var major, minor int
	if _, scanErr := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil || scanErr != nil {
		return found("git", Failed, "cannot tell git's version; install git 2.39 or later")
	}
	if major == 2 && minor < 39 {
		return found("git", Warning, "%s; Tenaz is tested with 2.39 and later", out)
	}
	return found("git", OK, "%s", out)
}

func checkout(p *app.Project) Finding {
	if p.GitDir == "" {
		return found("checkout", Warning, "%s is not in git, so the runs are kept in .tenaz/store, where an agent may delete them", p.Root)
	}
	return found("checkout", OK, "%s", p.Root)
}

func sandbox(settings config.Config) Finding {
	if why := activities.WhyNoSandbox(settings.Sandbox); why != "" {
		return found("sandbox", Warning, "none, as %s; a workspace is a plain copy, and commands have all your rights", why)
	}
	return found("sandbox", OK, "Linux namespaces confine agents, checks, set-up and services")
}

func disk(p *app.Project) Finding {
	free, err := storage.FreeBytes(p.Store)
	if err = cmp.Or(err, storage.CheckRoom(p.Store)); err != nil {
		return found("disk", Failed, "%v", err)
	}
	if free < 1<<30 {
		return found("disk", Warning, "only %d MB free; builds and transcripts may fill that", free>>20)
	}
	return found("disk", OK, "%d GB free", free>>30)
}

// models returns every model that a run with these settings may call.
func models(settings config.Config) []config.Role {
	var roles []config.Role
	for _, executor := range settings.Roles.Executor.Providers() {
		for _, model := range slices.Sorted(maps.Values(settings.EffortMap[executor])) {
			roles = append(roles, config.Role{Provider: executor, Model: model})
		}
		if len(settings.EffortMap[executor]) == 0 {
			roles = append(roles, config.Role{Provider: executor})
		}
	}
	for _, role := range []config.Role{settings.Roles.Analyzer, settings.Roles.Reasoner, settings.Roles.Reviewer} {
		if role.Provider != "" && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return slices.Compact(roles)
}

func agents(p *app.Project, settings config.Config) []Finding {
	var findings []Finding
	for _, model := range models(settings) {
		path, err := activities.FindProvider(p.Root, settings, model.Provider)
		f := found("agent", OK, "%s: %s", model.Provider, path)
		if err != nil {
			f = found("agent", Failed, "%v", err)
		}
		if !slices.Contains(findings, f) {
			findings = append(findings, f)
			if warning := activities.KeyWarning(model.Provider); warning != "" {
				findings = append(findings, found("billing", Warning, "%s", warning))
			}
		}
		if settings.Defaults.MaxCostUSD > 0 && !activities.ReportsCost(settings, model) {
			findings = append(findings, found("cost", Warning, "the cost of %s is unknown, so max_cost_usd cannot bind its calls", model))
		}
	}
	return findings
}

func store(ctx context.Context, p *app.Project) []Finding {
	runs, err := p.List(ctx)
	if err != nil {
		return []Finding{found("store", Failed, "%v", err)}
	}
	var findings []Finding
	for _, l := range runs {
		if l.Err == nil && !l.Live {
			l.Err = l.Check(ctx)
		}
		switch {
		case l.Err != nil:
			findings = append(findings, found("store", Failed, "%s: %v", cmp.Or(l.Run().PRD.Path, "a run"), l.Err))
		case l.Live:
			findings = append(findings, found("store", Warning, "%s is being run now, and a checkout has one run at a time", l.Run().PRD.Path))
		}
	}
	if findings == nil {
		return []Finding{found("store", OK, "%s, none damaged", term.Plural(len(runs), "run"))}
	}
	return findings
}

// Models makes one small paid call to each model.
func Models(ctx context.Context, p *app.Project) []Finding {
	settings, _, err := p.Settings()
	if err != nil {
		return []Finding{found("settings", Failed, "%v", err)}
	}
	findings := []Finding{}
	for _, model := range models(settings) {
		if model.Provider == config.Command {
			continue // the user's own program cannot be made read-only, and might start editing
		}
		if err := p.Probe(ctx, settings, model, term.Silent(nil)); err != nil {
			findings = append(findings, found("model", Failed, "%s: %v", model, err))
		} else if settings.Executes(model) {
			findings = append(findings, found("model", OK, "%s answers, edits a file and runs a command", model))
		} else {
			findings = append(findings, found("model", OK, "%s answers", model))
		}
	}
	return findings
}
