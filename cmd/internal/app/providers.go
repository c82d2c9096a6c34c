package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

// checkProviders returns an error if the run has work to do and the agent's CLI cannot be started. It
// warns if the reasoner is missing, or if a model's cost is unknown under a cost cap.
func (p *Project) checkProviders(begin workflow.Begin, stored *report.Run, opts RunOptions) error {
	unsettled := stored.ID == "" || stored.Count(workflow.Pending)+stored.Count(workflow.InProgress) > 0
	if !unsettled && !opts.Reset && !opts.Amend && len(opts.Retry) == 0 {
		return nil
	}
	settings := begin.Settings
	executor := settings.Roles.Executor.Provider
	runsHere := !opts.Remote && slices.ContainsFunc(begin.Plan.Tasks, func(t plan.Task) bool { return len(t.RunsOn) == 0 })
	if _, err := activities.FindProvider(p.Root, settings, executor); err != nil && runsHere {
		return &exit.Error{Code: exit.CannotStart, Err: err}
	}
	if setup := executor.Profile().MCPSetup; setup != "" && settings.MCP.Injects(executor) && len(settings.MCP.Adapters[executor].Args) == 0 {
		p.Warn("%s takes an MCP server only from its own settings; add Tenaz's with `%s`", executor, setup)
	}
	var models []config.Role
	if reasoner := settings.Reasoner(); settings.Reason.Enabled {
		if _, err := activities.FindProvider(p.Root, settings, reasoner.Provider); err != nil && runsHere {
			p.Warn("stalls will go undiagnosed: %v", err)
		}
		models = append(models, reasoner)
	}
	others := slices.Clone(settings.Roles.Executor.Fallback)
	if reviewer := settings.Roles.Reviewer; reviewer.Provider != "" {
		others, models = append(others, reviewer.Provider), append(models, reviewer)
	}
	for _, provider := range others {
		if _, err := activities.FindProvider(p.Root, settings, provider); err != nil && runsHere {
			return &exit.Error{Code: exit.CannotStart, Err: err}
		}
	}
	for _, t := range begin.Plan.Tasks {
		executors, _ := settings.Executors(t.Effort)
		models = lo.Union(models, executors)
	}
	for _, model := range models {
		if begin.Options.CostCap(settings) > 0 && !activities.ReportsCost(settings, model) {
			p.Warn("the cost of %s is unknown, so the cost cap cannot bind its calls; %s", model, pricingAdvice(model))
		}
	}
	return nil
}

func pricingAdvice(model config.Role) string {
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

// analyzer returns the model that reviews PRDs. If none is set, it uses the reasoner, and then the
// executor.
func (p *Project) analyzer(settings config.Config) (config.Role, error) {
	model := cmp.Or(settings.Roles.Analyzer, settings.Roles.Reasoner)
	if model.Provider == "" && settings.Roles.Executor.Provider == config.Command {
		// The user's own program cannot be made read-only, and might start editing.
		return model, exit.Errorf(exit.Usage, "no model is set to analyze; add [roles.analyzer], with a provider and a model, to %s", ConfigFile)
	}
	model = cmp.Or(model, config.Role{Provider: settings.Roles.Executor.Provider})
	if _, err := activities.FindProvider(p.Root, settings, model.Provider); err != nil {
		return model, &exit.Error{Code: exit.CannotStart, Err: err}
	}
	return model, nil
}
