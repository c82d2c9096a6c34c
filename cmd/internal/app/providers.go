package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// checkProviders refuses to start without the agent, and warns of a cost cap
// that cannot bind.
func (p *Project) checkProviders(begin workflow.Begin, stored *report.Run, opts RunOptions) error {
	unsettled := stored.ID == "" || stored.Count(workflow.Pending)+stored.Count(workflow.InProgress) > 0
	if !unsettled && !opts.Reset && !opts.Amend && len(opts.Retry) == 0 {
		return nil
	}
	settings := begin.Settings
	here := !opts.Remote && slices.ContainsFunc(begin.Plan.Tasks, func(t plan.Task) bool { return len(t.RunsOn) == 0 })
	if _, err := activities.FindProvider(p.Root, settings, settings.Roles.Executor.Provider); err != nil && here {
		return &exit.Error{Code: exit.CannotStart, Err: err}
	}
	if settings.Roles.Executor.Provider == config.Gemini && settings.MCP.Injects(config.Gemini) && len(settings.MCP.Adapters[config.Gemini].Args) == 0 {
		p.Warn("gemini takes an MCP server only from its own settings; add Tenaz's with `gemini mcp add --scope user tenaz tenaz mcp serve`")
	}
	var models []config.Role
	if reasoner := settings.Reasoner(); settings.Reason.Enabled {
		if _, err := activities.FindProvider(p.Root, settings, reasoner.Provider); err != nil && here {
			p.Warn("stalls will go undiagnosed: %v", err)
		}
		models = append(models, reasoner)
	}
	for _, t := range begin.Plan.Tasks {
		name, _ := settings.Model(t.Effort)
		if model := (config.Role{Provider: settings.Roles.Executor.Provider, Model: name}); !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	for _, model := range models {
		if begin.Options.CostCap(settings) > 0 && !activities.ReportsCost(settings, model) {
			p.Warn("the cost of %s is unknown, so the cost cap cannot bind its calls; %s", model, pricingCure(model))
		}
	}
	return nil
}

func pricingCure(model config.Role) string {
	switch {
	case model.Provider == config.Command:
		return "use --max-iterations instead"
	case model.Model == "":
		return "name a model in the effort map and add a [pricing] table for it, or use --max-iterations"
	}
	return `add a [pricing."` + model.Model + `"] table, or use --max-iterations`
}

// Probe makes one small paid call to see that a model answers.
func (p *Project) Probe(ctx context.Context, settings config.Config, model config.Role, progress step.Progress) error {
	s, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer s.store.Close()
	return s.executor(progress).Probe(ctx, settings, model)
}

// analyzer falls back on the reasoner, and then on the executor's CLI.
func (p *Project) analyzer(settings config.Config) (config.Role, error) {
	model := cmp.Or(settings.Roles.Analyzer, settings.Roles.Reasoner)
	if model.Provider == "" && settings.Roles.Executor.Provider == config.Command {
		// Any program may be behind it, and would set to work.
		return model, exit.Errorf(exit.Usage, "no model is set to analyze; add [roles.analyzer], with a provider and a model, to %s", ConfigFile)
	}
	model = cmp.Or(model, settings.Roles.Executor)
	if _, err := activities.FindProvider(p.Root, settings, model.Provider); err != nil {
		return model, &exit.Error{Code: exit.CannotStart, Err: err}
	}
	return model, nil
}
