package guard

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/environ"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
)

//go:embed shim.sh
var shimTemplate string

// outcome is what one run of a criterion showed.
type outcome struct {
	runner.Report
	exit proc.Exit
	// printed holds the stamp (a random word) of each canary (a planted failure) whose message was printed.
	printed map[string]bool
	// serviceErr is set if the command was not run because a service would not start.
	serviceErr error
}

func (g *guards) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(environ.Get(g.Env, "PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	})
}

// prepare makes runners name every test, by writing wrapper scripts for PATH and setting g.runEnv. Calling
// it again does nothing.
func (g *guards) prepare(ctx context.Context) error {
	if g.runEnv != nil {
		return nil
	}
	work := workPath(g.Store)
	bin := filepath.Join(work, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return err
	}
	g.runEnv = append(slices.Clone(g.Env), "TENAZ_GUARD="+work, "PATH="+bin+":"+environ.Get(g.Env, "PATH"))
	for _, language := range lang.All {
		g.runEnv = append(g.runEnv, language.Guards.Env...)
	}
	setup := runner.Setup{Dir: work, Env: g.Env, Paths: g.paths, Output: func(argv ...string) (string, error) {
		var out strings.Builder
		_, err := g.Runner.Run(ctx, proc.Spec{Argv: argv, Dir: g.Root, Env: g.Env, Stdout: &out, Timeout: g.Timeout})
		if errors.Is(err, proc.ErrSpawn) {
			return "", nil
		}
		return out.String(), err
	}}
	shims := map[string]string{}
	for _, r := range runner.All {
		for _, program := range r.Verbose.Programs {
			shims[program] += r.Verbose.Shim + "\n"
		}
		if r.Verbose.Env != nil {
			env, err := r.Verbose.Env(setup)
			if err != nil {
				return err
			}
			g.runEnv = append(g.runEnv, env...)
		}
	}
	for program, shim := range shims {
		// A program that is not installed gets no shim, because a script may test for it.
		if program != runner.Via && !g.onPath(program) {
			continue
		}
		script := strings.Replace(shimTemplate, "# RUNNERS\n", shim, 1)
		if err := os.WriteFile(filepath.Join(bin, program), []byte(script), 0o700); err != nil {
			return err
		}
	}
	g.canDiscard = g.tryDiscarding(ctx)
	return nil
}

// tryDiscarding reports whether a command can be run with edits in an overlay. That takes a sandbox,
// the kernel's overlay file system, and a tree without mounts inside it.
func (g *guards) tryDiscarding(ctx context.Context) bool {
	r := g.Runner
	if r.Sandbox == nil {
		return false
	}
	r.Sandbox = r.Sandbox.Discarding(sandbox.Edit{Path: newStamp()})
	_, err := r.Run(ctx, proc.Spec{Argv: []string{"/bin/sh", "-c", ":"}, Dir: g.Root})
	return err == nil
}

// discards reports whether a criterion's runs have their writes thrown away.
func (g *guards) discards(c *criterion) bool { return g.canDiscard && !c.needsRealWrites }

// mayEdit reports whether a criterion may be run on edited files. With a sandbox, the user's own
// files are never edited on disk.
func (g *guards) mayEdit(c *criterion) bool {
	return g.discards(c) || !g.InPlace || g.Runner.Sandbox == nil
}

// experiment is one run of a criterion's command.
type experiment struct {
	// purpose is shown as progress.
	purpose string
	edits   []edit
	// limit is the time limit. If it is zero, the criterion's own applies.
	limit time.Duration
	scope
	// offline gives the command only a private loopback, and no services. The criterion must be
	// one whose writes are thrown away.
	offline bool
}

// run runs a criterion's command with the edits in force, and leaves the files unedited.
func (g *guards) run(ctx context.Context, c *criterion, x experiment) (out outcome, err error) {
	g.Doing(x.purpose + ": " + c.Command)
	inTree, err := g.overlay(x.edits)
	if err != nil {
		return out, err
	}
	if g.discards(c) {
		var edits []sandbox.Edit
		for _, e := range inTree {
			edits = append(edits, sandbox.Edit{Path: e.Path, Content: e.After, Mode: e.Mode, Remove: e.Removes})
		}
		r := g.Runner
		r.Sandbox = r.Sandbox.Discarding(edits...)
		r.Sandbox.PrivateNetwork = x.offline
		return g.execute(ctx, c, x, r)
	}
	c.edited = c.edited || len(x.edits) > 0
	defer func() { err = cmp.Or(restore(g.Root, g.Store), err) }()
	if err := applyEdits(g.Root, g.Store, inTree); err != nil {
		return out, err
	}
	return g.execute(ctx, c, x, g.Runner)
}

// execute starts the criterion's services and its command, and reads the report.
func (g *guards) execute(ctx context.Context, c *criterion, x experiment, with proc.Runner) (out outcome, err error) {
	command := cmp.Or(x.command, c.Command)
	parsed := runner.Parse(command)
	for _, inv := range slices.Backward(parsed.Invocations) {
		if at, _, ok := inv.Call.Span(0); ok && slices.Contains(inv.Runner.Verbose.Programs, runner.Via) {
			command = command[:at] + `"$TENAZ_GUARD/bin/` + runner.Via + `" ` + command[at:]
		}
	}
	env := append(slices.Clone(g.runEnv), "TENAZ_GUARD_ONLY="+strings.Join(x.names, "|"))
	for _, r := range runner.All {
		if len(x.names) > 0 && slices.Contains(c.languages(), r.Language) && r.Verbose.OnlyEnv != nil {
			env = append(env, r.Verbose.OnlyEnv(env, x.names)...)
		}
	}
	if !x.offline {
		// Services start after the edits, so that they run the same code as the tests do.
		stop, err := g.Serve(ctx, c.Hint, with, env)
		if failure, ok := errors.AsType[*service.Failure](err); ok && ctx.Err() == nil {
			return outcome{exit: proc.Exit{Code: 1}, serviceErr: failure}, nil
		} else if err != nil {
			return out, err
		}
		defer stop()
	}
	out.printed = map[string]bool{}
	out.exit, out.Report, err = parsed.Run(ctx, with, proc.Spec{
		Argv: []string{"/bin/sh", "-c", command}, Dir: g.Root, Env: env, Timeout: cmp.Or(x.limit, c.Timeout),
		Stdout: &stampFinder{found: out.printed}, Stderr: &stampFinder{found: out.printed},
	}, c.JUnit)
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case err != nil:
		return out, fmt.Errorf("run `%s` for the guards: %w", c.Command, err)
	case out.exit.Cut:
		return out, fmt.Errorf("run `%s` for the guards: it was stopped from outside", c.Command)
	}
	if !out.exit.TimedOut {
		c.took = max(c.took, out.exit.Ended.Sub(out.exit.Started))
	}
	return out, nil
}

