package activities

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// installs gives the usual command that installs what a lock file lists.
var installs = map[string]string{
	"package-lock.json":   "npm ci",
	"npm-shrinkwrap.json": "npm ci",
	"pnpm-lock.yaml":      "pnpm install --frozen-lockfile",
	"yarn.lock":           "yarn install --frozen-lockfile",
	"uv.lock":             "uv sync --frozen",
	"poetry.lock":         "poetry install",
	"Gemfile.lock":        "bundle install",
}

// setUpEnv is added to set-up's environment.
var setUpEnv = []string{
	"CI=true", // installers do not stop to ask
	// Poetry installs into .venv, which `poetry run` then prefers. Without the path it would find and
	// change the virtualenv that it keeps for the user's checkout.
	"POETRY_VIRTUALENVS_IN_PROJECT=true", "POETRY_VIRTUALENVS_PATH=.venv",
}

// poetrysVirtualenvs returns the folder in which Poetry keeps each project's dependencies.
func poetrysVirtualenvs() string {
	cache, _ := os.UserCacheDir()
	cache = cmp.Or(os.Getenv("POETRY_CACHE_DIR"), filepath.Join(cache, "pypoetry"))
	return cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cache, "virtualenvs"))
}

// fixtureFolder matches a path in which a lock file is only test data.
var fixtureFolder = regexp.MustCompile(`(^|/)(testdata|_*fixtures?_*)/`)

// errStaleInstall means that a workspace holds what set-up installed for a change that has been undone.
var errStaleInstall = errors.New("the installed dependencies are no longer the tree's")

// setUp records the last run in a workspace of set-up: the commands that install the project's dependencies.
type setUp struct {
	ran bool
	// inputs is a digest of its commands and of the files that they read. It is empty if set-up has to run.
	inputs string
	// outputs are the topmost ignored paths that it wrote to.
	outputs []string
	// failure is set if it failed after the agent's edits.
	failure error
}

// forgetIfTouched marks set-up to run again if any of the paths is among what it installed.
func (s *setUp) forgetIfTouched(paths []string) {
	for _, output := range s.outputs {
		if slices.ContainsFunc(paths, func(p string) bool { return p == output || strings.HasPrefix(p, output+"/") }) {
			s.inputs = ""
		}
	}
}

