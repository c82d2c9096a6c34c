//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

var nodeNames = []string{"nats1", "nats2", "nats3"}

// startNodes has three stock servers be the hub, and returns them by address.
func (d *drill) startNodes() map[string]*process {
	var places []clusterNode
	for _, name := range nodeNames {
		h := d.net.host(name)
		places = append(places, clusterNode{listen: h.address + ":4222", route: h.address + ":6222", prefix: h.machine})
	}
	c, nodes := d.startCluster(places...), map[string]*process{}
	for i, place := range places {
		nodes[place.listen] = c.servers[i]
	}
	d.url, d.creds = c.urls, c.creds
	return nodes
}

func TestFaultsOnACluster(t *testing.T) {
	t.Parallel()
	tests := drills(impatient, func(d *drill) {
		nodes := d.startNodes()
		// This makes the queue, which takes all three nodes.
		d.spawn(d.on("run").command(d.project, append([]string{"tenaz", "workers"}, d.as("run")...)...)).exits(0)
		d.killNode(nodes, func(string, *process) bool { return true })
	}, lostWorkers, runFaults)
	tests["the worker's node is killed"] = theWorkersNodeIsKilled
	tests["the node that leads the steps is killed"] = func(t *testing.T) { aLeaderIsKilled(t, "STEPS") }
	tests["the node that leads the presence is killed"] = func(t *testing.T) { aLeaderIsKilled(t, "PRESENCE") }
	tests["the worker of Compose joins"] = theWorkerOfComposeDoesATask
	together(t, tests)
}

func newClusterDrill(t *testing.T) (d *drill, nodes map[string]*process) {
	need.Program(t, "ss")
	d = newDrill(t, impatient, func(d *drill) { nodes = d.startNodes() })
	return d, nodes
}

func (d *drill) killNode(nodes map[string]*process, chosen func(address string, node *process) bool) {
	d.tb.Helper()
	for address, node := range nodes {
		if chosen(address, node) {
			node.kill()
			return
		}
	}
	d.tb.Fatal("no node is the one to kill")
}

func theWorkersNodeIsKilled(t *testing.T) {
	d, nodes := newClusterDrill(t)
	connection, err := d.on(d.first.worker).command(d.project, "ss", "--tcp", "--numeric", "state", "established").Output()
	if err != nil {
		t.Fatal(err)
	}
	d.killNode(nodes, func(address string, _ *process) bool { return strings.Contains(string(connection), address) })
	d.first.release()
	d.endsUndisturbed()
}

func aLeaderIsKilled(t *testing.T, stream string) {
	leads := regexp.MustCompile(`new stream leader for '.*` + stream + `'`)
	d, nodes := newClusterDrill(t)
	d.killNode(nodes, func(_ string, node *process) bool { return leads.MatchString(node.output()) })
	d.first.release()
	d.endsUndisturbed()
}

// theWorkerOfComposeDoesATask runs the file's own command and environment. Only
// the addresses and the secret's path, which Docker would provide, are replaced.
func theWorkerOfComposeDoesATask(t *testing.T) {
	var compose struct {
		Services struct {
			Worker struct {
				Command     []string
				Environment map[string]string
			}
		}
	}
	file, err := os.ReadFile("../../docker-compose.yml")
	if err == nil {
		err = yaml.Unmarshal(file, &compose)
	}
	if err != nil {
		t.Fatal(err)
	}
	d := &drill{}
	d.fleet, d.net = apart(forWorkers(t, taskText("a", "[file-exists: task-a]"), "", "", sign))
	d.startNodes()
	provided := []string{"/run/secrets", d.creds}
	for _, name := range nodeNames {
		provided = append(provided, name, d.net.host(name).address)
	}

	words := []string{"tenaz"}
	for _, word := range compose.Services.Worker.Command {
		words = append(words, os.Expand(word, func(variable string) string {
			_, byDefault, _ := strings.Cut(variable, ":-")
			return byDefault
		}))
	}
	cmd := d.on("compose").command(d.project, words...)
	cmd.Dir = filepath.Join(d.outside, "home")
	cmd.Env = append(slices.Clone(cmd.Env), "WORKER=compose")
	for name, value := range compose.Services.Worker.Environment {
		cmd.Env = append(cmd.Env, name+"="+strings.NewReplacer(provided...).Replace(value))
	}
	worker := d.launch("the worker", cmd)
	worker.await("ready as")
	d.run().exits(0)
	d.wantDoneBy("task-a", "compose")
	worker.signal(syscall.SIGTERM)
	worker.exits(0)
}
