package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

func (c *cli) auditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "audit PRD [REV]", Short: "Compare what a run checked with a commit (HEAD by default)"}
	as := formatFlag(cmd, asText, asJSON)
	return c.withPRD(cmd, 1, func(ctx context.Context, p *app.Project, doc app.Document) error {
		audit, err := p.Audit(ctx, doc, append(cmd.Flags().Args(), "HEAD")[1])
		if err != nil {
			return err
		}
		code := exit.OK
		if !audit.Green() {
			code = exit.Red
		}
		if *as == asJSON {
			return cmp.Or(answer(c.stdout, "audit", auditData(audit)), exit.With(code))
		}
		c.printAudit(audit)
		return exit.With(code)
	})
}

type auditJSON struct {
	OK           bool                     `json:"ok"`
	Commit       step.Commit              `json:"commit"`
	Verified     step.Tree                `json:"verified_tree"`
	Changes      []auditChange            `json:"changes"`
	Evidence     []report.AuditedEvidence `json:"evidence"`
	Unpassed     []plan.TaskID            `json:"not_passed"`
	Unchecked    []plan.TaskID            `json:"not_checked"`
	WithFindings []plan.TaskID            `json:"open_findings"`
	Rejected     []plan.TaskID            `json:"rejected"`
	GateFailed   bool                     `json:"gate_failed"`
	Rechecked    bool                     `json:"rechecked"`
}

type auditChange struct {
	Path   string `json:"path"`
	Change string `json:"change"`
}

var changeWords = map[tree.ChangeKind]string{tree.Added: "added", tree.Modified: "modified", tree.Deleted: "missing"}

func auditData(a app.Audit) auditJSON {
	data := auditJSON{
		OK: a.Green(), Commit: a.Commit, Verified: a.Verified, Changes: []auditChange{},
		Evidence: append([]report.AuditedEvidence{}, a.Evidence...),
		Unpassed: report.IDs(a.Unpassed), Unchecked: a.Unchecked,
		WithFindings: report.IDs(a.WithFindings), Rejected: report.IDs(a.Rejected), GateFailed: a.GateFailed, Rechecked: a.Rechecked,
	}
	for _, change := range a.Changes {
		data.Changes = append(data.Changes, auditChange{change.Path, changeWords[change.Kind]})
	}
	return data
}

func (c *cli) printAudit(a app.Audit) {
	for _, t := range a.Rejected {
		c.screen.Printf("✗ %s was rejected by %s, and has not been signed off since: %s", t.ID, t.Rejection.By, t.Rejection.Note)
	}
	if len(a.Unpassed) > 0 {
		c.screen.Printf("✗ not passed: %s", term.Few(report.IDs(a.Unpassed)))
	}
	if len(a.Unchecked) > 0 {
		c.screen.Printf("✗ passed on an earlier tree, and not checked since: %s", term.Few(a.Unchecked))
	}
	for _, t := range a.WithFindings {
		for _, finding := range t.OpenFindings() {
			c.screen.Printf("✗ %s has an open finding: %s", t.ID, finding.Text)
		}
	}
	switch {
	case a.GateFailed:
		c.screen.Printf("✗ the run's final tree failed its completion gate, so no commit of it is vouched for")
	case a.GateDue:
		c.screen.Printf("✗ the completion gate has not run on this tree")
	case a.Green():
		c.screen.Printf("✓ commit %.10s is the tree that was checked (%s compared)", a.Commit, term.Plural(len(a.Evidence), "evidence file"))
	case !a.Matches():
		c.screen.Printf("✗ commit %.10s is not what was checked", a.Commit)
	}
	for _, change := range a.Changes {
		c.screen.Printf("  %-8s  %s", changeWords[change.Kind], change.Path)
	}
	for _, e := range a.Evidence {
		if e.Red() {
			c.screen.Printf("  evidence %s: %s, read by %s [%s]", e.State, e.Path, e.Task, e.Hint)
		}
	}
	for _, l := range a.Superseded {
		c.screen.Printf("  superseded by %s, and no longer true: %s [%s]", l.By, l.Task, l.Check.Hint)
	}
	if len(a.WithFindings) > 0 {
		c.screen.Printf("Sign each finding off, or reject its task, with `tenaz review`.")
	}
	if len(a.Rejected) > 0 {
		c.screen.Printf("A rejected task goes back to the agent at the next run, and then waits for `tenaz review`.")
	}
	if a.GateFailed || a.GateDue || len(a.Unchecked) > 0 || !a.Matches() {
		c.screen.Printf("Commit the run's edits if they are missing. To check the tree as it is now, run the PRD again.")
	}
}
