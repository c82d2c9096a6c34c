package bus

import (
	"context"

	"github.com/tenaz/tenaz/bus/internal/feed"
	"github.com/tenaz/tenaz/bus/internal/hub"
	"github.com/tenaz/tenaz/bus/internal/queue"
)

type (
	// Role is what a client of a hub may do.
	Role = hub.Role
	// AddressError reports a malformed host or address.
	AddressError = hub.AddressError
	// Subscription says which of a hub's events to read.
	Subscription = feed.Subscription
	// Listing is a hub's workers and waiting steps.
	Listing = queue.Listing
)

// The roles in which a client connects to a hub.
const (
	AsRun        = hub.AsRun
	AsWorker     = hub.AsWorker
	AsSubscriber = hub.AsSubscriber
)

// ErrUnreachable means that no hub answered Dial, so trying again may help.
var ErrUnreachable = hub.ErrUnreachable

// Serve starts a hub that lives in dir. It makes the queue at once, so that workers can be listed
// before any run has joined.
func Serve(ctx context.Context, dir, listen string) (*hub.Hub, error) {
	h, err := hub.Start(dir, listen)
	if err != nil {
		return nil, err
	}
	conn, err := h.Connect()
	if err == nil {
		defer conn.Close()
		_, err = queue.NewServer(conn, true).Prepare(ctx)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// PrepareCluster writes to dir the credentials and secrets for a cluster on the hosts.
func PrepareCluster(dir string, hosts []string) error { return hub.PrepareCluster(dir, hosts) }

// Link is a client's connection to a hub or cluster.
type Link struct {
	link *hub.Link
	// server is unset for a subscriber.
	server queue.Server
}

// Dial connects to one of the comma-separated urls.
func Dial(ctx context.Context, urls, credsFile string, role Role) (*Link, error) {
	link, err := hub.Dial(ctx, urls, credsFile, role)
	if err != nil {
		return nil, err
	}
	l := &Link{link: link}
	if role == AsSubscriber {
		return l, nil
	}
	l.server = queue.NewServer(link.Work, role == AsRun)
	if err := l.server.CheckRights(); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close ends the link.
func (l *Link) Close() { l.link.Close() }

// Work runs a worker for the hub's runs. It returns when ctx ends, or when w.Drain has been closed and the
// worker's steps have finished.
func (l *Link) Work(ctx context.Context, w Worker) error { return queue.Work(ctx, l.server, w) }

// List returns the hub's workers, and the steps that wait for one.
func (l *Link) List(ctx context.Context) (Listing, error) { return queue.List(ctx, l.server) }

// Publish sends the hub those of a run's events that the hub lacks. It returns when the channel last has been
// closed and every event is sent, or when ctx ends.
func (l *Link) Publish(ctx context.Context, topic, run string, from feed.Source, last <-chan struct{}) error {
	return feed.Publish(ctx, l.link.Events, topic, run, from, last)
}

// Subscribe reads the hub's events until s.Enough returns true.
func (l *Link) Subscribe(ctx context.Context, s Subscription) error {
	return feed.Subscribe(ctx, l.link.Events, s)
}
