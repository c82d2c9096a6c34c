package store

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/tenaz/tenaz/storage"
)

// dialer connects to a store's embedded NATS server, and starts it if no other process has. The NATS client
// redials when a connection drops, so this process takes over if the serving one exits.
type dialer struct {
	dir string

	mu     sync.Mutex
	host   *host
	err    error
	closed bool
}

func (d *dialer) Dial(_, _ string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, net.ErrClosed
	}
	if d.host == nil {
		lock, err := storage.TryLock(filepath.Join(d.dir, lockName))
		if held, ok := errors.AsType[*storage.HeldError](err); ok {
			conn, err := dialSocket(d.dir)
			if err != nil {
				return nil, fmt.Errorf("process %d holds the store but does not answer: %w", held.PID, err)
			}
			return conn, nil
		}
		if err == nil {
			d.host, err = startHost(d.dir, lock)
		}
		if d.err = err; err != nil {
			return nil, err
		}
	}
	return d.host.server.InProcessConn()
}

func dialSocket(dir string) (net.Conn, error) {
	path := filepath.Join(dir, socketName)
	if target, err := os.Readlink(path); err == nil {
		path = target
	}
	return net.Dial("unix", path)
}

// failure returns the error from this process's last attempt to start the server, if any.
func (d *dialer) failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

func (d *dialer) refuse() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}

func (d *dialer) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.host != nil {
		d.host.stop()
		d.host = nil
	}
}
