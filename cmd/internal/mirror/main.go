// Package mirror keeps a GitHub issue for each task of a run, and one for its PRD.
//
// It reads only what the tenaz program prints, and imports no other package of this module. It keeps
// no local state: each issue has a hidden marker that records what the mirror last wrote there.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// exitCode uses the same numbers as tenaz.
type exitCode int

const (
	unexpected  exitCode = 1
	usage       exitCode = 2
	cannotStart exitCode = 3
	noRun       exitCode = 4
	paused      exitCode = 10
	interrupted exitCode = 130
)

type exitError struct {
	code exitCode
	error
}

func fail(code exitCode, format string, args ...any) error {
	return &exitError{code, fmt.Errorf(format, args...)}
}

func codeOf(err error) exitCode {
	if e, ok := errors.AsType[*exitError](err); ok {
		return e.code
	}
	return unexpected
}

// Main runs the command and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	out := &screen{stdout: os.Stdout, stderr: os.Stderr, token: tokenOf(os.Getenv)}
	err := run(ctx, args, out)
	switch {
	case err == nil, errors.Is(err, errAnswered):
		return 0
	case ctx.Err() != nil:
		out.warn("interrupted; the same command carries on")
		return int(interrupted)
	}
	out.warn("%v", err)
	return int(codeOf(err))
}

func run(ctx context.Context, args []string, out *screen) error {
	o, err := parseOptions(ctx, args, os.Getenv, out.stdout)
	if err != nil {
		return err
	}
	from, err := findTenaz(o)
	if err != nil {
		return err
	}
	m, err := newMirror(o, out)
	if err != nil {
		return err
	}
	if o.follow {
		if _, err := from.report(ctx); codeOf(err) == noRun {
			out.warn("%s has no run in this checkout; waiting for one to start", o.prd)
		}
		// Contact GitHub now, so that a wrong token or repository is reported before the run starts.
		if err = m.loadIssues(ctx); err == nil {
			m.forget()
			err = from.follow(ctx, o.second/2, func(r *report) error { return m.sync(ctx, r) })
		}
	} else {
		var r *report
		if r, err = from.report(ctx); err == nil {
			err = m.sync(ctx, r)
		}
	}
	if err != nil {
		return err
	}
	return m.printSummary()
}
