package guard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/environ"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/storage/tree"
)

//go:embed shim.sh
var shim []byte

// stamps finds the random word that is in everything a guard inserts.
var stamps = regexp.MustCompile(`tz[A-Z2-7]{12}`)

func newStamp() string { return "tz" + rand.Text()[:12] }

// A canary's message is this and its stamp. They are apart in the source, which
// some runners quote.
const messagePrefix = "canary-"

// outcome is what a run showed.
type outcome struct {
	testrun.Report
	exit proc.Exit
	// heard are the stamps of the canaries whose messages were printed.
	heard map[string]bool
	// unserved says why the command was not run, if a service would not start.
	unserved error
}

// listener finds canaries' messages in a stream.
type listener struct {
	tail  []byte
	heard map[string]bool
}

func (l *listener) Write(p []byte) (int, error) {
	const longest = len(messagePrefix) + 14
	l.tail = append(l.tail, p...)
	for _, after := range bytes.Split(l.tail, []byte(messagePrefix))[1:] {
		if stamp := stamps.Find(after[:min(len(after), 14)]); stamp != nil && len(l.heard) < 1<<16 {
			l.heard[string(stamp)] = true
		}
	}
	l.tail = bytes.Clone(l.tail[max(0, len(l.tail)-longest):])
	return len(p), nil
}

func (g *guards) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(environ.Get(g.Env, "PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	})
}

// prepare works out the environment in which runners name their tests.
func (g *guards) prepare(ctx context.Context) error {
	work := workPath(g.Store)
	if err := os.MkdirAll(filepath.Join(work, "bin"), 0o700); err != nil {
		return err
	}
	for _, program := range []string{"via", "go", "cargo", "node", "python", "python3"} {
		// A script may ask whether a program exists.
		if program == "via" || g.onPath(program) {
			if err := os.WriteFile(filepath.Join(work, "bin", program), shim, 0o700); err != nil {
				return err
			}
		}
	}
	g.verbose = append(slices.Clone(g.Env),
		"TENAZ_GUARD="+work, "PATH="+filepath.Join(work, "bin")+":"+environ.Get(g.Env, "PATH"), "PYTHONDONTWRITEBYTECODE=1",
	)
	if !slices.ContainsFunc(g.paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		return nil
	}
	// For a go that is named by its path. The variable hides the flags in Go's own file.
	var flags bytes.Buffer
	_, err := g.Runner.Run(ctx, proc.Spec{Argv: []string{"go", "env", "GOFLAGS"}, Dir: g.Root, Env: g.Env, Stdout: &flags, Timeout: g.Timeout})
	if err != nil && !errors.Is(err, proc.ErrSpawn) {
		return err
	}
	g.verbose = append(g.verbose, fmt.Sprintf(`GOFLAGS=%s "-overlay=%s" -v=true`, strings.TrimSpace(flags.String()), filepath.Join(work, "overlay.json")))
	return nil
}

// run runs a criterion's command with the edits made, and takes them back.
// Given names, it may leave other tests out.
func (g *guards) run(ctx context.Context, c *criterion, why string, changes []edit, limit time.Duration, only ...string) (out outcome, err error) {
	g.Doing(why + ": " + c.Command)
	inPlace, err := g.overlay(changes)
	if err != nil {
		return out, err
	}
	c.edited = c.edited || len(changes) > 0
	defer func() { err = cmp.Or(restore(g.Root, g.Store), err) }()
	if err := lay(g.Root, g.Store, inPlace); err != nil {
		return out, err
	}

	command := c.Command
	for _, inv := range slices.Backward(c.parsed.Invocations) {
		// The interpreter of a virtual environment is not found through PATH.
		if inv.Runner == testrun.Unittest {
			command = command[:inv.Offset] + `"$TENAZ_GUARD/bin/via" ` + command[inv.Offset:]
		}
	}
	env := append(slices.Clone(g.verbose), "TENAZ_GUARD_ONLY="+strings.Join(only, "|"))
	pytest := environ.Get(g.Env, "PYTEST_ADDOPTS") + " -vvv -o " + strconv.Quote("cache_dir="+filepath.Join(workPath(g.Store), "pytest"))
	if len(only) > 0 && slices.Contains(c.runners, testrun.Pytest) {
		pytest += " -k " + strconv.Quote(strings.Join(only, " or "))
	}
	env = append(env, "PYTEST_ADDOPTS="+pytest)
	// Services start after the edits, so that they run the same code as the tests do.
	stop, err := g.Serve(ctx, c.Hint, env)
	if failure, ok := errors.AsType[*service.Failure](err); ok && ctx.Err() == nil {
		return outcome{exit: proc.Exit{Code: 1}, unserved: failure}, nil
	} else if err != nil {
		return out, err
	}
	defer stop()
	reader := c.parsed.NewReader()
	out.heard = map[string]bool{}
	out.exit, err = g.Runner.Run(ctx, proc.Spec{
		Argv: []string{"/bin/sh", "-c", command}, Dir: g.Root, Env: env, Timeout: limit,
		Stdout: io.MultiWriter(reader.Stdout(), &listener{heard: out.heard}),
		Stderr: io.MultiWriter(reader.Stderr(), &listener{heard: out.heard}),
	})
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case err != nil:
		return out, fmt.Errorf("run `%s` for the guards: %w", c.Command, err)
	case out.exit.Cut:
		return out, fmt.Errorf("run `%s` for the guards: it was stopped from outside", c.Command)
	}
	out.Report = reader.Report(out.exit.Code)
	if !out.exit.TimedOut {
		c.took = max(c.took, out.exit.Ended.Sub(out.exit.Started))
	}
	return out, nil
}

