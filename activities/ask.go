package activities

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

const probeSeconds = 120

// Probe makes the smallest paid call that shows that a model can do its job. The executor's model must edit
// a file and run a command. Any other model only has to answer.
func (e *Executor) Probe(ctx context.Context, settings config.Config, model config.Role) error {
	settings.Timeouts.AgentSeconds = min(settings.Timeouts.AgentSeconds, probeSeconds)
	if settings.Executes(model) {
		return e.probeTools(ctx, settings, model)
	}
	_, err := probe(ctx, e.adHocJob(ctx, settings, model, step.Analyzing), "Reply with the word OK.")
	return err
}

const toolsPrompt = `This is a test of your tools. In the current folder, do these two things and nothing else:
1. With your tool for editing files, create edit.txt, holding the word OK.
2. With your shell tool, run: echo OK > shell.txt
If a tool is refused, do not work around it, and reply with the reason. Otherwise reply with the word OK.`

// probeTools starts the model as the executor is started, but in an empty folder.
func (e *Executor) probeTools(ctx context.Context, settings config.Config, model config.Role) error {
	program := settings.Program(model.Provider)
	var err error
	if program.CLI, err = FindProvider(e.checkout.Root, settings, model.Provider); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenaz-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	settings.Providers = map[config.Provider]config.Program{model.Provider: program}
	settings.MCP.InjectServer = false

	j := e.adHocJob(ctx, settings, model, step.Executing)
	if j.confine(); j.runner.Sandbox != nil {
		j.runner.Sandbox.Code = sandbox.Mount{Path: dir, Access: sandbox.Write}
	}
	j.checkout.Root = dir
	reply, err := probe(ctx, j, toolsPrompt)
	if err != nil {
		return err
	}
	var failed []string
	for _, try := range []struct{ file, what string }{{"edit.txt", "edit a file"}, {"shell.txt", "run a command"}} {
		if _, err := os.Stat(filepath.Join(dir, try.file)); err != nil {
			failed = append(failed, try.what)
		}
	}
	if failed != nil {
		return fmt.Errorf("it did not %s when asked; look at its permission settings, hooks and extra_args. It said: %s",
			strings.Join(failed, " or "), summary(secret.Mask(reply)))
	}
	return nil
}

// probe makes a model call and returns the reply. Unlike Answers it keeps nothing, since an old reply
// would not show that the model works now.
func probe(ctx context.Context, j job, prompt string) (string, error) {
	defer j.executor.Forget(j.ID)
	result, outcome, err := j.modelCall().run(ctx, func() (string, error) { return prompt, nil })
	if err == nil {
		err = failure(result)
	}
	return outcome.Reply, maskError(err)
}

// adHocJob returns a job for a model call that is not a step of any run.
func (e *Executor) adHocJob(ctx context.Context, settings config.Config, model config.Role, purpose step.Purpose) job {
	h := step.Header{ID: step.ID("aside-" + rand.Text()), Model: model, Purpose: purpose}
	// This runner takes no lock, so a run that starts meanwhile does not wait for the call.
	unlocked := *e
	unlocked.runner = proc.Runner{}
	j := unlocked.newJob(ctx, step.Step{Header: h, Settings: settings})
	if model.Provider == config.ACP {
		j.confine() // the protocol has no way to turn an agent's tools off
	}
	j.learnSecrets()
	return j
}
