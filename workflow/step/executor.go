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
	// Forget drops what was kept to answer the step again, now that the engine
	// has its result.
	Forget(id ID)
}

// Progress hears what a step is doing while it runs. None of it is recorded.
type Progress interface {
	// Doing names the slow thing that has just begun.
	Doing(h Header, what string)
	Acted(h Header, a Action)
	Checked(h Header, c Check)
	// Output is the agent's standard output as it comes.
	Output(h Header, chunk []byte)
}

// ArtifactStore moves goods in and out of a store, as one stream.
type ArtifactStore interface {
	Pack(ctx context.Context, w io.Writer, g Artifacts) error
	// Unpack returns once all of the goods are safe on disk. It refuses a tree
	// that could write outside a checkout's own files.
	Unpack(ctx context.Context, r io.Reader, g Artifacts) error
}

// Checkout is the run's checkout, as the source of steps that are done elsewhere.
type Checkout interface {
	Executor
	ArtifactStore
	// Describe is for a step that is leaving the checkout.
	Describe(ctx context.Context, s Step) (Origin, error)
}

// CheckoutCopy is a worker's copy of what it needs of one checkout.
type CheckoutCopy interface {
	Executor
	ArtifactStore
	// Lacks returns those of the goods that have to be fetched.
	Lacks(ctx context.Context, g Artifacts) (Artifacts, error)
}

// WorkerDir is the folder of a worker in another process.
type WorkerDir interface {
	// Has reports whether a program can be run.
	Has(program string) bool
	CopyOf(ctx context.Context, o Origin, p Progress) (CheckoutCopy, error)
	// Clear removes what was kept for a run that has finished.
	Clear(run string)
}
