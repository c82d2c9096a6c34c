package mirror

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// tenaz runs the tenaz program, which is the only source of what the mirror knows about a run.
type tenaz struct{ path, prd, root, token string }

func findTenaz(o options) (tenaz, error) {
	places := []string{o.tenaz}
	if o.tenaz == "" {
		places = []string{"tenaz"}
		if self, err := os.Executable(); err == nil {
			places = []string{filepath.Join(filepath.Dir(self), "tenaz"), "tenaz"}
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return tenaz{path, o.prd, o.root, o.token}, nil
		}
	}
	return tenaz{}, fail(cannotStart, "cannot find the program %q; install tenaz beside this one or on PATH, or pass --tenaz PATH",
		cmp.Or(o.tenaz, "tenaz"))
}

func (t tenaz) run(ctx context.Context, stdout io.Writer, args ...string) error {
	if t.root != "" {
		args = append(args, "--repo-root", t.root)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, t.path, append(args, "--", t.prd)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, &stderr, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		// tenaz needs no GitHub token. The hub's variables are removed too, so that events come from
		// this checkout, as the report does.
		return slices.Contains([]string{"GITHUB_TOKEN", "GH_TOKEN", "TENAZ_BUS", "TENAZ_CREDS"}, name)
	})
	err := cmd.Run()
	if err == nil {
		return nil
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return fail(cannotStart, "cannot run %s: %v; pass a working one with --tenaz PATH", t.path, err)
	}
	code := exitCode(exit.ExitCode())
	if !slices.Contains([]exitCode{usage, cannotStart, noRun}, code) {
		code = unexpected
	}
	return fail(code, "`tenaz %s` failed: %s", args[0], cmp.Or(strings.TrimPrefix(strings.TrimSpace(stderr.String()), "tenaz: "), err.Error()))
}

func (t tenaz) report(ctx context.Context) (*report, error) {
	var out strings.Builder
	if err := t.run(ctx, &out, "report"); err != nil {
		return nil, err
	}
	return parseReport(redact(out.String(), t.token))
}

func parseReport(text string) (*report, error) {
	var r report
	err := json.Unmarshal([]byte(text), &r)
	switch {
	case err != nil:
	case r.Version != 1:
		err = fmt.Errorf("its schema version is %d, not 1", r.Version)
	case r.Path == "" || r.RunID == "" || len(r.Tasks) == 0:
		// An empty report must not be trusted: every issue would be closed as removed.
		err = errors.New("it names no PRD, run or task")
	default:
		return &r, nil
	}
	return nil, fail(unexpected, "cannot read the report: %v; use a tenaz and a tenaz-mirror of the same version", err)
}

// notifier is a writer that signals on its channel when anything is written. It never blocks, and
// signals that have not been received yet are merged.
type notifier chan struct{}

func (b notifier) Write(p []byte) (int, error) {
	select {
	case b <- struct{}{}:
	default:
	}
	return len(p), nil
}

// follow calls handle with a fresh report after each burst of events, and once more when the run has
// finished.
func (t tenaz) follow(ctx context.Context, burst time.Duration, handle func(*report) error) error {
	ctx, cancel := context.WithCancel(ctx)
	news, ended := make(notifier, 1), make(chan struct{})
	var feedErr error
	go func() {
		defer close(ended)
		feedErr = t.run(ctx, news, "events", "--follow")
	}()
	defer func() { cancel(); <-ended }()
	for {
		select {
		case <-news:
			_ = sleep(ctx, burst) // if ctx is cancelled, `tenaz events` ends too and reports it
		case <-ended:
		}
		last := false
		select {
		case <-ended:
			if feedErr != nil {
				return feedErr
			}
			last = true
		default:
		}
		select {
		case <-news: // the report that is read next includes these events
		default:
		}
		r, err := t.report(ctx)
		if err == nil {
			err = handle(r)
		} else if !last && codeOf(err) == noRun { // the run is being reset
			continue
		}
		if last || err != nil {
			return err
		}
	}
}
