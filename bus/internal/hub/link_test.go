package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func wantMention(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want a mention of %q", err, part)
		}
	}
}

func scratchFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// freeAddresses returns ports of loopback that were free a moment ago.
func freeAddresses(n int) (addresses []string) {
	for range n {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses
}

// pretend handles each connection to the address that it returns.
func pretend(t *testing.T, handle func(net.Conn)) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return l.Addr().String()
}

// hangUp is an address at which nothing answers, and which no other test can take.
func hangUp(t *testing.T) string { return pretend(t, func(net.Conn) {}) }

func TestAHubRefusesBadCredentials(t *testing.T) {
	t.Parallel()
	_, s := hubSite(t)
	testRefusals(t, s)
}

func testRefusals(t *testing.T, s site) {
	other := t.TempDir()
	must(keepSecrets(other))
	good := must(readCredentials(AsWorker.CredsFile(s.dir), AsWorker))
	wrong, promoted := good, must(readCredentials(AsSubscriber.CredsFile(s.dir), AsSubscriber))
	wrong.password, promoted.role = strings.Repeat("x", 26), AsWorker
	for name, c := range map[string]struct{ file, want string }{
		"none":           {"", "--creds FILE"},
		"missing":        {filepath.Join(other, "absent"), "no such file"},
		"a folder":       {other, "cannot read"},
		"empty":          {scratchFile(t, nil), "damaged"},
		"cut short":      {scratchFile(t, good.text()[:200]), "damaged"},
		"wrong password": {scratchFile(t, wrong.text()), "refused the credentials"},
		"another hub's":  {AsWorker.CredsFile(other), "is not from the hub that made"},
		"another role's": {AsSubscriber.CredsFile(s.dir), "a subscriber's credentials, not a worker's"},
		"role rewritten": {scratchFile(t, promoted.text()), "refused the credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			// A node that is down must not hide the refusal.
			_, err := Dial(t.Context(), s.urls+","+hangUp(t), c.file, AsWorker)
			wantMention(t, err, c.want, "worker.creds")
			if errors.Is(err, ErrUnreachable) || strings.Contains(fmt.Sprint(err), good.password) {
				t.Errorf("%v must be final, and hold no secret", err)
			}
		})
	}
	t.Run("stock client", func(t *testing.T) {
		trust := nats.RootCAs(filepath.Join(s.dir, authorityName))
		if _, err := nats.Connect(s.urls, trust); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("with no credentials: %v", err)
		}
		must(nats.Connect(s.urls, trust, nats.UserInfo("subscriber", promoted.password))).Close()
	})
}

func TestDialSendsNothingToAServerWithoutTLS(t *testing.T) {
	t.Parallel()
	dir, heard := t.TempDir(), make(chan []byte, 1)
	must(keepSecrets(dir))
	address := pretend(t, func(conn net.Conn) {
		fmt.Fprint(conn, "INFO {\"auth_required\":true}\r\n")
		all, _ := io.ReadAll(conn)
		heard <- all
	})
	_, err := Dial(t.Context(), "nats://"+address, AsRun.CredsFile(dir), AsRun)
	wantMention(t, err, "offers no TLS")
	if all := <-heard; len(all) > 0 {
		t.Errorf("the server heard %q", all)
	}
}

func TestSilenceIsNoRefusal(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a timeout")
	}
	t.Parallel()
	_, s := hubSite(t)
	mute := pretend(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	if _, err := Dial(t.Context(), hangUp(t)+","+mute, AsRun.CredsFile(s.dir), AsRun); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	s.urls = hangUp(t) + "," + s.urls
	s.dial(t, AsRun)
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	got := must(parseAddresses("nats://a:1, tls://b.example/,10.0.0.1:3,[::1]:4,[::1]"))
	if want := []string{"a:1", "b.example:4222", "10.0.0.1:3", "[::1]:4", "[::1]:4222"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, bad := range []string{"", "a,", "4222", ":4222", "a:0", "a:70000", "a:b", "http://a:1", "a b", "nats://run:secret@a"} {
		_, err := parseAddresses(bad)
		if _, ok := errors.AsType[AddressError](err); !ok || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", bad, err)
		}
	}
}

func TestALinkLeavesAConnectionThatHasGoneSilent(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a timeout")
	}
	t.Parallel()
	h, s := hubSite(t)
	silenced, cut := context.WithCancel(t.Context())
	defer cut()
	address := strings.TrimPrefix(h.URL(), "nats://")
	relay := pretend(t, func(near net.Conn) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		context.AfterFunc(silenced, func() { far.Close() })
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_, _ = io.Copy(io.Discard, near)
	})
	s.urls = relay + "," + address
	conn := s.dial(t, AsWorker).Work
	moved := make(chan string, 1)
	conn.SetReconnectHandler(func(c *nats.Conn) { moved <- c.ConnectedAddr() })
	cut()
	select {
	case to := <-moved:
		if to != address {
			t.Errorf("moved to %s, want %s", to, address)
		}
	case <-time.After(hubPatience):
		t.Fatal("the link never noticed")
	}
}
