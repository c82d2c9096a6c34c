// Package hub serves a hub, keeps its credentials, and connects clients to a hub or a cluster.
package hub

import (
	"cmp"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/tenaz/tenaz/storage"
)

// accountsConfig is a copy of deploy/accounts.conf, which embed cannot reach.
//
//go:embed accounts.conf
var accountsConfig string

const (
	includePasswords = `include "secrets/passwords.conf"`
	hubLockName      = "hub.lock"
)

// Hub is a server that carries work and events for any number of runs. It
// holds no run's history, so losing it loses no run.
type Hub struct {
	url    string
	lock   *storage.Lock
	server *server.Server
	// runPassword lets the hub's own process connect.
	runPassword string
}

// Start serves from dir at the address listen, where port 0 picks a free
// one. It writes the roles' credentials to dir unless they are there.
func Start(dir, listen string) (*Hub, error) {
	host, port, ok := splitAddress(listen)
	if !ok {
		return nil, AddressError{fmt.Errorf("cannot listen on %q; write HOST:PORT, as in 127.0.0.1:4222 or 0.0.0.0:4222", listen)}
	}
	lock, err := lockHub(dir)
	if err != nil {
		return nil, err
	}
	h := &Hub{lock: lock}
	if err := h.start(dir, cmp.Or(host, "0.0.0.0"), port); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// URL returns the address to pass to Dial. If the hub listens on all interfaces, the URL has the machine's
// host name.
func (h *Hub) URL() string { return h.url }

// Connect returns an in-process connection with a run's rights to the queue.
func (h *Hub) Connect() (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(h.server), nats.UserInfo(string(AsRun), h.runPassword), nats.CustomInboxPrefix(runInbox))
}

// Close stops the hub and frees its folder. Calling it again does nothing.
func (h *Hub) Close() {
	if h.server != nil {
		h.server.Shutdown()
		h.server.WaitForShutdown()
	}
	_ = h.lock.Release()
}

func lockHub(dir string) (*storage.Lock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the hub's folder (%w); choose another with --dir", err)
	}
	lock, err := storage.TryLock(filepath.Join(dir, hubLockName))
	if _, held := errors.AsType[*storage.HeldError](err); held {
		return nil, fmt.Errorf("another hub is using %s (%w); stop it, or choose another folder with --dir", dir, err)
	}
	return lock, err
}

func (h *Hub) start(dir, host string, port int) error {
	s, err := keepSecrets(dir)
	if err != nil {
		return err
	}
	h.runPassword = s.passwords[AsRun]
	options, err := hubOptions(s, dir, host, port)
	if err != nil {
		return err
	}
	if h.server, err = server.NewServer(options); err != nil {
		return err
	}
	var log fatalLog
	h.server.SetLogger(&log, false, false)
	h.server.Start()
	if !h.server.JetStreamEnabled() {
		return fmt.Errorf("the hub cannot use %s (%v); check that you can write there, or delete it: it holds no run", filepath.Join(dir, "jetstream"), log.last.Load())
	}
	bound, ok := h.server.Addr().(*net.TCPAddr)
	if !ok {
		return fmt.Errorf("the hub cannot listen (%v); choose another address with --listen", log.last.Load())
	}
	if bound.IP.IsUnspecified() {
		name, _ := os.Hostname()
		host = cmp.Or(name, "localhost")
	}
	scheme := "tls://"
	if options.AllowNonTLS {
		scheme = "nats://"
	}
	h.url = scheme + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	return nil
}

func hubOptions(s secrets, dir, host string, port int) (*server.Options, error) {
	certificate, key, err := s.authority.issue(append(ownNames(), host))
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	o := &server.Options{
		ServerName: hubName,
		Host:       host,
		Port:       cmp.Or(port, server.RANDOM_PORT),
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true,
		TLSConfig:  &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12},
		TLSTimeout: 5,
		// Ordinary NATS clients may skip TLS on loopback. Dial never does, since any local user could take the
		// port.
		AllowNonTLS: host == "localhost" || net.ParseIP(host).IsLoopback(),
	}
	return o, o.ProcessConfigString(strings.Replace(accountsConfig, includePasswords, s.config(), 1))
}

// ownNames returns this machine's host name and IP addresses.
func ownNames() []string {
	name, _ := os.Hostname()
	names := []string{name}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return names
}

// fatalLog is a NATS logger that keeps the last fatal message, the server's only report of why it did not
// start.
type fatalLog struct{ last atomic.Value }

func (l *fatalLog) Fatalf(format string, args ...any) { l.last.Store(fmt.Sprintf(format, args...)) }

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