// staleLocks returns the lock files in the workspace that the installed dependencies do not match. Those
// are the ones that have changed during the run. A remote worker has no copy of the user's dependencies, so
// there every lock file at the root counts too.
func staleLocks(j job) ([]string, error) {
	paths, err := j.changed(cmp.Or(j.Start, j.Input), j.Input)
	if j.usersRoot() == "" {
		paths = append(paths, names(j.checkout.Root)...)
	}
	paths = slices.DeleteFunc(paths, func(p string) bool {
		return installs[path.Base(p)] == "" || fixtureFolder.MatchString(p) || !j.has(j.Input, p)
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// setUpCommands returns workspace.setup if that is set, and otherwise the usual install for each lock file.
func setUpCommands(settings config.Workspace, locks []string) []string {
	if settings.Setup != "" {
		return []string{settings.Setup}
	}
	var commands []string
	for _, lock := range locks {
		command := installs[path.Base(lock)]
		if dir := path.Dir(lock); dir != "." {
			command = "cd " + shellQuote("./"+dir) + " && " + command
		}
		commands = append(commands, command)
	}
	return commands
}

// install runs set-up, unless it has run here on the same inputs.
func (w *workspace) install(ctx context.Context, j job) error {
	locks, err := staleLocks(j)
	if err != nil {
		return err
	}
	commands := setUpCommands(j.Settings.Workspace, locks)
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", commands)
	for _, name := range slices.Concat(locks, matches(j.checkout.Root, j.Settings.Workspace.SetupInputs)) {
		content, _ := storage.ReadAtMost(filepath.Join(j.checkout.Root, name), 256<<20)
		fmt.Fprintf(sum, "%q %x", name, sha256.Sum256(content))
	}
	inputs := string(sum.Sum(nil))
	switch {
	case len(commands) == 0 && w.ran:
		return errStaleInstall
	case len(commands) == 0, w.inputs == inputs:
		return nil
	}

	began, err := w.ignored.Now()
	if err != nil {
		return err
	}
	w.failure = runSetUps(ctx, j, commands)
	if w.failure != nil && (ctx.Err() != nil || w.isAtFault(ctx, j, commands)) {
		return fmt.Errorf("%w\nMend that or workspace.setup, and give the same command again", w.failure)
	}
	written, err := w.ignored.WrittenSince(ctx, j.scope(), began)
	if err != nil {
		return err
	}
	w.ran, w.inputs, w.outputs = true, inputs, append(w.outputs, written...)
	// Undo what set-up wrote outside ignored paths, so that it does not count as the task's change.
	return j.repo.LayOut(j.keep, j.Input, j.scope())
}

// needsSetUp reports whether a workspace is useless unless set-up succeeds. If not, the workspace can fall
// back on its copy of the dependencies that the user installed.
func (j job) needsSetUp() bool { return j.Settings.Workspace.Setup != "" || j.usersRoot() == "" }

// isAtFault reports whether a failed set-up is itself to blame: the workspace needs it, and it fails
// without the task's edits too. If it is not, the checks still run, and the failure is reported with them.
func (w *workspace) isAtFault(ctx context.Context, j job, commands []string) bool {
	switch {
	case !j.needsSetUp():
		return false
	case j.Base.Tree == "" || j.Base.Tree == j.Input:
		return true
	case w.ran:
		return false
	}
	// The task has moved to this workspace with its edits. A lock file that it added has no earlier version to try.
	commands = slices.DeleteFunc(commands, func(command string) bool {
		return command != j.Settings.Workspace.Setup && !slices.ContainsFunc(slices.Collect(maps.Keys(installs)), func(lock string) bool {
			return installs[lock] == command && j.has(j.Base.Tree, lock)
		})
	})
	return j.repo.LayOut(j.keep, j.Base.Tree, j.scope()) != nil || runSetUps(ctx, j, commands) != nil
}

// noInstallerError is the failure of a command from installs whose program, such as npm, is not on this machine.
type noInstallerError struct{ error }

// runSetUps runs every command, and returns the first failure. It returns a noInstallerError only if there
// is no failure of another kind.
func runSetUps(ctx context.Context, j job, commands []string) error {
	var failure, noInstaller error
	for _, command := range commands {
		j.doing("setting the workspace up: " + command)
		err := runSetUp(ctx, j, command)
		// Exit code 127 does not prove that the installer is missing: it also passes that code on from a
		// script that the task has broken.
		if err != nil && j.Settings.Workspace.Setup == "" && slices.ContainsFunc(shell.Parse(command).Calls, isNotInstalled) {
			noInstaller = noInstallerError{err}
		} else {
			failure = cmp.Or(failure, err)
		}
	}
	return cmp.Or(failure, noInstaller)
}

func isNotInstalled(call shell.Call) bool {
	_, err := exec.LookPath(call.Program)
	return err != nil && !call.Is("cd")
}

func runSetUp(ctx context.Context, j job, command string) error {
	var output proc.Excerpt
	exit, err := j.runner.Run(ctx, proc.Spec{
		Argv: []string{"sh", "-c", command}, Dir: j.checkout.Root, Env: append(j.environ(), setUpEnv...),
		Stdout: &output, Stderr: &output,
		Timeout: time.Duration(j.Settings.Timeouts.CompletionSeconds) * time.Second,
	})
	if err != nil || (exit.Code == 0 && !exit.Cut) {
		return err
	}
	j.learnNewSecrets()
	text := strings.TrimSpace(output.Output().Text)
	if j.runner.Sandbox != nil && sandbox.RefusedWrite(text) {
		text += "\n" + sandbox.RefusedWriteCure
	}
	return fmt.Errorf("the workspace's set-up, `%s`, exited with %d:\n%s", command, exit.Code, text)
}

// usersInstalls returns the commands that would bring the user's own dependencies up to date with the step's tree.
func usersInstalls(j job) ([]string, error) {
	locks, err := staleLocks(j)
	if err != nil {
		return nil, err
	}
	changed, err := j.changed(cmp.Or(j.Start, j.Input), j.Input)
	if len(locks) == 0 && !slices.ContainsFunc(changed, plan.Globs(j.Settings.Workspace.SetupInputs).Match) {
		return nil, err
	}
	return setUpCommands(j.Settings.Workspace, locks), err
}

func matches(root string, globs []string) []string {
	var paths []string
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(root), filepath.Clean(glob), doublestar.WithNoFollow())
		paths = append(paths, found...)
	}
	return paths
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
