package cli

import (
	"context"
	"io"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/mcp"
)

func (c *cli) mcpCommand() *cobra.Command {
	var runsIn string
	const short = "Serve the code's structure, the lessons and the reports on standard input and output"
	serve := c.inProject("serve", short, func(ctx context.Context, p *app.Project) (err error) {
		home := p
		if runsIn != "" {
			if home, err = app.Find(ctx, runsIn, "", p.Warn); err != nil {
				return err
			}
		}
		return mcp.Serve(ctx, p, home, version())
	})
	serve.Flags().StringVar(&runsIn, "runs-in", "", "take runs and lessons from the checkout around `DIR`")
	return group("mcp", "Give an agent read-only tools, by the Model Context Protocol", serve, c.mcpConnectCommand())
}

// mcpConnectCommand is what an agent in a sandbox starts. It relays to a server that runs outside.
func (c *cli) mcpConnectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "connect SOCKET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: args[0], Net: "unix"})
			if err != nil {
				return err
			}
			defer conn.Close()
			go func() {
				_, _ = io.Copy(conn, os.Stdin)
				_ = conn.CloseWrite()
			}()
			_, err = io.Copy(c.stdout, conn)
			return err
		},
	}
}
