package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
)

// hubFlags are the flags of every command that can connect to a hub.
type hubFlags struct {
	given app.Hub
	// none is set by "--bus none", which overrides the environment and the hub that a run last used.
	none bool
}

func (f *hubFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.given.URL, "bus", "", "use the hub at `URL`, or a cluster at several with commas, or none (or TENAZ_BUS)")
	cmd.Flags().StringVar(&f.given.Creds, "creds", "", "the credentials `FILE` for the hub (or TENAZ_CREDS)")
}

// resolve returns the hub that the flags or the environment name. It unsets the variables, so that
// agents and checks do not inherit them.
func (f *hubFlags) resolve() (app.Hub, error) {
	hub := app.Hub{URL: cmp.Or(f.given.URL, os.Getenv("TENAZ_BUS")), Creds: cmp.Or(f.given.Creds, os.Getenv("TENAZ_CREDS"))}
	_, _ = os.Unsetenv("TENAZ_BUS"), os.Unsetenv("TENAZ_CREDS")
	f.none = hub.URL == "none"
	if f.none {
		return app.Hub{}, nil
	}
	if hub.URL == "" && f.given.Creds != "" {
		return hub, exit.Errorf(exit.Usage, "--creds is for a hub; name one with --bus URL")
	}
	return hub, nil
}

// hubOrPRD is like resolve, but fails if there is neither a hub nor a PRD argument.
func (f *hubFlags) hubOrPRD(cmd *cobra.Command, args []string) (app.Hub, error) {
	hub, err := f.resolve()
	if err == nil && hub.URL == "" && len(args) == 0 {
		err = exit.Errorf(exit.Usage, "name the PRD, as in `%s prd.md`, or a hub with --bus URL", cmd.CommandPath())
	}
	return hub, err
}
