//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

// network is a bridge in a namespace of its own, with machines plugged in.
// Each namespace has no name and lasts as long as a process that reads a pipe
// from the test, so not even a killed test leaves one behind.
type network struct {
	p      *project
	bridge machine
	ports  map[string]*port
}

// port is a machine and its place on the network.
type port struct {
	machine
	pid     int
	address string
}

func newNetwork(p *project) *network {
	p.tb.Helper()
	for _, program := range []string{"ip", "nsenter", "unshare"} {
		need.Program(p.tb, program)
	}
	unshare := []string{"unshare", "--net"}
	if os.Geteuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	probe := machine(unshare).command(p, "ip", "link", "add", "probe", "type", "bridge")
	if out, err := probe.CombinedOutput(); err != nil {
		need.Missing(p.tb, fmt.Sprintf("the right to make network namespaces (%v: %s)", err, out))
	}
	n := &network{p: p, ports: map[string]*port{}}
	n.bridge, _ = n.namespace(unshare)
	n.ip(n.bridge, "link add lan type bridge", "link set lan up")
	return n
}

func (n *network) namespace(unshare machine) (machine, int) {
	n.p.tb.Helper()
	cmd := unshare.command(n.p, "sh", "-c", "echo made; exec cat")
	if _, err := cmd.StdinPipe(); err != nil {
		n.p.tb.Fatal(err)
	}
	n.p.spawn(cmd).await("made")
	enter := machine{"nsenter", "--target", strconv.Itoa(cmd.Process.Pid), "--net"}
	if os.Geteuid() != 0 {
		enter = append(enter, "--user", "--preserve-credentials")
	}
	return enter, cmd.Process.Pid
}

func (n *network) ip(on machine, commands ...string) {
	n.p.tb.Helper()
	cmd := on.command(n.p, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		n.p.tb.Fatalf("ip %q: %v\n%s", commands, err, out)
	}
}

// host returns the named machine, which it plugs in at the first mention.
func (n *network) host(name string) *port {
	n.p.tb.Helper()
	if n.ports[name] == nil {
		h := &port{address: fmt.Sprint("192.0.2.", len(n.ports)+1)}
		h.machine, h.pid = n.namespace(n.bridge.line("unshare", "--net"))
		n.ip(n.bridge, fmt.Sprintf("link add to-%s type veth peer name eth0 netns %d", name, h.pid), "link set to-"+name+" master lan up")
		n.ip(h.machine, "address add "+h.address+"/24 dev eth0", "link set eth0 up", "link set lo up")
		n.ports[name] = h
	}
	return n.ports[name]
}

// cut drops a machine's packets without a word to either side.
func (n *network) cut(name string) { n.ip(n.bridge, "link set to-"+name+" nomaster") }

func (n *network) mend(name string) { n.ip(n.bridge, "link set to-"+name+" master lan") }

// traffic returns the bytes that a machine has received and sent, headers and all.
func (n *network) traffic(name string) int {
	n.p.tb.Helper()
	table, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/dev", n.host(name).pid))
	_, row, found := strings.Cut(string(table), "eth0:")
	if !found {
		n.p.tb.Fatalf("no counters: %v\n%s", err, table)
	}
	columns := strings.Fields(row)
	received, _ := strconv.Atoi(columns[0])
	sent, _ := strconv.Atoi(columns[8])
	return received + sent
}

// apart is a fleet whose hub, run and workers each have a machine to themselves.
func apart(p *project) (*fleet, *network) {
	p.tb.Helper()
	n := newNetwork(p)
	f := newFleet(p)
	f.on = func(name string) machine { return n.host(name).machine }
	return f, n
}
