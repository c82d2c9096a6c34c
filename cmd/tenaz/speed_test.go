package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These are the whole-process figures of docs/performance.md.

// useBuilt has projects use the real program, which starts faster than this test binary.
func useBuilt(b *testing.B) {
	dir := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func seconds(do func()) float64 {
	syscall.Sync() // so that no sync that is timed pays for the set-up
	began := time.Now()
	do()
	return time.Since(began).Seconds()
}

func numberedTasks(n int, hint string) string {
	var prd strings.Builder
	for i := range n {
		prd.WriteString(taskText(fmt.Sprint(i), strings.ReplaceAll(hint, "ID", fmt.Sprint("task-", i))))
	}
	return prd.String()
}

// shellLoop is the least that one could do by hand and still lose nothing.
const shellLoop = `export GIT_INDEX_FILE=$PWD/.git/loop
snapshot() { git -c core.fsync=loose-object,index add -A && git -c core.fsync=loose-object,index write-tree; }
for i in $(seq 0 19); do
	snapshot
	echo prompt | TENAZ_TASK=task-$i sh ../agent.sh
	snapshot
	test -f task-$i
done`

func BenchmarkSpeedTwentyTasks(b *testing.B) {
	useBuilt(b)
	files := "-- prd.md --\n" + numberedTasks(20, "[file-exists: ID]") + "-- ../agent.sh --\necho $TENAZ_TASK >$TENAZ_TASK\n"
	var ours, loop float64
	for b.Loop() {
		p, q := newProject(b, files), newProject(b, files)
		ours += seconds(func() { p.tenaz(0, "run", "prd.md") })
		loop += seconds(func() { q.sh(shellLoop) })
	}
	b.ReportMetric(ours/float64(b.N), "s/run")
	b.ReportMetric(ours/loop, "x-shell-loop")
}

func BenchmarkSpeedTenThousandTasks(b *testing.B) {
	useBuilt(b)
	var few, many, resumed, peak float64
	for b.Loop() {
		files := func(n int) string {
			return "-- done.txt --\ndone\n-- prd.md --\n" + numberedTasks(n, "[grep: done in done.txt]")
		}
		p, q := newProject(b, files(1000)), newProject(b, files(10000))
		few += seconds(func() { p.tenaz(0, "run", "prd.md") })
		var run *process
		many += seconds(func() { run = q.start("run", "prd.md"); run.exits(0) })
		resumed += seconds(func() { q.tenaz(0, "run", "prd.md") })
		megabytes := float64(run.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
		if runtime.GOOS != "darwin" { // which alone counts bytes
			megabytes *= 1024
		}
		peak = max(peak, megabytes)
	}
	b.ReportMetric(many/float64(b.N), "s/run")
	b.ReportMetric(many/10/few, "x-per-task-at-1000")
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(resumed/many, "resume/run")
}

const twoSeconds = "sleep 2; echo done >$TENAZ_TASK"

// BenchmarkSpeedJobs has 16 tasks of 2 s on 8 jobs.
func BenchmarkSpeedJobs(b *testing.B) {
	useBuilt(b)
	var took float64
	for b.Loop() {
		p := inWorkspaces(b, numberedTasks(16, "[grep: done in ID]"), "", "", twoSeconds)
		took += seconds(func() { p.tenaz(0, "run", "prd.md", "--jobs", "8") })
	}
	b.ReportMetric(took/float64(b.N)/4, "x-ideal")
}

// BenchmarkSpeedWorkers has 64 tasks of 2 s on 8 worker processes.
func BenchmarkSpeedWorkers(b *testing.B) {
	useBuilt(b)
	var took float64
	for b.Loop() {
		f := onLoopback(forWorkers(b, numberedTasks(64, "[grep: done in ID]"), "", "", twoSeconds))
		for i := range 8 {
			f.worker(fmt.Sprint("w", i))
		}
		took += seconds(func() { f.run("--jobs", "8").exits(0) })
		for _, w := range f.workers {
			w.kill()
		}
		f.hub.kill()
	}
	b.ReportMetric(took/float64(b.N)/16, "x-ideal")
}

// BenchmarkSpeedManyWorkers compares the run's own CPU time for each step with 64 workers and with 8.
func BenchmarkSpeedManyWorkers(b *testing.B) {
	useBuilt(b)
	perStep := func(workers int) float64 {
		f := onLoopback(forWorkers(b, numberedTasks(128, "[grep: done in ID]"), "", "", twoSeconds))
		for i := range workers {
			f.worker(fmt.Sprint("w", i))
		}
		run := f.run("--jobs", fmt.Sprint(workers), "-v")
		steps := strings.Count(run.exits(0), "step started")
		for _, w := range f.workers {
			w.kill()
			steps += strings.Count(w.output(), "(step ")
		}
		f.hub.kill()
		return (run.cmd.ProcessState.UserTime() + run.cmd.ProcessState.SystemTime()).Seconds() / float64(steps)
	}
	var few, many float64
	for b.Loop() {
		few, many = few+perStep(8), many+perStep(64)
	}
	b.ReportMetric(many/float64(b.N)*1000, "cpu-ms/step")
	b.ReportMetric(many/few, "x-8-workers")
}