// listTests runs a criterion on the code as it is. If that fails with its writes thrown away, it is
// run again with real writes, which are then used for all its later runs.
func (g *guards) listTests(ctx context.Context, c *criterion, within scope) (outcome, error) {
	x := experiment{purpose: "listing the tests", scope: within}
	out, err := g.run(ctx, c, x)
	if err != nil || (out.exit.Code == 0 && !out.Red()) || !g.discards(c) {
		return out, err
	}
	c.needsRealWrites = true
	return g.run(ctx, c, x)
}

// overlay gives canaries to the compilers that can take them from outside the tree. It returns
// the other edits, which must be made in the tree. Those include every edit that restores the
// earlier code, since programs other than the compiler must see that code too.
func (g *guards) overlay(edits []edit) (inTree []edit, err error) {
	overlaid := map[*code.Language]map[string][]byte{}
	for _, language := range lang.All {
		if language.Guards.Overlay != nil {
			overlaid[language] = map[string][]byte{}
		}
	}
	for _, e := range edits {
		language := lang.Of(e.Path)
		if files := overlaid[language]; files != nil && len(e.Inserted) > 0 {
			files[g.Runner.Sandbox.Inside(filepath.Join(g.Root, e.Path))] = e.After
			continue
		}
		if language.Guards.CachesBySize && len(e.After) == len(e.Before) && !e.Removes {
			e.After = append(slices.Clip(e.After), '\n')
		}
		inTree = append(inTree, e)
	}
	for language, files := range overlaid {
		err = errors.Join(err, language.Guards.Overlay(workPath(g.Store), files))
	}
	return inTree, err
}

// cleanUp removes the traces of edits on disk. It deletes new files that hold a canary's stamp, and
// runs the command once more if it may have built anything from edited code.
func (g *guards) cleanUp(ctx context.Context, c *criterion) error {
	if !c.edited {
		return nil
	}
	defer func() { c.edited = false }()
	written, err := g.Written()
	if err != nil {
		return err
	}
	stale := false
	for _, w := range written {
		if tree.IsCache(w.Path) {
			continue
		}
		// For example, a property test may have saved the canary's failure in a file.
		path := filepath.Join(g.Root, w.Path)
		if content, _ := storage.ReadAtMost(path, tree.MaxFileBytes); !slices.Contains(g.paths, w.Path) && g.stamped(content) {
			err = errors.Join(err, os.Remove(path))
		} else {
			stale = true
		}
	}
	if err == nil && (stale || c.staleBuild || runner.SaysBuild(c.script)) {
		_, err = g.run(ctx, c, experiment{purpose: "rebuilding after the guards"})
	}
	return err
}

// stamped reports whether content holds the stamp of a canary that these guards planted.
func (g *guards) stamped(content []byte) bool {
	return slices.ContainsFunc(stampPattern.FindAll(content, -1), func(stamp []byte) bool { return g.stamps[string(stamp)] })
}
