package activities

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/storage"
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
	var cure string
	switch _, statErr := os.Stat(program); {
	case errors.Is(err, fs.ErrPermission) && statErr == nil:
		cure = "it is not executable, so `chmod +x` it"
	case err != nil:
		cure = fmt.Sprintf("install it, or set providers.%s.cli in .tenaz/config.toml", p)
	default:
		if cure = scriptCure(root, path); cure == "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run %q, the program of the %s provider; %s", name, p, cure)
}

// scriptCure says how to mend a script that the kernel would refuse, whose own
// error blames the script and not its interpreter. It is empty for a sound program.
func scriptCure(root, path string) string {
	start, err := storage.ReadAtMost(path, 512)
	line, _, _ := strings.Cut(string(start), "\n")
	line, marked := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case err != nil, !marked && bytes.Contains(start, []byte{0}):
		return ""
	case !marked, len(words) == 0:
		return "it is a script that names no interpreter, so start it with a line such as #!/bin/sh"
	}
	interpreter, named := words[0], words[0]
	if filepath.Base(interpreter) == "env" && len(words) > 1 {
		named = words[1]
	}
	if strings.HasSuffix(named, "\r") {
		return "it has Windows line endings, so save it with LF"
	}
	if !filepath.IsAbs(interpreter) {
		interpreter = filepath.Join(root, interpreter)
	}
	if _, err := os.Stat(interpreter); errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("its #! line names %q, which is not there, so install that or mend the line", words[0])
	}
	return ""
}

// ReportsCost reports whether calls to the model come with a cost that a cap can count.
func ReportsCost(settings config.Config, model config.Role) bool {
	return provider.ReportsCost(model, settings.Pricing)
}

// Probe makes the smallest paid call that shows that a model answers.
func (e *Executor) Probe(ctx context.Context, settings config.Config, model config.Role) error {
	settings.Timeouts.AgentSeconds = min(settings.Timeouts.AgentSeconds, 90)
	_, _, err := e.aside(ctx, settings, model, step.Analyzing).ask(ctx, "Reply with the word OK.")
	return err
}

// ask makes a job's call and returns the reply. Unlike consult it puts nothing
// back: outside a run, what changes in the tree meanwhile is the user's doing.
func (j job) ask(ctx context.Context, text string) (string, step.Usage, error) {
	defer j.Forget(j.ID)
	result, outcome, err := j.call(ctx, request{
		role: j.Purpose, timeout: min(j.agentTimeout(), maxConsultation), prompt: func() (string, error) { return text, nil },
	})
	if err == nil {
		err = failure(result)
	}
	return outcome.Reply, outcome.Usage, maskError(err)
}

// aside returns a job for a call that is no step of a run.
func (e *Executor) aside(ctx context.Context, settings config.Config, model config.Role, role step.Purpose) job {
	s := step.Step{Header: step.Header{ID: step.ID("aside-" + rand.Text()), Model: model, Purpose: role}, Settings: settings}
	// Without the lock, so that a run that starts meanwhile need not wait for it.
	free := *e
	free.runner = proc.Runner{}
	j := free.job(ctx, s)
	j.learnSecrets()
	return j
}
