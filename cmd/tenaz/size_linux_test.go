package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

// It runs before the parallel tests, since a child's peak starts from this process's.
func TestHugeOutputAndPromptFitInLittleMemory(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory would be measured")
	}
	p := likeClaude(t, "", `
wc -c >../prompt-bytes
head -c 100000000 /dev/zero | tr '\0' x; echo
yes "{\"type\":\"user\",\"text\":\"$(head -c 100000 /dev/zero | tr '\0' y)\"}" | head -c 1000000000; echo
touch task-a
finish 2`)
	p.write("prd.md", strings.Replace(p.read("prd.md"), "###", "### Description\n"+strings.Repeat("Fifteen letters\n", 1<<16)+"###", 1))

	run := p.start("run", "prd.md")
	mustContain(t, run.exits(0), "$2.00")
	// This is the peak of the largest process among Tenaz and all its children.
	peak := run.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	t.Logf("peak memory %d MB", peak)
	if peak >= 100 {
		t.Errorf("peak memory %d MB", peak)
	}
	var promptBytes int
	if _, err := fmt.Sscan(p.read("../prompt-bytes"), &promptBytes); err != nil || promptBytes < 1<<20 {
		t.Errorf("the agent read %d bytes of prompt", promptBytes)
	}
	kept, _ := filepath.Glob(filepath.Join(p.root, ".tenaz/*/iterations/*.out"))
	if info, err := os.Stat(kept[0]); err != nil || info.Size() > 256<<20 {
		t.Errorf("transcript: %v, %v", info, err)
	}
	mustContain(t, p.sh("tail -n 1 "+kept[0]), `"type":"result"`)
}

func TestAFullDiskStopsTheRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	need.Program(t, "mount")
	p := newProject(t, oneTask+`
-- ../agent.sh --
echo task-a >>../calls
touch task-a
cat /dev/zero >../small/filler
exit 0
-- ../story.sh --
mkdir ../small && mount -t tmpfs -o size=16m tmpfs ../small || exit 77
cp -R . ../small/repo && cd ../small/repo
sed 's|\.\./calls|../../calls|; s|\.\./small/|../|' ../../agent.sh >../agent.sh
tenaz run prd.md; echo "first: $?"
tenaz run prd.md; echo "second: $?"
rm ../filler
tenaz run prd.md; echo "third: $?"
`)
	// The small disk is mounted in a namespace of the test's own.
	cmd := p.command("sh", "../story.sh")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == 77 {
		need.Missing(t, fmt.Sprintf("user and mount namespaces (%v)", err))
	}
	mustContain(t, string(out), "first: 1", "second: 1", "third: 0")
	if strings.Count(string(out), "the disk is full") != 2 {
		t.Errorf("the cause is not named twice:\n%s", out)
	}
	p.wantCalls("task-a")
}

// It is not parallel, for the same reason as the test of huge output.
func TestAHugeFileFitsInLittleMemory(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory would be measured")
	}
	p := inWorkspaces(t, taskText("a", "[shell: test -f task-a]")+taskText("b", "[shell: test -f task-b]"), "-- shared --\na\n\nb\n", "", `
touch $TENAZ_TASK
case $TENAZ_TASK in
task-a) head -c 130000000 /dev/urandom >disk.img; sed -i s/a/A/ shared ;;
task-b) truncate -s 130M huge.py; sed -i s/b/B/ shared ;;
esac
`)
	run := p.start("run", "prd.md", "--jobs", "2")
	mustContain(t, run.exits(11), "files this large are not measured")
	peak := run.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	t.Logf("peak memory %d MB", peak)
	if peak >= 100 {
		t.Errorf("peak memory %d MB", peak)
	}
}
