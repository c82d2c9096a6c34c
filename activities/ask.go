package activities

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/step"
)

// FindProvider returns the path of a provider's program, as a step in root would find it.
func FindProvider(root string, settings config.Config, p config.Provider) (string, error) {
	name := settings.Program(p).CLI
	program := name
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		program = filepath.Join(root, name)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("cannot run %q, the program of the %s provider; install it, or set providers.%s.cli in .tenaz/config.toml", name, p, p)
	}
	return path, nil
}

// ReportsCost reports whether calls to the model come with a cost that a cap can count.
func ReportsCost(settings config.Config, model config.Role) bool {
	return provider.ReportsCost(model, settings.Pricing)
}

const probeTimeout = 90 * time.Second

// Probe makes the smallest paid call that shows that a model answers.
func (e *Executor) Probe(ctx context.Context, settings config.Config, model config.Role) error {
	j := e.outsideRun(ctx, settings, model)
	defer e.Forget(j.ID)
	result, _, err := j.call(ctx, request{role: step.Analyzing, timeout: probeTimeout, prompt: fixed("Reply with the word OK.")})
	if err != nil {
		return err
	}
	return failure(result)
}

func (e *Executor) outsideRun(ctx context.Context, settings config.Config, model config.Role) job {
	s := step.Step{Header: step.Header{ID: step.ID("aside-" + rand.Text()), Model: model}, Settings: settings}
	return job{Executor: e, Step: s, keep: context.WithoutCancel(ctx)}
}

func fixed(text string) func() (string, error) {
	return func() (string, error) { return text, nil }
}

// failure returns why a call's reply cannot be used, if it cannot.
func failure(result step.Result) error {
	switch c := result.Called; {
	case c.Fault != nil:
		return fmt.Errorf("%s: %s", c.Fault.Kind, c.Fault.Message)
	case result.Interrupted:
		return context.Canceled
	case c.TimedOut:
		return context.DeadlineExceeded
	case c.ExitCode != 0:
		return fmt.Errorf("its program exited with %d", c.ExitCode)
	}
	return nil
}
