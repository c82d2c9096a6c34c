package proc

import (
	"bytes"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans does nothing, because macOS has no such feature. A descendant that
// calls setsid there cannot be found or ended.
func adoptOrphans() error { return nil }

func leaderAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// supervisedPIDs lists the processes that the supervisor has to end: its session.
func supervisedPIDs() []int { return session(os.Getpid()) }

func processes() []process {
	const zombie = 5 // SZOMB in sys/proc.h
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]process, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		if row.Proc.P_pid > 0 { // skip the kernel: getsid takes 0 to mean the calling process
			table = append(table, process{pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), dead: row.Proc.P_stat == zombie})
		}
	}
	return table
}

// isSupervisor searches kern.procargs2, in which NULs separate the executable's path and its arguments.
func isSupervisor(pid int) bool {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(raw, []byte("\x00"+supervisorName+"\x00"))
}
