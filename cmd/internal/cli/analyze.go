package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/lint"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/author"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/report"
	"github.com/tenaz/tenaz/workflow/step"
)

type analyzeFlags struct {
	static, fix bool
	rounds      int
}

func (c *cli) analyzeCommand() *cobra.Command {
	var f analyzeFlags
	cmd := &cobra.Command{
		Use:   "analyze PRD",
		Short: "Find weak criteria before a run pays for them",
		Long: `Show a PRD's lints, the lessons and obligations that apply to it, and a model's
critique of each task, which is one paid call a task.`,
		PreRunE: func(*cobra.Command, []string) error {
			if f.rounds < 1 {
				return exit.Errorf(exit.Usage, "--max-iterations takes a number of 1 or more")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&f.static, "static-only", false, "call no model")
	cmd.Flags().BoolVar(&f.fix, "fix", false, "have the model mend the findings, in a copy of the PRD")
	cmd.Flags().IntVar(&f.rounds, "max-iterations", 5, "let --fix make at most `N` revisions")
	cmd.MarkFlagsMutuallyExclusive("static-only", "fix")
	return c.withPRD(cmd, 0, func(ctx context.Context, p *app.Project, doc app.Document) error { return c.analyze(ctx, p, doc, f) })
}

func (c *cli) analyze(ctx context.Context, p *app.Project, doc app.Document, f analyzeFlags) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	settings, _, err := p.Settings()
	if err != nil {
		return err
	}
	source, err := doc.Read()
	if err != nil {
		return err
	}
	if err := doc.Refuse(slices.Concat(source.Problems, lint.Unrunnable(source.Plan, settings))); err != nil {
		return err
	}
	if f.fix && source.Plan.Format != "" {
		return exit.Errorf(exit.Usage, "--fix revises PRDs, and %s is a Voyage document; leave the flag out", doc.Name)
	}
	var answers activities.Answers
	analyst, err := p.Analyst(ctx, source, settings, f.static, &answers, &term.Progress{Screen: c.screen, Agent: term.AgentQuiet})
	if err != nil {
		return err
	}
	defer func() { c.printAnalyzerSpend(analyst.Calls, analyst.Usage) }()
	found, err := analyst.Analyze(ctx, source.Content, source.Plan)
	c.screen.Idle()
	if err != nil {
		return err
	}
	c.printAnalysis(doc, found)
	if err := found.Unanswered(); err != nil {
		return exit.Errorf(exit.CannotStart, "the analyzer left tasks without a critique: %w\n"+
			"`tenaz doctor` may find the cause; --static-only needs no model", err)
	}
	if f.fix {
		err = c.fix(ctx, analyst, doc, found, f.rounds)
	}
	// Delete the model's stored answers once they have been used. After any other error they are kept, so
	// that running the command again does not pay for them twice.
	if err == nil || errors.Is(err, author.ErrNoProgress) || errors.Is(err, author.ErrUnreadable) {
		answers.Forget()
	}
	return err
}

func (c *cli) printAnalysis(doc app.Document, found author.Analysis) {
	for _, w := range found.Warnings {
		c.screen.Printf("%s", doc.Finding("warning", w))
	}
	for i, t := range found.Tasks {
		task := found.Plan.Tasks[i]
		for _, l := range t.Lessons {
			c.screen.Printf("%s:%d: lesson: %s: %.200s [%s]", doc.Name, task.Line, task.ID, strings.Join(strings.Fields(l.Body), " "), l.Path)
		}
		for _, text := range t.Critique {
			c.screen.Printf("%s:%d: critique: %s: %s", doc.Name, task.Line, task.ID, strings.ReplaceAll(text, "\n", "\n    "))
		}
	}
	c.screen.Printf("%s: %s", term.Plural(len(found.Tasks), "task"), countFindings(found))
}

func countFindings(a author.Analysis) string {
	return term.Plural(len(a.Warnings), "warning") + ", " + term.Plural(a.Critiques(), "critique")
}

func (c *cli) fix(ctx context.Context, analyst *author.Analyst, doc app.Document, found author.Analysis, rounds int) error {
	var best *author.Analysis
	err := analyst.Fix(ctx, found, rounds, func(r author.Round) error {
		c.screen.Idle()
		if r.Refused != "" {
			c.screen.Printf("revision %d: not taken: %s", r.Number, r.Refused)
			return nil
		}
		c.screen.Printf("revision %d: %s", r.Number, countFindings(r.Analysis))
		if best == nil {
			if err := c.setProposalAside(doc); err != nil {
				return err
			}
		}
		best = &r.Analysis
		return storage.WriteFile(author.Proposed(doc.File), r.Source)
	})
	c.screen.Idle()
	if best != nil {
		name, proposed := term.Word(doc.Name), term.Word(author.Proposed(doc.Name))
		c.screen.Printf("Read the revision with `diff %s %s`, and accept it with `mv %[2]s %[1]s`.", name, proposed)
	}
	switch {
	case errors.Is(err, author.ErrNoProgress):
		return &exit.Error{Code: exit.NoProgress, Err: err}
	case errors.Is(err, author.ErrUnreadable):
		return &exit.Error{Code: exit.Unreadable, Err: err}
	}
	return err
}

func (c *cli) setProposalAside(doc app.Document) error {
	path, err := author.SetAside(doc.File)
	if path != "" && err == nil {
		c.screen.Warnf("the earlier %s is now %s", author.Proposed(doc.Name), filepath.Base(path))
	}
	return err
}

func (c *cli) printAnalyzerSpend(calls int, usage step.Usage) {
	if spend := report.Spent(usage); calls > 0 {
		c.screen.Printf("analyzer: %s; tokens: %s; cost: %s", term.Plural(calls, "call"), spend.Tokens(), spend.Cost())
	}
}
