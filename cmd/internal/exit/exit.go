// Package exit names the exit codes, and carries one along with an error.
package exit

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/report"
)

// Code is a process's exit status. Scripts depend on the numbers.
type Code int

// The exit codes.
const (
	OK          Code = 0
	Unexpected  Code = 1
	Usage       Code = 2
	CannotStart Code = 3
	Refused     Code = 4
	Red         Code = 5
	Capped      Code = 6
	NoProgress  Code = 7
	Unreadable  Code = 8
	GateFailed  Code = 9
	Paused      Code = 10
	Doubted     Code = 11
	Interrupted Code = 130
)

// Error ends a command with an exit code. If Err is nil, no message is printed.
type Error struct {
	Code Code
	Err  error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error that ends the command with the code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

// With returns an error that ends the command with the code and prints nothing. It is nil for OK.
func With(code Code) error {
	if code == OK {
		return nil
	}
	return &Error{Code: code}
}

// Of returns the code for an error.
func Of(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.Canceled):
		return Interrupted
	}
	return Unexpected
}

// For returns the exit code for a run that has ended. If the run stopped at a cap on attempts, cost or
// time, and a task that had passed now fails its checks, the code reports that failure instead of the cap.
func For(run *report.Run) Code {
	code, known := outcomeCodes[run.Ended.Outcome]
	switch regressions := run.Regressions(); {
	case !known:
		return Unexpected
	case code != Capped || regressions == 0:
		return code
	case run.Count(workflow.Failed) > regressions:
		return Red
	}
	return GateFailed
}

//exhaustive:enforce
var outcomeCodes = map[workflow.Outcome]Code{
	workflow.AllPassed:    OK,
	workflow.OpenFindings: Doubted,
	workflow.TasksFailed:  Red,
	workflow.GateFailed:   GateFailed,
	workflow.IterationCap: Capped,
	workflow.CostCap:      Capped,
	workflow.TimeCap:      Capped,
	workflow.Paused:       Paused,
	workflow.ModelRefused: Refused,
	workflow.CannotStart:  CannotStart,
	workflow.Interrupted:  Interrupted,
}
