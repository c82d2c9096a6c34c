package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

func (c *cli) serveCommand() *cobra.Command {
	var dir, listen string
	var hosts []string
	cmd := &cobra.Command{
		Use: "serve", Short: "Be the hub through which runs reach workers on other machines", Args: cobra.NoArgs,
		Long: `Be the hub through which any number of runs reach their workers. It writes
run.creds, worker.creds and subscriber.creds to its folder, and keeps them across
restarts. It makes its own certificates, and holds no run's history.`,
		Example: "  tenaz serve\n  tenaz serve --listen 0.0.0.0:4222\n  tenaz serve --dir deploy/secrets --cluster nats1,nats2,nats3",
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := hubDir(dir)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("cluster") {
				return c.prepareCluster(dir, hosts)
			}
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			hub, err := bus.Serve(ctx, dir, listen)
			if err != nil {
				return hubFailure(err)
			}
			defer hub.Close()
			c.screen.Printf("The hub is serving at %s\n\n%s", hub.URL(), joinInstructions(term.Word(hub.URL()), dir))
			<-ctx.Done()
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&dir, "dir", "", "keep credentials and data in `DIR` (default ~/.local/state/tenaz/hub)")
	flags.StringVar(&listen, "listen", "127.0.0.1:4222", "listen on `ADDR`; other machines can reach 0.0.0.0:4222")
	flags.StringSliceVar(&hosts, "cluster", nil, "serve nothing; write the secrets for a NATS cluster on these `HOSTS`")
	cmd.MarkFlagsMutuallyExclusive("cluster", "listen")
	return cmd
}

func (c *cli) prepareCluster(dir string, hosts []string) error {
	if err := bus.PrepareCluster(dir, hosts); err != nil {
		return hubFailure(err)
	}
	c.screen.Printf("The cluster's secrets are in %s\nIts nodes need passwords.conf, node.pem, node.key and authority.pem.\n\n%s",
		dir, joinInstructions("URL,URL,URL", dir))
	return nil
}

func hubFailure(err error) error {
	if _, ok := errors.AsType[bus.AddressError](err); ok {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	return &exit.Error{Code: exit.CannotStart, Err: err}
}

// hubDir returns the hub's folder as an absolute path, so that the printed commands work from
// anywhere.
func hubDir(chosen string) (string, error) {
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", exit.Errorf(exit.Usage, "%w; name the hub's folder with --dir", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "tenaz", "hub"), nil
}

func joinInstructions(urls, dir string) string {
	flags := func(role bus.Role) string { return " --bus " + urls + " --creds " + term.Word(role.CredsFile(dir)) }
	return "To join it, with a copy of the one file if on another machine:" +
		"\n  tenaz worker" + flags(bus.AsWorker) +
		"\n  tenaz run prd.md" + flags(bus.AsRun)
}
