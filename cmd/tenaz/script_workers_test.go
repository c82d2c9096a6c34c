package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// workerDirVariable makes `tenaz run` leave its tasks to a worker process that lives in that folder.
const workerDirVariable = "TENAZ_TEST_WORKER_DIR"

// notOnWorkers are the stories that cannot be told with a worker, and why.
var notOnWorkers = map[string]string{
	"init":              "its run has no agent, and with --remote would wait for a worker that has one",
	"standing_verdicts": "a worker reuses no verdict from one step to the next",
}

// TestScriptsOnWorkers runs the same stories as TestScripts, with a worker in another process doing
// every step that it can.
func TestScriptsOnWorkers(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	needSandbox(t) // which shows a worker's workspace at the checkout's path, beside the story's agent
	runScripts(t, func(story string, env *testscript.Env) {
		script, _ := os.ReadFile("testdata/script/" + story + ".txtar")
		if why := notOnWorkers[story]; why != "" {
			env.T().Skip(why)
		} else if strings.Contains(string(script), "repo -in-place") {
			env.T().Skip("it is about work in the checkout")
		}
		env.Setenv(workerDirVariable, filepath.Join(env.WorkDir, ".scratch", "worker"))
	})
}

// mainWithWorker is main, unless the variable is set and the command is a run in workspaces.
func mainWithWorker() {
	dir, args := os.Getenv(workerDirVariable), os.Args[1:]
	prd := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, ".md") })
	if dir == "" || prd < 0 || args[0] != "run" || slices.Contains(args, "--in-place") || slices.Contains(args, "--dry-run") {
		main()
		return
	}
	_ = os.Unsetenv(workerDirVariable)
	worker := exec.Command("tenaz", "worker", args[prd], "--dir", dir, "--jobs", "8")
	run := exec.Command("tenaz", append(args, "--remote")...)
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if err := errors.Join(worker.Start(), run.Start()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	go func() {
		for s := range signals {
			_ = run.Process.Signal(s)
		}
	}()
	_ = run.Wait()
	_ = worker.Process.Signal(syscall.SIGTERM)
	_ = worker.Wait()
	os.Exit(run.ProcessState.ExitCode())
}
