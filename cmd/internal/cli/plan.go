package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/author"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// maxPlanBytes is the size of the largest file for --from. Every prompt carries all of it.
const maxPlanBytes = 256 << 10

func (c *cli) planCommand() *cobra.Command {
	var from, out string
	cmd := &cobra.Command{
		Use:   "plan [GOAL]",
		Short: "Write a PRD from a goal, or from a plan in any format",
		Long: `Have the analyzer read the repository and draft a PRD. Tenaz validates the draft,
tries its checks, and sends faults back up to three times. No file is overwritten.`,
		Example: "  tenaz plan \"Expire idle sessions after 30 minutes\"\n  tenaz plan --from specs/tasks.md --out sessions.md",
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return errors.New("put the goal in quotes, as one argument")
			case strings.TrimSpace(strings.Join(args, "")) == "" && from == "":
				return errors.New(`give a goal, as in tenaz plan "Expire idle sessions", or a plan with --from FILE`)
			case out == "":
				return errors.New("--out takes the name of a new file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			document, err := c.readPlan(from)
			if err != nil {
				return err
			}
			p, doc, err := c.document(cmd.Context(), out)
			if err != nil {
				return err
			}
			if err := author.CheckNew(doc.File); err != nil {
				return exit.Errorf(exit.Usage, "%w; name a new file with --out", err)
			}
			return c.plan(cmd.Context(), p, doc, strings.Join(args, ""), document)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "start from the plan or issue in `FILE` (- is standard input)")
	cmd.Flags().StringVar(&out, "out", "prd.md", "write the PRD to `FILE`, which must be new")
	return cmd
}

// readPlan returns the text of the file given with --from, or "" if there is none.
func (c *cli) readPlan(name string) (string, error) {
	var r io.Reader = c.stdin
	if name == "" {
		return "", nil
	} else if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return "", exit.Errorf(exit.Usage, "--from: %w", err)
		}
		defer f.Close()
		r = f
	}
	content, err := io.ReadAll(io.LimitReader(r, maxPlanBytes+1))
	document := text.Normalize(content)
	switch {
	case err != nil:
		return "", exit.Errorf(exit.Usage, "--from: %w", err)
	case len(content) > maxPlanBytes:
		return "", exit.Errorf(exit.Usage, "--from %s: it is over %d KiB; split it, and plan one part at a time", name, maxPlanBytes>>10)
	case strings.TrimSpace(document) == "":
		return "", exit.Errorf(exit.Usage, "--from %s: it is empty; give a file that describes the work", name)
	case strings.Contains(document, "\x00"):
		return "", exit.Errorf(exit.Usage, "--from %s: it is not text; save it as markdown or plain text", name)
	}
	return strings.ToValidUTF8(document, "\uFFFD"), nil
}

func (c *cli) plan(ctx context.Context, p *app.Project, doc app.Document, goal, document string) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	var answers activities.Answers
	drafter, err := p.Drafter(ctx, doc, goal, document, &answers, &term.Progress{Screen: c.screen, Agent: term.AgentQuiet})
	if err != nil {
		return err
	}
	drafter.Agree = func(hints []plan.Hint) bool { return c.agreeToRun(ctx, hints) }
	draft, err := drafter.Write(ctx, func(d author.Draft, dropped []plan.TaskID) {
		c.screen.Idle()
		c.screen.Printf("draft %d: %s, %s", drafter.Calls, term.Plural(len(d.Plan.Tasks), "task"), term.Plural(len(d.Faults), "fault"))
		if len(dropped) > 0 {
			c.screen.Warnf("draft %d no longer has %s", drafter.Calls, term.Few(dropped))
		}
	})
	c.screen.Idle()
	c.printAnalyzerSpend(drafter.Calls, drafter.Usage)
	switch {
	case errors.Is(err, author.ErrNoAnswer):
		return exit.Errorf(exit.CannotStart, "%w\n`tenaz doctor` may find the cause; the same command carries on", err)
	case err != nil:
		return err
	case len(draft.Plan.Tasks) == 0:
		answers.Forget()
		return exit.Errorf(exit.Unreadable, "the analyzer wrote no task, so nothing was saved. It said:\n%.2000s", draft.Source)
	}
	file, err := author.WriteNew(doc.File, draft.Source)
	if err != nil {
		return fmt.Errorf("%w\nThe draft is kept, so mend that and give the same command again", err)
	}
	answers.Forget()
	if file != doc.File {
		c.screen.Warnf("%s has appeared meanwhile, and is left as it is", doc.Name)
		doc.Name = filepath.Join(filepath.Dir(doc.Name), filepath.Base(file))
	}
	return c.showDraft(doc, draft, drafter.Trials)
}

// agreeToRun asks whether drafted hints may run without a sandbox. Ctrl-C counts as no.
func (c *cli) agreeToRun(ctx context.Context, hints []plan.Hint) bool {
	if !c.mayAsk() {
		return false
	}
	c.screen.Idle()
	c.screen.Printf("There is no sandbox here, and the model wrote these checks:")
	for _, h := range hints {
		c.screen.Printf("  [%s]", h.Text)
	}
	agreed := make(chan bool, 1)
	go func() { agreed <- c.confirm("Run them in your checkout, where what they write will stay?") }()
	select {
	case yes := <-agreed:
		return yes
	case <-ctx.Done():
		return false
	}
}

// showDraft prints a saved draft's tasks, checks and faults, and returns the error to exit with.
func (c *cli) showDraft(doc app.Document, draft author.Draft, trials map[string]activities.Trial) error {
	var whyNotTried []string
	for _, t := range draft.Plan.Tasks {
		c.screen.Printf("\n%s: %s", t.ID, t.Title)
		for _, criterion := range t.Criteria {
			c.screen.Printf("  %s", criterion.Text)
			for _, h := range criterion.Hints {
				trial := trials[h.Text]
				c.screen.Printf("    %-9s [%s]", trial.State, h.Text)
				if trial.State == activities.NotTried && !slices.Contains(whyNotTried, trial.Why) {
					whyNotTried = append(whyNotTried, trial.Why)
				}
			}
		}
	}
	c.screen.Printf("")
	for _, why := range whyNotTried {
		c.screen.Warnf("a check was not tried, so it may be green already or unable to start: %s", why)
	}
	for _, w := range draft.Warnings {
		c.screen.Errorf("%s", doc.Finding("warning", w))
	}
	for _, fault := range draft.Faults {
		c.screen.Errorf("%s", doc.Describe(fault))
	}
	name := term.Word(doc.Name)
	if len(draft.Faults) == 0 {
		c.screen.Printf("Wrote %s, with %s.\nNext: read it, and then start the work with\n        tenaz run %s", doc.Name, term.Plural(len(draft.Plan.Tasks), "task"), name)
		return nil
	}
	code := exit.NoProgress
	if !draft.Parses {
		code = exit.Unreadable
	}
	return exit.Errorf(code, "wrote %s with %s left; mend it by hand, and then use `tenaz validate %s --strict` and `tenaz run %[3]s`",
		doc.Name, term.Plural(len(draft.Faults), "fault"), name)
}
