package main

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on PATH as tenaz, so that tests drive the real
// entry point in a process of its own.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "tenaz" && signal.Ignored(syscall.SIGHUP) {
		// Under nohup, children would inherit the deafness and miss the tests' hang-ups.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// Many of these tests mostly wait, so run more of them than there are cores. -parallel overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+3))
	testscript.Main(m, map[string]func(){"tenaz": mainWithWorker})
}

// skipIfShort leaves a test that runs tenaz out of `go test -short`.
func skipIfShort(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("runs tenaz in a process of its own")
	}
}

// fewerCollections saves a tenth of the CPU time of the tests that start many short-lived Go programs. It
// does not suit a test or benchmark that measures time or memory.
const fewerCollections = "GOGC=400"

var agentCLIs = []string{"claude", "codex", "copilot", "gemini"}

// environ is all that a process under test inherits: a fresh home, the
// toolchains' caches, and a PATH without any agent's CLI.
func environ(tb testing.TB, scratch string) []string {
	tb.Helper()
	home, tmp := filepath.Join(scratch, "home"), filepath.Join(scratch, "tmp")
	for _, dir := range []string{home, tmp} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			tb.Fatal(err)
		}
	}
	identity := "[user]\nname = Tenaz tests\nemail = tests@tenaz.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(identity), 0o644); err != nil {
		tb.Fatal(err)
	}
	// Go's telemetry starts a process that outlives the command and writes to home.
	for _, config := range []string{".config", "Library/Application Support"} {
		dir := filepath.Join(home, config, "go", "telemetry")
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "mode"), []byte("off"), 0o644)); err != nil {
			tb.Fatal(err)
		}
	}
	return append([]string{
		"HOME=" + home, "TMPDIR=" + tmp, "PATH=" + pathWithoutAgents(tb, scratch), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}, toolchains()...)
}

// toolchains says where the compilers keep what they would otherwise look for
// in the real home.
var toolchains = sync.OnceValue(func() []string {
	home, _ := os.UserHomeDir()
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	env := []string{
		"GOCACHE=" + strings.TrimSpace(string(cache)),
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
	}
	for _, name := range []string{"LLVM_COV", "LLVM_PROFDATA"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
})

// pathWithoutAgents stands a folder of links in for any on PATH that holds an agent's CLI.
func pathWithoutAgents(tb testing.TB, scratch string) string {
	tb.Helper()
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		if !slices.ContainsFunc(agentCLIs, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			tb.Fatal(err)
		}
		if dirs[i], err = os.MkdirTemp(scratch, "path"); err != nil {
			tb.Fatal(err)
		}
		for _, e := range entries {
			if !slices.Contains(agentCLIs, e.Name()) {
				if err := os.Symlink(filepath.Join(dir, e.Name()), filepath.Join(dirs[i], e.Name())); err != nil {
					tb.Fatal(err)
				}
			}
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}
