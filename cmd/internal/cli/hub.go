package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
)

// hubFlags are those of every client of a hub.
type hubFlags struct {
	given app.Hub
	// none says that any hub was turned down, be it the environment's or a run's last.
	none bool
}

func (f *hubFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.given.URL, "bus", "", "use the hub at `URL`, or a cluster at several with commas, or none (or TENAZ_BUS)")
	cmd.Flags().StringVar(&f.given.Creds, "creds", "", "the credentials `FILE` for the hub (or TENAZ_CREDS)")
}

// hub lets the environment stand in for the flags. Agents and checks do not inherit it.
func (f *hubFlags) hub() (app.Hub, error) {
	hub := app.Hub{URL: cmp.Or(f.given.URL, os.Getenv("TENAZ_BUS")), Creds: cmp.Or(f.given.Creds, os.Getenv("TENAZ_CREDS"))}
	_, _ = os.Unsetenv("TENAZ_BUS"), os.Unsetenv("TENAZ_CREDS")
	if f.none = hub.URL == "none"; f.none {
		return app.Hub{}, nil
	}
	if hub.URL == "" && f.given.Creds != "" {
		return hub, exit.Errorf(exit.Usage, "--creds is for a hub; name one with --bus URL")
	}
	return hub, nil
}

// hubOrPRD is hub for a command that needs either a hub or a PRD as its argument.
func (f *hubFlags) hubOrPRD(cmd *cobra.Command, args []string) (app.Hub, error) {
	hub, err := f.hub()
	if err == nil && hub.URL == "" && len(args) == 0 {
		err = exit.Errorf(exit.Usage, "name the PRD, as in `%s prd.md`, or a hub with --bus URL", cmd.CommandPath())
	}
	return hub, err
}
