package app

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/report"
)

// inputs are the PRD and the settings as they are on disk.
type inputs struct {
	source Source
	// missing is the error for a PRD that is not there.
	missing  error
	settings config.Config
	from     string
}

func (p *Project) readInputs(doc Document) (in inputs, err error) {
	if in.settings, in.from, err = p.Settings(); err != nil {
		return in, err
	}
	in.source, err = doc.Read()
	if errors.Is(err, fs.ErrNotExist) && p.hasStore() {
		in.missing = err
		return in, nil
	} else if err != nil {
		return in, err
	}
	return in, doc.Refuse(in.source.Problems)
}

// begin makes the command that opens the invocation. A file that has gone, as
// after an agent's `git clean`, is stood in for by the copy in the history.
func (p *Project) begin(doc Document, in inputs, record *Record, opts RunOptions) (workflow.Begin, error) {
	begin := workflow.Begin{Amend: opts.Amend, Retry: opts.Retry, Started: workflow.Started{
		Run: workflow.RunID(strings.ToLower(rand.Text()[:12])), PRD: in.source.PRD, Plan: in.source.Plan,
		Settings: in.settings, SettingsFile: in.from, Options: opts.Options,
	}}
	stored := record.Run()
	if opts.Reset {
		begin.Inherited = record.state.Legacy()
	}
	if in.missing != nil {
		if stored.ID == "" || opts.Reset {
			return begin, in.missing
		}
		p.Warn("%s is gone; going on with the plan that the run has stored", doc.Name)
		begin.PRD, begin.Plan = stored.PRD, stored.Plan
	}
	gone := stored.SettingsFile != "" && in.from != stored.SettingsFile && in.from != ConfigFile
	if gone && !opts.Reset {
		p.Warn("%s is gone; going on with the settings that the run has stored", stored.SettingsFile)
		begin.Settings, begin.SettingsFile = stored.Settings, stored.SettingsFile
	}
	return begin, doc.Refuse(Efforts(begin.Plan, begin.Settings))
}

// checkProviders refuses to start without the agent, and warns of a cost cap
// that cannot bind.
func (p *Project) checkProviders(begin workflow.Begin, stored *report.Run, opts RunOptions) error {
	unsettled := stored.ID == "" || stored.Count(workflow.Pending)+stored.Count(workflow.InProgress) > 0
	if !unsettled && !opts.Reset && !opts.Amend && len(opts.Retry) == 0 {
		return nil
	}
	settings := begin.Settings
	if _, err := activities.FindProvider(p.Root, settings, settings.Roles.Executor.Provider); err != nil {
		return &exit.Error{Code: exit.CannotStart, Err: err}
	}
	var models []config.Role
	if reasoner := settings.Reasoner(); settings.Reason.Enabled {
		if _, err := activities.FindProvider(p.Root, settings, reasoner.Provider); err != nil {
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

// refusal gives the engine's refusal to begin its exit code and cure.
func refusal(err error, doc Document) error {
	if _, ok := errors.AsType[*workflow.ChangedError](err); ok {
		return exit.Errorf(exit.Refused, "%w\nIf you made these changes, accept them with `tenaz run %s --amend`, or start over with --reset.\nIf not, an agent did: put the file back", err, doc.Name)
	}
	if _, ok := errors.AsType[*workflow.UsageError](err); ok {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	return withCure(err, doc)
}
