package proc

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names the running image even after its file has been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of any descendant whose own parent dies, so that a process
// cannot escape by setsid or a double fork.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// leaderAttributes gives the command a process group of its own, and has the kernel
// kill it if the supervisor dies.
func leaderAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// supervisedPIDs lists the processes that the supervisor has to end: its children.
// Every other descendant becomes a child as its ancestors die.
func supervisedPIDs() []int {
	// Asking the kernel whether there is any child is much faster than listing them.
	var child unix.Siginfo
	if errors.Is(unix.Waitid(unix.P_ALL, 0, &child, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil), unix.ECHILD) {
		return nil
	}
	var pids []int
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	if len(lists) == 0 { // not every kernel is built with that file
		for _, p := range processes() {
			if p.parent == os.Getpid() {
				pids = append(pids, p.pid)
			}
		}
	}
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for word := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The state and the parent follow the name, which is in brackets and may itself contain any character.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 2 {
			continue
		}
		parent, _ := strconv.Atoi(fields[1])
		table = append(table, process{pid: pid, parent: parent, dead: fields[0] == "Z" || fields[0] == "X"})
	}
	return table
}

func isSupervisor(pid int) bool {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return string(line) == supervisorName+"\x00"
}
