package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tenaz/tenaz/storage"
)

const (
	lockName   = "store.lock"
	socketName = "socket"
	// maxSocketPath is below the limit on a Unix socket path's length on both Linux and macOS.
	maxSocketPath = 100
	socketDirName = "tenaz-socket-"
)

// The stream of histories has one subject for each run, which starts with HistoryPrefix.
const (
	HistoryStream = "HISTORY"
	HistoryPrefix = "history."
)

var historyConfig = jetstream.StreamConfig{
	Name:       HistoryStream,
	Subjects:   []string{HistoryPrefix + ">"},
	Storage:    jetstream.FileStorage,
	DenyDelete: true,
	DenyPurge:  true,
	// Kept short: the server reloads every message in this window at start-up, and appends use no message IDs.
	Duplicates: 100 * time.Millisecond,
}

// host is the embedded server, run by the holder of the store's lock. JetStream
// takes no lock itself, and two servers on one folder lose each other's writes.
type host struct {
	dir      string
	lock     *storage.Lock
	server   *server.Server
	listener net.Listener
	bridges  sync.WaitGroup
}

// startHost starts the embedded server in dir. It takes ownership of lock, and releases it on failure.
func startHost(dir string, lock *storage.Lock) (*host, error) {
	h := &host{dir: dir, lock: lock}
	if err := h.start(); err != nil {
		h.stop()
		return nil, err
	}
	return h, nil
}

func (h *host) start() error {
	err := scrub(h.dir)
	if err != nil {
		return fmt.Errorf("check the history's files: %w", err)
	}
	h.server, err = server.NewServer(&server.Options{
		ServerName: "tenaz",
		DontListen: true,
		NoSigs:     true,
		NoLog:      true,
		JetStream:  true,
		StoreDir:   h.dir,
		SyncAlways: true,
		// Set explicitly, as the default limit depends on the disk space that is free at start-up.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 1 << 30,
	})
	if err != nil {
		return err
	}
	h.server.Start()
	if !h.server.JetStreamEnabled() {
		return fmt.Errorf("the embedded server cannot use %s; check that you can write there", h.dir)
	}
	if err := h.ensureHistory(); err != nil {
		return err
	}
	if h.listener, err = listen(h.dir); err != nil {
		return fmt.Errorf("serve the store: %w", err)
	}
	h.bridges.Go(h.accept)
	return nil
}

func (h *host) ensureHistory() error {
	conn, err := nats.Connect("", nats.InProcessServer(h.server))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, _ := jetstream.New(conn) // it fails only for a bad option
	ctx, cancel := context.WithTimeout(context.Background(), persistFor)
	defer cancel()
	if _, err = js.Stream(ctx, HistoryStream); errors.Is(err, jetstream.ErrStreamNotFound) {
		// Creating the stream also recovers its messages if only its metadata file was damaged.
		_, err = js.CreateStream(ctx, historyConfig)
	}
	if err != nil {
		return fmt.Errorf("the history cannot be opened (%w); move %s away, and run with --reset", err, filepath.Join(h.dir, "jetstream"))
	}
	return nil
}

// listen creates a Unix socket in dir, which is private to the user. If that path is too long for a socket,
// the socket goes in a private temporary folder and dir gets a symbolic link to it.
func listen(dir string) (net.Listener, error) {
	removeSocket(dir)
	path := filepath.Join(dir, socketName)
	if len(path) <= maxSocketPath {
		return net.Listen("unix", path)
	}
	parent := os.TempDir()
	if len(parent) > maxSocketPath/2 {
		parent = "/tmp"
	}
	short, err := os.MkdirTemp(parent, socketDirName)
	if err != nil {
		return nil, err
	}
	target := filepath.Join(short, socketName)
	if err := os.Symlink(target, path); err != nil {
		return nil, errors.Join(err, os.Remove(short))
	}
	return net.Listen("unix", target)
}

func removeSocket(dir string) {
	path := filepath.Join(dir, socketName)
	if target, err := os.Readlink(path); err == nil && strings.HasPrefix(filepath.Base(filepath.Dir(target)), socketDirName) {
		_ = os.Remove(target)
		_ = os.Remove(filepath.Dir(target))
	}
	_ = os.Remove(path)
}

// accept pipes each Unix socket connection to the NATS server, which cannot listen on such a socket itself.
func (h *host) accept() {
	for {
		outer, err := h.listener.Accept()
		if err != nil {
			return
		}
		inner, err := h.server.InProcessConn()
		if err != nil {
			outer.Close()
			continue
		}
		pipe := func(to, from net.Conn) {
			_, _ = io.Copy(to, from)
			to.Close()
			from.Close()
		}
		h.bridges.Go(func() { pipe(inner, outer) })
		h.bridges.Go(func() { pipe(outer, inner) })
	}
}

func (h *host) stop() {
	if h.listener != nil {
		h.listener.Close()
		removeSocket(h.dir)
	}
	if h.server != nil {
		h.server.Shutdown()
		h.server.WaitForShutdown()
	}
	h.bridges.Wait()
	_ = h.lock.Release()
}