// overlay hands Go its canaries, and returns the edits that have to be made in
// the tree. The earlier code is among those, so that every program sees all of it.
func (g *guards) overlay(changes []edit) (inPlace []edit, err error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for i, e := range changes {
		if change.LanguageOf(e.Path) != change.Go || len(e.Inserted) == 0 {
			// Python takes a .pyc for current if the size and the second are the same.
			if len(e.After) == len(e.Before) && !e.Removes && change.LanguageOf(e.Path) == change.Python {
				e.After = append(slices.Clip(e.After), '\n')
			}
			inPlace = append(inPlace, e)
			continue
		}
		name := filepath.Join(workPath(g.Store), fmt.Sprintf("overlay%d.go", i))
		overlay.Replace[filepath.Join(g.Root, e.Path)] = name
		if err := os.WriteFile(name, e.After, 0o600); err != nil {
			return nil, err
		}
	}
	content, err := json.Marshal(overlay)
	if err != nil {
		return nil, err
	}
	return inPlace, os.WriteFile(filepath.Join(workPath(g.Store), "overlay.json"), content, 0o600)
}

var builds = regexp.MustCompile(`\b(build|tsc|babel|install|compile)\b`)

// settle leaves what a command writes as it would be had no guard run.
func (g *guards) settle(ctx context.Context, c *criterion) error {
	if !c.edited {
		return nil
	}
	written, err := g.Written()
	if err != nil {
		return err
	}
	stale := false
	for _, w := range written {
		if tree.IsCache(w.Path) {
			continue
		}
		// Such as a property test's record of the canary's failure.
		path := filepath.Join(g.Root, w.Path)
		if content, _ := os.ReadFile(path); !slices.Contains(g.paths, w.Path) && g.stamped(content) {
			err = errors.Join(err, os.Remove(path))
		} else {
			stale = true
		}
	}
	if err == nil && (stale || c.spoiled || builds.MatchString(c.script)) {
		_, err = g.run(ctx, c, "rebuilding after the guards", nil, c.Timeout)
	}
	return err
}

// stamped reports whether content holds the stamp of one of this step's canaries.
func (g *guards) stamped(content []byte) bool {
	return slices.ContainsFunc(stamps.FindAll(content, -1), func(stamp []byte) bool { return g.stamps[string(stamp)] })
}
