package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
	"github.com/tenaz/tenaz/workflow/plan"
)

func (c *cli) stateCommand() *cobra.Command {
	where := &cobra.Command{Use: "where PRD", Short: "Print the folder of a PRD's views"}
	prune := c.inProject("prune", "Free the workspaces, transcripts and snapshots of finished runs", c.statePrune)
	return group("state", "Find the runs of this checkout, or free their space", c.stateListCommand(), c.withPRD(where, 0, c.stateWhere), prune)
}

func (c *cli) statePrune(ctx context.Context, p *app.Project) error {
	pruned, err := p.Prune(ctx)
	if err != nil {
		return err
	}
	c.screen.Printf("Freed %s from %s.", size(pruned.Bytes), term.Plural(pruned.Runs, "finished run"))
	if len(pruned.Unfinished) > 0 {
		c.screen.Printf("The snapshots are all kept while a run is unfinished: %s.", term.Few(pruned.Unfinished))
	}
	return nil
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f KB", float64(bytes)/(1<<10))
}

func (c *cli) stateWhere(ctx context.Context, p *app.Project, doc app.Document) error {
	// Load rebuilds the run's folder. It refuses a PRD that has never run, but the path is still printed.
	if _, err := p.Load(ctx, doc); err != nil && exit.Of(err) != exit.Refused {
		return err
	}
	c.screen.Printf("%s", p.Views(plan.Slug(doc.Path)))
	return nil
}

type runState string

const (
	clean  runState = "clean"
	active runState = "active"
	stale  runState = "stale" // cut off by a crash
)

type gateState string

const (
	gatePassed gateState = "passed"
	gateFailed gateState = "failed"
)

type stateEntry struct {
	Slug    string     `json:"slug"`
	PRDPath string     `json:"prd_path"`
	LastRun time.Time  `json:"last_run"`
	Status  runState   `json:"status"`
	Gate    *gateState `json:"gate"`
}

func entryFor(l app.Listed) stateEntry {
	e := stateEntry{Slug: plan.Slug(l.Run().PRD.Path), PRDPath: l.Run().PRD.Path, LastRun: l.Run().UpdatedAt, Status: clean}
	if l.Live {
		e.Status = active
	} else if l.Run().Ended == nil {
		e.Status = stale
	}
	if done := l.Run().Completed; done != nil {
		e.Gate = new(gateFailed)
		if done.Passed() {
			e.Gate = new(gatePassed)
		}
	}
	return e
}

func (c *cli) stateListCommand() *cobra.Command {
	var as *format
	cmd := c.inProject("list", "List the runs", func(ctx context.Context, p *app.Project) error {
		runs, err := p.List(ctx)
		if err != nil {
			return err
		}
		entries, code := []stateEntry{}, exit.OK
		for _, l := range runs {
			if l.Err != nil {
				c.screen.Errorf("tenaz: %s: %v", cmp.Or(l.Run().PRD.Path, "a run"), l.Err)
				code = exit.Unexpected
				continue
			}
			entries = append(entries, entryFor(l))
		}
		slices.SortFunc(entries, func(a, b stateEntry) int { return cmp.Compare(a.PRDPath, b.PRDPath) })
		return cmp.Or(c.printEntries(entries, *as), exit.With(code))
	})
	as = formatFlag(cmd, asText, asJSON)
	return cmd
}

func (c *cli) printEntries(entries []stateEntry, as format) error {
	if as == asJSON {
		return answer(c.stdout, "state-list", struct {
			Entries []stateEntry `json:"entries"`
		}{entries})
	}
	if len(entries) == 0 {
		c.screen.Printf("No runs yet. Start one with `tenaz run prd.md`.")
		return nil
	}
	w := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "SLUG\tPRD\tLAST RUN\tSTATUS\tGATE")
	for _, e := range entries {
		gate := *cmp.Or(e.Gate, new(gateState("-")))
		fmt.Fprintln(w, term.Clean(fmt.Sprintf("%s\t%s\t%s\t%s\t%s", e.Slug, e.PRDPath, e.LastRun.Format(time.RFC3339), e.Status, gate)))
	}
	return w.Flush()
}
