package step

import (
	"context"
	"io"
)

// Executor carries steps out.
type Executor interface {
	// Execute returns an interrupted result when ctx ends. An error means that
	// Tenaz itself could not work; the step stays open for a resume.
	Execute(ctx context.Context, s Step) (Result, error)
	// Forget deletes the saved answer of a step's model call. Call it once the engine has recorded the
	// result.
	Forget(id ID)
}

// AfterCallError is an error of a step whose model call had already been made.
type AfterCallError struct{ Err error }

func (e AfterCallError) Error() string { return e.Err.Error() }
func (e AfterCallError) Unwrap() error { return e.Err }

// Progress is told what a step is doing while it runs. None of it is recorded in the history.
type Progress interface {
	// Doing names the slow thing that has just begun.
	Doing(h Header, what string)
	Acted(h Header, a Action)
	Checked(h Header, c Check)
	// Output is the agent's standard output as it comes.
	Output(h Header, chunk []byte)
}

// ArtifactStore sends and receives trees, ignore rules and blobs as one stream.
type ArtifactStore interface {
	Pack(ctx context.Context, w io.Writer, g Artifacts) error
	// Unpack returns once all of the artifacts are on disk. It refuses a tree that could write outside
	// a checkout's own files.
	Unpack(ctx context.Context, r io.Reader, g Artifacts) error
}

// Checkout is the user's checkout. It runs steps itself, and supplies what workers in other processes
// need.
type Checkout interface {
	Executor
	ArtifactStore
	// Describe returns what a worker in another process must be told in order to run the step.
	Describe(ctx context.Context, s Step) (Origin, error)
}

// CheckoutCopy is a worker's own store of the trees and rules that it has fetched from one checkout.
type CheckoutCopy interface {
	Executor
	ArtifactStore
	// Lacks returns the artifacts that the copy does not have yet.
	Lacks(ctx context.Context, g Artifacts) (Artifacts, error)
}

// WorkerDir is the folder of a worker in another process.
type WorkerDir interface {
	CopyOf(ctx context.Context, o Origin, p Progress) (CheckoutCopy, error)
	// Clear removes what was kept for a run that has finished.
	Clear(run string)
}
