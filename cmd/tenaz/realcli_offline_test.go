//go:build linux

package main

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

// offlineVariable names the test that a process was started to run.
const offlineVariable = "TENAZ_TEST_OFFLINE"

// offline runs body in a copy of this process whose only network is a loopback
// of its own. The code that leads to the call runs in both processes.
func offline(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(offlineVariable) == t.Name() {
		raiseLoopback(t)
		body()
		return
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(self, "-test.v", "-test.run="+only)
	cmd.Env = append(os.Environ(), offlineVariable+"="+t.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr = asUser(0)
	}
	cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		need.Missing(t, "network namespaces ("+err.Error()+")")
	}
	switch err := cmd.Wait(); {
	case err == nil && strings.Contains(out.String(), "--- PASS: "+t.Name()+" "):
		t.Log(out.String())
	case err == nil && strings.Contains(out.String(), "--- SKIP: "+t.Name()+" "):
		t.Skip(out.String())
	default:
		t.Fatalf("%v\n%s", err, out.String())
	}
}

// asUser has a process see this one's user under another id.
func asUser(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getegid(), Size: 1}},
	}
}

// raiseLoopback first makes sure that the namespace is new, with nothing up.
func raiseLoopback(t *testing.T) {
	t.Helper()
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this is no new network namespace", link.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		t.Fatal(err)
	}
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		need.Missing(t, "the right to bring loopback up in a namespace ("+err.Error()+")")
	}
}
