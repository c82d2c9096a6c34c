package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/doctor"
	"github.com/tenaz/tenaz/cmd/internal/exit"
)

func (c *cli) doctorCommand() *cobra.Command {
	var skipProbes bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that a run could start here and last the night", Args: cobra.NoArgs,
		Long: "Check git, the settings, the agent's CLI, the disk and the store. Unless probes\nare skipped, also make one small paid call to each model. Each of the executor's\nedits a file and runs a command in an empty folder.",
	}
	cmd.Flags().BoolVar(&skipProbes, "skip-probes", false, "call no model")
	as := formatFlag(cmd, asText, asJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilStopped(cmd.Context())
		defer stop()
		p, err := c.project(ctx)
		if err != nil {
			return c.printFindings([]doctor.Finding{{Name: "checkout", Status: doctor.Failed, Message: err.Error()}}, *as)
		}
		findings := doctor.Examine(ctx, p)
		if !skipProbes && !slices.ContainsFunc(findings, doctor.Finding.Bad) {
			findings = append(findings, doctor.Models(ctx, p)...)
		}
		return cmp.Or(ctx.Err(), c.printFindings(findings, *as))
	}
	return cmd
}

func (c *cli) printFindings(findings []doctor.Finding, as format) error {
	code := exit.OK
	if slices.ContainsFunc(findings, doctor.Finding.Bad) {
		code = exit.Refused
	}
	if as == asJSON {
		return cmp.Or(answer(c.stdout, "doctor", struct {
			OK     bool             `json:"ok"`
			Checks []doctor.Finding `json:"checks"`
		}{code == exit.OK, findings}), exit.With(code))
	}
	marks := map[doctor.Status]string{doctor.OK: "✓", doctor.Warning: "⚠", doctor.Failed: "✗"}
	for _, f := range findings {
		c.screen.Printf("%s %-9s %s", marks[f.Status], f.Name, strings.ReplaceAll(f.Message, "\n", "\n            "))
	}
	return exit.With(code)
}
