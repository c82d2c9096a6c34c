package activities

import (
	"github.com/tenaz/tenaz/activities/internal/guard"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/workflow/plan"
)

// layOver returns a check.Checker's LayOver, which adds held-out files (tests hidden from the agent) to the
// tree at root for one command. In a sandbox, only that command sees the files, and nothing that it writes
// is kept, so no cache can show them to an agent later.
func layOver(r proc.Runner, root, store string) func([]plan.HeldOutFile, func(proc.Runner) error) error {
	return func(files []plan.HeldOutFile, run func(proc.Runner) error) error {
		if r.Sandbox == nil {
			return guard.WithFiles(root, store, files, func() error { return run(r) })
		}
		var edits []sandbox.Edit
		for _, f := range files {
			edits = append(edits, sandbox.Edit{Path: f.Path, Content: f.Content, Mode: f.Mode})
		}
		over := r
		over.Sandbox = r.Sandbox.Discarding(edits...)
		return run(over)
	}
}
