package hub

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// ErrUnreachable means that no hub answered Dial, so trying again may help. Dial's other errors are permanent.
var ErrUnreachable = errors.New("no hub answers")

// AddressError reports a malformed host or address.
type AddressError struct{ error }

const (
	defaultPort = "4222"
	// runEventsUser is the NATS user that a run publishes its events as.
	runEventsUser = "run-events"
	// runInbox is the prefix of a run's reply subjects, which workers have no permission to read.
	runInbox = "_RUN"
	// linkPing is the ping interval. A connection counts as dead after two unanswered pings.
	linkPing    = 2 * time.Second
	linkTimeout = 2 * time.Second
	linkRetry   = 250 * time.Millisecond
)

var hostForm = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// Link is a client's connection to a hub or cluster. It reconnects for ever,
// and while it is disconnected a publish fails rather than waits.
type Link struct {
	// Work carries steps and is nil for a subscriber. Events carries the event feed and is nil for a worker.
	Work, Events *nats.Conn
}

// Dial connects to one of the comma-separated urls. It always uses TLS, and
// sends the password only to a server that the credentials' authority vouches for.
func Dial(ctx context.Context, urls, credsFile string, role Role) (*Link, error) {
	addresses, err := parseAddresses(urls)
	if err != nil {
		return nil, err
	}
	creds, err := readCredentials(credsFile, role)
	if err != nil {
		return nil, err
	}
	var refusal, silence error
	for _, address := range addresses {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l, err := dialOne(address, addresses, creds)
		if err == nil {
			return l, nil
		}
		refusal, silence = cmp.Or(refusal, explainRefusal(err, address, credsFile, role)), err
	}
	if refusal != nil {
		return nil, refusal
	}
	return nil, fmt.Errorf("%w at %s (%w); check the address, and that `tenaz serve` or the cluster is running", ErrUnreachable, strings.Join(addresses, ", "), silence)
}

// Close ends the link.
func (l *Link) Close() {
	l.Work.Close() // closing a nil connection does nothing
	l.Events.Close()
}

// Replicas returns how many copies a stream on the connection's server should have.
func Replicas(conn *nats.Conn) int {
	if conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

func dialOne(address string, all []string, creds credentials) (*Link, error) {
	var l Link
	var err error
	switch creds.role {
	case AsRun:
		if l.Work, err = connectAs(string(AsRun), address, all, creds); err == nil {
			l.Events, err = connectAs(runEventsUser, address, all, creds)
		}
	case AsWorker:
		l.Work, err = connectAs(string(AsWorker), address, all, creds)
	case AsSubscriber:
		l.Events, err = connectAs(string(AsSubscriber), address, all, creds)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return &l, nil
}

// connectAs connects to address, and only then adds all the addresses for reconnecting. Given several at once,
// the client reports only the last one's failure, which could hide that another refused the credentials.
func connectAs(user, address string, all []string, creds credentials) (*nats.Conn, error) {
	options := []nats.Option{
		nats.Name("tenaz " + user),
		nats.UserInfo(user, creds.password),
		nats.Secure(trusting(creds.authority)),
		nats.Timeout(linkTimeout),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(linkRetry),
		nats.ReconnectJitter(linkRetry/5, linkRetry/5),
		nats.ReconnectBufSize(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.IgnoreDiscoveredServers(),
		nats.PingInterval(linkPing),
		nats.MaxPingsOutstanding(2),
		// A blocked write holds up the pings too.
		nats.FlusherTimeout(3 * linkPing),
		// The default handler prints to standard error.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	if creds.role == AsRun {
		options = append(options, nats.CustomInboxPrefix(runInbox))
	}
	conn, err := nats.Connect("tls://"+address, options...)
	if err != nil {
		return nil, err
	}
	urls := make([]string, len(all))
	for i, other := range all {
		urls[i] = "tls://" + other
	}
	if err := conn.SetServerPool(urls); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// explainRefusal turns a permanent connection error into advice for the user. It returns nil for any other
// error.
func explainRefusal(err error, address, credsFile string, role Role) error {
	cure := fmt.Sprintf("check the address, and use that hub's current %s", role.CredsFile(""))
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not from the hub that made %s (%w); %s", address, credsFile, bad.Err, cure)
	}
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("the hub at %s refused the credentials in %s; %s", address, credsFile, cure)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the server at %s offers no TLS, so the credentials were not sent; start it with `tenaz serve`, or with the config in deploy/", address)
	case errors.Is(err, nats.ErrNoInfoReceived):
		return fmt.Errorf("what listens at %s is no hub; check the address and its port", address)
	}
	return nil
}

func parseAddresses(urls string) ([]string, error) {
	var addresses []string
	for url := range strings.SplitSeq(urls, ",") {
		if strings.Contains(url, "@") {
			return nil, AddressError{errors.New("a hub's address takes no user or password; give them with --creds FILE")}
		}
		host, port, ok := splitAddress(url)
		if !ok || host == "" || port == 0 {
			return nil, AddressError{fmt.Errorf("%q is no hub's address; write HOST:PORT, nats://HOST:PORT or tls://HOST:PORT, with commas between several", url)}
		}
		addresses = append(addresses, net.JoinHostPort(host, strconv.Itoa(port)))
	}
	return addresses, nil
}

// splitAddress parses an address that has a host, a port or both, with or without a scheme.
func splitAddress(url string) (host string, port int, ok bool) {
	address := strings.TrimSuffix(strings.TrimSpace(url), "/")
	address = strings.TrimPrefix(strings.TrimPrefix(address, "nats://"), "tls://")
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		host, digits = strings.Trim(address, "[]"), defaultPort
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	return host, int(n), err == nil && address != "" && (host == "" || isHost(host))
}

// isHost reports whether s is an IP address or a host name. Bare digits are rejected as a mistyped port.
func isHost(s string) bool {
	return net.ParseIP(s) != nil || hostForm.MatchString(s) && strings.Trim(s, "0123456789") != ""
}
