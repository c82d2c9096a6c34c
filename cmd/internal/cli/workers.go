package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) workersCommand() *cobra.Command {
	var on hubFlags
	cmd := &cobra.Command{
		Use: "workers", Short: "List a hub's workers, and the steps that wait for one", Args: cobra.NoArgs,
		Example: "  tenaz workers --bus hub.example:4222 --creds run.creds",
	}
	as := formatFlag(cmd, asText, asJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := on.resolve()
		if err != nil {
			return err
		}
		if hub.URL == "" {
			return exit.Errorf(exit.Usage, "name the hub with --bus URL, or set TENAZ_BUS")
		}
		listing, err := hub.Workers(cmd.Context())
		if err != nil {
			return err
		}
		if *as == asJSON {
			return answer(c.stdout, "workers", listing)
		}
		c.screen.Printf("%s\n%s", workersTable(listing), waitingTable(listing))
		return nil
	}
	on.add(cmd)
	return cmd
}

func workersTable(l bus.Listing) string {
	if len(l.Workers) == 0 {
		return "No worker is connected; start one with `tenaz worker`.\n"
	}
	rows := []string{"WORKER\tSTATE\tLOAD\tLABELS\tLAST ERROR"}
	for _, w := range l.Workers {
		lastError := "-"
		if w.LastError != "" {
			lastError = w.LastErrorAt.Local().Format(time.DateTime) + " " + w.LastError
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d/%d\t%s\t%s", w.Name, w.State, w.Load, w.Jobs, cmp.Or(strings.Join(w.Labels, ","), "-"), lastError))
	}
	return aligned(rows) + "\n"
}

func waitingTable(l bus.Listing) string {
	if len(l.Waiting) == 0 {
		return "No step is waiting."
	}
	rows := []string{"STEP\tTASK\tKIND\tWAITS FOR"}
	for _, s := range l.Waiting {
		forWhom := "any worker"
		if s.Worker != "" {
			forWhom = string(s.Worker)
		} else if wanted := strings.TrimSpace(strings.Join(s.Labels, ",") + " " + s.Program); wanted != "" {
			forWhom = "a worker with " + strings.ReplaceAll(wanted, " ", " and ")
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", s.Step, cmp.Or(s.Task, "-"), s.Kind, forWhom))
	}
	return term.Plural(len(l.Waiting), "step") + " waiting:\n" + aligned(rows)
}

// aligned lines up rows whose cells are separated by tabs.
func aligned(rows []string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, strings.Join(rows, "\n"))
	_ = columns.Flush()
	return text.String()
}
