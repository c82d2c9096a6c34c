package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/bus"
)

// clusterNode says where one server of a cluster runs.
type clusterNode struct {
	// listen and route are host:port, for clients and for the other nodes.
	listen, route string
	// prefix comes before the server's command, as in `ip netns exec NAME`.
	prefix []string
}

// cluster is stock NATS servers that run the config in deploy/.
type cluster struct {
	// urls is the value for --bus, and creds the folder of the .creds files.
	urls, creds string
	servers     []*process
}

// stockServer is built once, beside the stand-in for tenaz, which is removed at the end.
var stockServer = sync.OnceValues(func() (string, error) {
	tenaz, _ := exec.LookPath("tenaz")
	program := filepath.Join(filepath.Dir(tenaz), "nats-server")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build nats-server: %w\n%s", err, out)
	}
	return program, nil
})

// startCluster returns once every node knows the cluster's leader.
func (p *project) startCluster(nodes ...clusterNode) cluster {
	p.tb.Helper()
	dir := p.tb.TempDir()
	program, err := stockServer()
	if err != nil {
		p.tb.Fatal(err)
	}
	if out, err := exec.Command("cp", "../../deploy/nats.conf", "../../deploy/accounts.conf", dir).CombinedOutput(); err != nil {
		p.tb.Fatalf("copy the config: %v\n%s", err, out)
	}
	var hosts, urls, routes []string
	for _, node := range nodes {
		host, _, _ := net.SplitHostPort(node.route)
		hosts, urls, routes = append(hosts, host), append(urls, "tls://"+node.listen), append(routes, `"nats://`+node.route+`"`)
	}
	c := cluster{urls: strings.Join(urls, ","), creds: filepath.Join(dir, "secrets")}
	p.tenaz(0, "serve", "--dir", c.creds, "--cluster", strings.Join(hosts, ","))
	for i, node := range nodes {
		words := slices.Concat(node.prefix, []string{program, "--config", "nats.conf"})
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, slices.Concat(p.env, []string{
			fmt.Sprint("NODE_NAME=nats", i+1),
			fmt.Sprint("NODE_STORE=data", i+1),
			"NODE_LISTEN=" + node.listen,
			"NODE_ROUTE_LISTEN=" + node.route,
			"NODE_ROUTES=[" + strings.Join(routes, ", ") + "]",
		})
		c.servers = append(c.servers, p.spawn(cmd))
	}
	for _, server := range c.servers {
		server.await("Server is ready")
		server.await("metadata leader")
	}
	return c
}

// loopbackNodes places three nodes on ports that were free a moment ago.
func loopbackNodes(tb testing.TB) []clusterNode {
	tb.Helper()
	var free []string
	for range 6 {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			tb.Fatal(err)
		}
		defer l.Close()
		free = append(free, l.Addr().String())
	}
	return []clusterNode{{listen: free[0], route: free[1]}, {listen: free[2], route: free[3]}, {listen: free[4], route: free[5]}}
}

var servingAt = regexp.MustCompile(`serving at (\S+)`)

// serve starts `tenaz serve` on a free port of loopback, and returns its URL.
func (p *project) serve(flags ...string) (*process, string) {
	p.tb.Helper()
	hub := p.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	hub.await("run.creds")
	return hub, servingAt.FindStringSubmatch(hub.output())[1]
}

func mustAdmitEveryRole(t *testing.T, urls, creds string) {
	t.Helper()
	for _, role := range []bus.Role{bus.AsRun, bus.AsWorker, bus.AsSubscriber} {
		link, err := bus.Dial(t.Context(), urls, role.CredsFile(creds), role)
		if err != nil {
			t.Fatal(err)
		}
		link.Close()
	}
}

func TestServeKeepsItsCredentialsAndStopsCleanly(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	dir := filepath.Join(p.outside, "home/.local/state/tenaz/hub")
	hub, url := p.serve()
	mustContain(t, hub.output(), "tenaz worker --bus "+url+" --creds "+dir+"/worker.creds")
	mustAdmitEveryRole(t, url, dir)
	mustContain(t, p.tenaz(3, "serve", "--listen", "127.0.0.1:0"), "another hub is using "+dir)
	mustContain(t, p.tenaz(3, "serve", "--dir", "../other", "--listen", url), "address already in use", "--listen")
	mustContain(t, p.tenaz(2, "serve", "--dir", "../other", "--listen", "4222"), "HOST:PORT")
	mustContain(t, p.tenaz(2, "serve", "--dir", "../other", "--cluster", "a:6222,b,c"), "without a port")
	p.sh("mkdir ../copy && cp '" + dir + "'/*.creds ../copy")
	hub.signal(syscall.SIGTERM)
	hub.exits(0)

	hub, url = p.serve()
	mustAdmitEveryRole(t, url, filepath.Join(p.outside, "copy"))
	hub.signal(syscall.SIGINT)
	hub.exits(0)
	if _, err := bus.Dial(t.Context(), url, bus.AsRun.CredsFile(dir), bus.AsRun); !errors.Is(err, bus.ErrUnreachable) {
		t.Errorf("a stopped hub gave %v", err)
	}
}

func TestTheClusterComesUpFromOneCommandsSecrets(t *testing.T) {
	t.Parallel()
	c := newProject(t, "").startCluster(loopbackNodes(t)...)
	for url := range strings.SplitSeq(c.urls, ",") {
		mustAdmitEveryRole(t, url, c.creds)
	}
	t.Run("compose", func(t *testing.T) { testComposeFile(t, c) })
	c.servers[0].kill()
	mustAdmitEveryRole(t, c.urls, c.creds)
}

type composeService struct {
	Command     []string
	Environment map[string]string
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Secrets []struct{ Source string }
	Volumes []struct{ Source string }
}

func (s composeService) environ() (env []string) {
	for name, value := range s.Environment {
		env = append(env, name+"="+value)
	}
	return env
}

// testComposeFile holds each service's command and environment to what works
// outside a container.
func testComposeFile(t *testing.T, c cluster) {
	p := newProject(t, "")
	// In a copy, so that no secret of a developer's own cluster is read.
	if out, err := exec.Command("cp", "../../docker-compose.yml", p.root).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	config := p.command(need.Program(t, "docker-compose"), "config", "--format", "json")
	config.Stderr = t.Output()
	out, err := config.Output()
	var file struct{ Services map[string]composeService }
	if err := errors.Join(err, json.Unmarshal(out, &file)); err != nil {
		t.Fatal(err)
	}
	running, worker := c.servers[0].cmd, file.Services["worker"]
	for _, name := range []string{"nats1", "nats2", "nats3"} {
		node := file.Services[name]
		if len(node.Command) == 0 || !slices.Equal(node.Command[1:], running.Args[1:]) || node.Environment["NODE_NAME"] != name ||
			len(node.Ports) != 1 || node.Ports[0].HostIP != "127.0.0.1" {
			t.Fatalf("%s is %+v", name, node)
		}
		mustContain(t, node.Environment["NODE_ROUTES"], name+":6222")
		mustContain(t, worker.Environment["TENAZ_BUS"], name+":4222")
		check := exec.Command(running.Path, append(node.Command[1:], "-t")...)
		check.Dir, check.Env = running.Dir, node.environ()
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
	if len(worker.Ports)+len(worker.Volumes) != 0 || len(worker.Secrets) != 1 || worker.Environment["TENAZ_CREDS"] != "/run/secrets/"+worker.Secrets[0].Source {
		t.Errorf("a worker must get its own credentials and share nothing, but is %+v", worker)
	}
}
