package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/prompt"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// PlanRequest is what a PRD is to be made from.
type PlanRequest struct {
	// Goal is the user's own words, and Document a plan in any format. At least one is set.
	Goal, Document string
	// Guide teaches how a PRD is written.
	Guide string
}

// Planner has a model draft a PRD, and tries the draft's checks.
type Planner struct {
	job     job
	answers *Answers
	request PlanRequest
}

// Planner records the checkout as it is now, which is what the model will read.
func (e *Executor) Planner(ctx context.Context, settings config.Config, model config.Role, answers *Answers, r PlanRequest) (Planner, error) {
	j := e.adHocJob(ctx, settings, model, step.Planning)
	err := j.recordRules(ctx)
	if err == nil {
		j.Input, err = j.repo.Snapshot(ctx, j.scope())
	}
	return Planner{j, answers, r}, err
}

// Draft returns a PRD, with secrets masked. earlier is the previous draft, if there is one, and faults are
// what was wrong with it.
func (p Planner) Draft(ctx context.Context, earlier string, faults []string) (string, step.Usage, error) {
	j := p.job
	j.ID += step.ID(rand.Text()) // a CLI may name its session after the step
	reply, usage, err := p.answers.ask(ctx, j, prompt.Plan(p.request.Guide, p.request.Goal, p.request.Document, earlier, maskAll(faults)))
	return prompt.ReadRevision(secret.Mask(reply)), usage, err
}

// enterCopy moves a job into a new copy of its input tree, made in the folder called name among the
// workspaces. Unlike a task's workspace, the copy has none of the user's ignored files.
func enterCopy(j *job, name string) error {
	e := j.executor
	j.doing("copying the repository")
	j.Workspace = 1
	err := e.checkout.EmptyWorkspace(name, j.Workspace)
	if err == nil {
		j.checkout, err = e.checkout.Workspace(name, j.Workspace)
	}
	if err == nil {
		j.repo, err = e.repo.In(j.checkout)
	}
	if err == nil {
		err = new(workspace).commit(*j, j.Input)
	}
	if err != nil {
		return err
	}
	// Make the copy read-only, except for a command provider. That is the user's own program, which cannot
	// be told not to write and may keep notes in its folder.
	if j.confine(); j.runner.Sandbox != nil && j.Model.Provider != config.Command {
		j.runner.Sandbox.Code.Access = sandbox.Read
	}
	return bringProgram(j)
}

// bringProgram lets a job that runs in a copy start its provider's program. The copy lacks ignored files,
// and the program or its script may be one, as it is in node_modules.
func bringProgram(j *job) error {
	root, program := j.usersRoot(), j.Settings.Program(j.Model.Provider)
	cli, err := FindProvider(root, j.Settings, j.Model.Provider)
	if err != nil {
		return err
	}
	words := slices.Concat([]string{cli}, program.ExtraArgs)
	for i, word := range words {
		file := absolutePaths(root, []string{word})[0]
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		path, inside := strings.CutPrefix(file, root+"/")
		switch {
		case inside && j.has(j.Input, path):
		case j.runner.Sandbox == nil:
			words[i] = file
		case inside:
			err = errors.Join(err, showInCopy(j, path))
		}
	}
	program.CLI, program.ExtraArgs = words[0], words[1:]
	providers := map[config.Provider]config.Program{}
	maps.Copy(providers, j.Settings.Providers)
	providers[j.Model.Provider] = program
	j.Settings.Providers = providers
	return err
}

// showInCopy gives a job's sandbox a file of the checkout that its copy lacks. If the copy lacks the file's
// folder too, it shows all of the outermost such folder, since a program needs its libraries.
func showInCopy(j *job, path string) error {
	root, missing := j.usersRoot(), ""
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(j.checkout.Root, dir)); err != nil {
			missing = dir
		}
	}
	if missing != "" {
		j.runner.Sandbox = j.runner.Sandbox.With(sandbox.Read, filepath.Join(root, missing)).With(sandbox.Hide, filepath.Join(root, plan.HeldOutDir))
		return os.MkdirAll(filepath.Join(j.checkout.Root, missing), 0o755) // a read-only copy needs the mount point
	}
	content, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return err
	}
	copied := filepath.Join(j.checkout.Root, path)
	return errors.Join(storage.WriteFile(copied, content), os.Chmod(copied, 0o700))
}
