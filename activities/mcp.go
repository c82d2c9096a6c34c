package activities

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// serveOutside starts a program outside the sandbox for each connection to a new socket, with the
// connection as its input and output. An agent's MCP server runs this way, because it reads the store.
func serveOutside(argv []string) (socket string, stop func(), err error) {
	dir, err := os.MkdirTemp("/tmp", "tenaz-mcp-") // $TMPDIR may be too long for a socket's path
	if err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "socket")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, cancel := context.WithCancel(context.Background())
	var servers sync.WaitGroup
	servers.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			file, err := conn.File()
			conn.Close()
			if err != nil {
				continue
			}
			servers.Go(func() {
				defer file.Close()
				cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
				cmd.Stdin, cmd.Stdout = file, file
				_ = cmd.Run() // the agent sees the connection close
			})
		}
	})
	return socket, func() {
		listener.Close()
		cancel()
		servers.Wait()
		_ = os.RemoveAll(dir)
	}, nil
}
