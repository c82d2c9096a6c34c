package cli

import (
	"encoding/json"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/report"
)

var subscriberName = regexp.MustCompile(`^[\w-]{0,64}$`)

func (c *cli) eventsCommand() *cobra.Command {
	var (
		opts app.EventOptions
		on   hubFlags
	)
	cmd := mayTakePRD(&cobra.Command{
		Use:   "events [PRD]",
		Short: "Print a run's events as CloudEvents, one a line",
		Long:  "Print a run's events as CloudEvents, one a line. On a hub the PRD may be left\nout, for the events of every run.",
		RunE: func(cmd *cobra.Command, args []string) error {
			hub, err := on.hubOrPRD(cmd, args)
			switch {
			case err != nil:
				return err
			case opts.Since < 0:
				return exit.Errorf(exit.Usage, "--since takes a sequence number of 0 or more")
			case !subscriberName.MatchString(opts.Durable):
				return exit.Errorf(exit.Usage, "--durable takes a name of up to 64 letters, digits, hyphens and underscores")
			}
			out := json.NewEncoder(c.stdout)
			handle := func(e report.CloudEvent) error { return out.Encode(e) }
			if len(args) == 0 {
				return hub.Events(cmd.Context(), nil, nil, opts, handle)
			}
			p, doc, err := c.document(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case hub.URL != "":
				return hub.Events(cmd.Context(), p, &doc, opts, handle)
			}
			return p.Events(cmd.Context(), doc, opts, handle)
		},
	})
	cmd.Flags().BoolVarP(&opts.Follow, "follow", "f", false, "wait for more, until the run has finished")
	cmd.Flags().IntVar(&opts.Since, "since", 0, "print only the events after sequence number `SEQ`")
	cmd.Flags().StringVar(&opts.Durable, "durable", "", "carry on where the subscriber `NAME` stopped")
	on.add(cmd)
	return cmd
}
