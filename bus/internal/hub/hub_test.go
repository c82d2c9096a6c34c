package hub

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTheHubAndTheClusterGiveTheSameRights(t *testing.T) {
	t.Parallel()
	if string(must(os.ReadFile("../../../deploy/accounts.conf"))) != accountsConfig {
		t.Error("accounts.conf must be a copy of deploy/accounts.conf")
	}
}

func TestLinksOutliveARestartAndAWipe(t *testing.T) {
	t.Parallel()
	h, s := hubSite(t)
	run, worker := s.dial(t, AsRun).Work, s.dial(t, AsWorker).Work
	must(must(jetstream.New(run)).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "TENAZ_PRESENCE"}))
	for _, want := range []error{nil, jetstream.ErrBucketNotFound} {
		h.Close()
		soon(t, "publish with no hub", func(context.Context) error {
			if run.Publish("tenaz.steps.any", nil) == nil {
				return errors.New("it was buffered")
			}
			return nil
		})
		for _, entry := range must(os.ReadDir(s.dir)) {
			if want != nil && filepath.Ext(entry.Name()) != ".creds" {
				must(0, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
			}
		}
		h = must(Start(s.dir, s.urls))
		t.Cleanup(h.Close)
		soon(t, "look for the bucket", func(ctx context.Context) error {
			if _, err := must(jetstream.New(worker)).KeyValue(ctx, "TENAZ_PRESENCE"); !errors.Is(err, want) {
				return fmt.Errorf("got %w, want %w", err, want)
			}
			return run.FlushWithContext(ctx)
		})
	}
	if !h.server.JetStreamConfig().SyncAlways {
		t.Error("the hub does not sync every write")
	}
}

func TestAHubReplacesNoCredentials(t *testing.T) {
	t.Parallel()
	dir, other := t.TempDir(), t.TempDir()
	must(keepSecrets(other))
	must(0, PrepareCluster(dir, []string{"nats1"}))
	for _, name := range []string{"run.creds", "worker.creds", "subscriber.creds", "passwords.conf", "node.key"} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	before := string(must(os.ReadFile(AsRun.CredsFile(dir))))
	must(0, os.Remove(AsWorker.CredsFile(dir)))
	_, err := Start(dir, "127.0.0.1:0")
	wantMention(t, err, "worker.creds is missing", "delete all three")
	must(0, os.Rename(AsWorker.CredsFile(other), AsWorker.CredsFile(dir)))
	_, err = Start(dir, "127.0.0.1:0")
	wantMention(t, err, "another hub's")
	if string(must(os.ReadFile(AsRun.CredsFile(dir)))) != before {
		t.Error("run.creds was replaced")
	}
}

// greet returns a connection to one of our servers, and what it says first.
func greet(t *testing.T, address string) (net.Conn, server.Info) {
	t.Helper()
	conn := must(net.Dial("tcp", strings.TrimPrefix(address, "tls://")))
	t.Cleanup(func() { conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(hubPatience)))
	var info server.Info
	must(0, json.Unmarshal(must(bufio.NewReader(conn).ReadBytes('\n'))[len("INFO "):], &info))
	return conn, info
}

func TestAHubOffLoopbackRequiresTLS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := must(Start(dir, "0.0.0.0:0"))
	defer h.Close()
	port := h.URL()[strings.LastIndex(h.URL(), ":"):]
	if _, info := greet(t, "127.0.0.1"+port); !info.TLSRequired || !info.AuthRequired || !strings.HasPrefix(h.URL(), "tls://") {
		t.Errorf("%s greets with %+v", h.URL(), info)
	}
	site{urls: "127.0.0.1" + port, dir: dir}.dial(t, AsRun)
}

// stockCluster runs deploy/ as three nats-server processes, and also returns
// the addresses of their routes.
func stockCluster(t *testing.T) (site, []string) {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "nats-server")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		t.Fatalf("build nats-server: %v\n%s", err, out)
	}
	for _, name := range []string{"nats.conf", "accounts.conf"} {
		must(0, os.WriteFile(filepath.Join(dir, name), must(os.ReadFile("../../../deploy/"+name)), 0o600))
	}
	free := freeAddresses(6)
	clients, routes := free[:3], free[3:]
	s := site{strings.Join(clients, ","), filepath.Join(dir, "secrets"), 3}
	must(0, PrepareCluster(s.dir, []string{"127.0.0.1"}))
	for i := range clients {
		cmd := exec.CommandContext(t.Context(), program, "--config", "nats.conf", "--log", fmt.Sprint("log", i))
		cmd.Dir, cmd.Env = dir, []string{
			fmt.Sprint("NODE_NAME=nats", i),
			"NODE_STORE=" + filepath.Join(dir, fmt.Sprint("data", i)),
			"NODE_LISTEN=" + clients[i],
			"NODE_ROUTE_LISTEN=" + routes[i],
			`NODE_ROUTES=["nats://` + strings.Join(routes, `", "nats://`) + `"]`,
		}
		cmd.Stderr = t.Output()
		must(0, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	for i := range clients {
		soon(t, "elect a leader", func(context.Context) error {
			if log, _ := os.ReadFile(filepath.Join(dir, fmt.Sprint("log", i))); !strings.Contains(string(log), "metadata leader") {
				return errors.New(string(log))
			}
			return nil
		})
	}
	return s, routes
}

func TestTheStockCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	t.Parallel()
	s, routes := stockCluster(t)
	testRights(t, s)
	t.Run("refusals", func(t *testing.T) { testRefusals(t, s) })
	t.Run("clients need TLS", func(t *testing.T) {
		if _, info := greet(t, strings.Split(s.urls, ",")[0]); !info.TLSRequired {
			t.Errorf("a node greets with %+v", info)
		}
	})
	t.Run("routes need a certificate", func(t *testing.T) {
		config := trusting(must(readCredentials(AsRun.CredsFile(s.dir), AsRun)).authority)
		conn := must(tls.Dial("tcp", routes[0], config))
		defer conn.Close()
		_, err := conn.Read(make([]byte, 1))
		wantMention(t, err, "certificate required")
	})
	t.Run("every write is synced", func(t *testing.T) {
		mustSync := "\n  sync_interval: always\n"
		if !strings.Contains(string(must(os.ReadFile("../../../deploy/nats.conf"))), mustSync) {
			t.Errorf("nats.conf lacks %q", mustSync)
		}
	})
}
