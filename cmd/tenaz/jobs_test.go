package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// taskText writes a task whose criterion has the given hints.
func taskText(id, hints string, keys ...string) string {
	return fmt.Sprintf("## Task: task-%s — Do %[1]s\n**Effort**: low\n%s\n### Acceptance Criteria\n- [ ] it holds %s\n\n", id, strings.Join(keys, "\n"), hints)
}

// inWorkspaces is a project whose agent is found from any folder. In the
// script, $OUT is the folder above the repository and $prompt the prompt, and
// `meet N` waits for N agents to get there.
func inWorkspaces(tb testing.TB, prd, files, settings, script string) *project {
	p := newProject(tb, "-- prd.md --\n"+prd+files)
	p.write(".tenaz/config.toml", strings.Replace(standIn, "..", p.outside, 1)+settings)
	p.write("../agent.sh", "OUT="+p.outside+`
prompt=$(cat)
echo $TENAZ_TASK >>$OUT/calls
meet() { touch $OUT/met.$TENAZ_TASK; until [ $(ls $OUT/met.* | wc -l) -ge $1 ]; do sleep 0.02; done; }
`+script)
	return p
}

func (p *project) workspaces() []string {
	linux, _ := filepath.Glob(p.outside + "/home/.cache/tenaz/workspaces/*")
	mac, _ := filepath.Glob(p.outside + "/home/Library/Caches/tenaz/workspaces/*")
	return append(linux, mac...)
}

func (p *project) treeID() string {
	return p.sh("git add -A . ':!.tenaz' && git write-tree")
}

func TestJobsGiveTheSequentialRunsTree(t *testing.T) {
	t.Parallel()
	prd := taskText("bin", "[file-exists: logo.bin]") + taskText("move", "[file-absent: old/name]") +
		taskText("mode", "[shell: ./run.sh]") + taskText("link", "[file-exists: link]") +
		taskText("last", "[shell: cmp copy logo.bin]", "**Depends-on**: task-bin")
	const files = "-- old/name --\nmoved\n-- gone --\n-- run.sh --\ntrue\n"
	const script = `[ -z "$MEET" ] || meet 4
case $TENAZ_TASK in
task-bin) printf '\0\1\377' >logo.bin ;;
task-move) git mv old/name 'new name'; rm -rf gone old ;;
task-mode) chmod +x run.sh; git diff --summary >$OUT/diff ;;
task-link) ln -s run.sh link ;;
task-last) cp logo.bin copy ;;
esac`
	serial, parallel := inWorkspaces(t, prd, files, "", script), inWorkspaces(t, prd, files, "", script)
	serial.tenaz(0, "run", "prd.md", "--in-place")
	parallel.env = append(parallel.env, "MEET=1")
	const gitFiles = "find .git -path .git/tenaz -prune -o -type f -exec cksum {} + | sort"
	before := parallel.sh(gitFiles)
	mustContain(t, parallel.tenaz(0, "run", "prd.md", "--jobs", "4"), "task-link │")

	if parallel.sh(gitFiles) != before {
		t.Error("the user's git files changed")
	}
	if got, want := parallel.treeID(), serial.treeID(); got != want {
		t.Errorf("the trees differ:\n%s", parallel.sh("git status --short"))
	}
	mustContain(t, parallel.read("../diff"), "mode change")
	if patch := parallel.tenaz(0, "diff", "prd.md", "task-link"); strings.Count(patch, "diff --git") != 1 {
		t.Errorf("a task's diff holds others' work:\n%s", patch)
	}
	if left := parallel.workspaces(); len(left) > 0 {
		t.Errorf("workspaces are left: %q", left)
	}
}

func TestTwoTasksThatEditOneLineBothLand(t *testing.T) {
	t.Parallel()
	prd := taskText("a", "[grep: task-a in list]", "**Max-Attempts**: 1") + taskText("b", "[grep: task-b in list]", "**Max-Attempts**: 1")
	const script = `meet 2
case $prompt in
*"# Merge Conflict"*) [ -n "$LAZY" ] || echo task-a task-b >list ;;
*) echo $TENAZ_TASK >list ;;
esac`
	p := inWorkspaces(t, prd, "-- list --\nnone\n", "", script)
	mustContain(t, p.tenaz(0, "run", "prd.md", "--jobs", "2"), "clashes with what has landed")
	if got := p.read("list"); got != "task-a task-b\n" {
		t.Errorf("the list is %q", got)
	}

	// Markers that are left in keep the grep green, and must not land.
	p = inWorkspaces(t, prd, "-- list --\nnone\n", "", script)
	p.env = append(p.env, "LAZY=1")
	mustContain(t, p.tenaz(5, "run", "prd.md", "--jobs", "2"), "conflicts are left in list")
	for _, where := range []string{"--jobs=2", "--in-place"} {
		mustContain(t, p.tenaz(5, "run", "prd.md", "--retry", "task-a,task-b", where), "conflicts are left in list")
		if where != "--in-place" && strings.Contains(p.read("list"), "<<<") {
			t.Errorf("the list is %q", p.read("list"))
		}
	}
}

func TestTasksThatMergeCleanlyButBreakEachOtherAreCaught(t *testing.T) {
	t.Parallel()
	only := func(id string) string {
		return taskText(id, "[shell: test -f "+id+".only && test $(ls *.only | wc -l) = 1]", "**Max-Attempts**: 1")
	}
	p := inWorkspaces(t, only("a")+only("b"), "", "", "meet 2; touch ${TENAZ_TASK#task-}.only")
	mustContain(t, p.tenaz(5, "run", "prd.md", "--jobs", "2"), "1 passed, 1 failed")
	if landed := strings.Fields(p.sh("ls *.only")); len(landed) != 1 {
		t.Errorf("%q landed", landed)
	}
}

func TestFailedWorkIsNotLandedAndComesBackOnARetry(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[grep: half in whole]", "**Max-Attempts**: 1", "**Frozen**: spec"), "-- spec --\n", "",
		"if [ -f half ]; then mv half whole; else echo half >half; echo x >spec; fi; [ $TENAZ_ATTEMPT != 3 ] || { git checkout -q spec; rm -f half; }")
	p.tenaz(5, "run", "prd.md", "--jobs", "2")
	mustContain(t, p.tenaz(0, "diff", "prd.md", "task-a"), "+half")
	mustContain(t, p.tenaz(5, "run", "prd.md", "--jobs", "2", "--retry", "task-a"), "frozen path changed: spec")
	if status := p.sh("git status --short . ':!.tenaz'"); status != "" {
		t.Errorf("the user's tree has:\n%s", status)
	}
	p.tenaz(0, "run", "prd.md", "--jobs", "2", "--retry", "task-a")
	if p.read("whole") != "half\n" || p.read("spec") != "" {
		t.Errorf("whole is %q, and spec %q", p.read("whole"), p.read("spec"))
	}
}

func TestLandingKeepsWhatTheUserWroteMeanwhile(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[grep: agent in notes]"), "-- notes --\n1\n2\n3\n4\n5\n", "",
		"echo agent >>notes; cd $OUT/home\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start("run", "prd.md")
	agent.reached()
	p.write("notes", "user\n"+p.read("notes"))
	agent.release()
	run.exits(0)
	if got := p.read("notes"); got != "user\n1\n2\n3\n4\n5\nagent\n" {
		t.Errorf("the notes are %q", got)
	}
}

func TestWorkspacesAreSetUpOnceForEachChangeOfInputs(t *testing.T) {
	t.Parallel()
	built := "[shell: cmp deps.lock deps/built && test -f secret.env] "
	prd := taskText("a", built+"[file-exists: task-a]") + taskText("b", built+"[file-exists: task-b]", "**Depends-on**: task-a")
	p := inWorkspaces(t, prd, "-- deps.lock --\n1\n-- .gitignore --\ndeps/\n*.env\n-- secret.env --\n", `[workspace]
setup = 'mkdir -p deps && cp deps.lock deps/built && cat deps.lock >>"$HOME/../set-up"'
setup_inputs = ["*.lock"]
copy = ["*.env"]
[verification]
recheck = false
`, "touch $TENAZ_TASK; echo 2 >deps.lock")
	p.tenaz(0, "run", "prd.md", "--jobs", "2")
	// The last is for the end of the run, which starts afresh.
	if got := p.read("../set-up"); got != "1\n2\n2\n" {
		t.Errorf("set up with %q", got)
	}
}

func TestAKillAtAnyStepOfALandingLosesNothing(t *testing.T) {
	t.Parallel()
	prd := taskText("a", "[file-exists: task-a/9]") + taskText("b", "[file-exists: task-b/9]")
	for _, at := range []string{"kind=agent", "kind=verify", "kind=merge", "kind=land"} {
		t.Run(at, func(t *testing.T) {
			t.Parallel()
			p := inWorkspaces(t, prd, "", "", "meet 2; mkdir -p $TENAZ_TASK; cd $TENAZ_TASK; touch $(seq 300)")
			run := p.start("run", "prd.md", "--jobs", "2", "-v")
			run.await(at)
			run.kill()
			p.tenaz(0, "run", "prd.md", "--jobs", "2")
			if n := len(strings.Fields(p.sh("git ls-files -o task-a task-b"))); n != 600 {
				t.Errorf("%d files landed", n)
			}
			p.wantFirstTask(workflow.Passed, 1)
			if calls := strings.Fields(p.read("../calls")); len(calls) != 2 && (at == "kind=merge" || at == "kind=land") && strings.Count(p.view("progress.log"), `"interrupted":true`) != len(calls)-2 {
				t.Errorf("calls %q", calls)
			}
		})
	}
}

func TestAConflictWithoutMarkersMustBeResolvedToo(t *testing.T) {
	t.Parallel()
	prd := taskText("a", "[file-exists: task-a]", "**Max-Attempts**: 1") + taskText("b", "[file-exists: task-b]", "**Max-Attempts**: 1")
	p := inWorkspaces(t, prd, "-- logo --\n", "", `meet 2
[ -f $TENAZ_TASK ] || printf '\0%s' $TENAZ_TASK >logo
[ ! -f logo~yours ] || cp logo~yours $OUT/other-side
touch $TENAZ_TASK`)
	mustContain(t, p.tenaz(5, "run", "prd.md", "--jobs", "2"), "conflicts are left in logo~yours")
	if landed, other := p.read("logo"), p.read("../other-side"); other == "" || other == landed || p.read("logo~yours") != "" {
		t.Errorf("%q landed, and the agent was shown %q", landed, other)
	}
}

func TestARetryMergesItsWorkWithWhatHasLanded(t *testing.T) {
	t.Parallel()
	prd := taskText("a", "[grep: first in f]") + taskText("b", "[file-exists: second]", "**Max-Attempts**: 1")
	for _, where := range []string{"--in-place", "--jobs=2"} {
		p := inWorkspaces(t, prd, "-- f --\n1\n2\n3\n4\n5\n", "", `meet 2
case $TENAZ_TASK$TENAZ_ATTEMPT in
task-a1) { echo first; cat f; } >g; mv g f ;;
task-b1) echo last >>f ;;
*) touch second ;;
esac`)
		p.tenaz(5, "run", "prd.md", "--jobs", "2")
		p.tenaz(0, "run", "prd.md", where, "--retry", "task-b")
		if got := p.read("f"); got != "first\n1\n2\n3\n4\n5\nlast\n" {
			t.Errorf("with %s, f is %q", where, got)
		}
	}
}

func TestACallThatEndedInACrashSurvivesItsTaskBeingPutAside(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[file-exists: task-a]")+taskText("b", "[file-exists: prd.md]"), "", "",
		"touch task-a; cd $OUT/home\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start("run", "prd.md", "--jobs", "2")
	agent.reached()
	run.kill()
	p.tenaz(0, "run", "prd.md", "--jobs", "2", "--only", "task-b")
	p.tenaz(0, "run", "prd.md", "--jobs", "2")
	p.wantCalls("task-a")
}

func TestWhatTheUserMendsBetweenResumesReachesAnOpenTask(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[shell: sh check.sh]", "**Frozen**: check.sh"), "-- check.sh --\nfalse\n-- setup.sh --\nfalse\n",
		"[workspace]\nsetup = 'sh setup.sh'\n", "touch work")
	mustContain(t, p.tenaz(1, "run", "prd.md", "--jobs", "2"), "`sh setup.sh`, exited with 1")
	p.write("setup.sh", "true")
	p.tenaz(6, "run", "prd.md", "--jobs", "2", "--max-iterations", "1")
	p.write("check.sh", "test -f work")
	p.tenaz(0, "run", "prd.md", "--jobs", "2")
	p.wantCalls("task-a")
}

func TestIgnoredFilesInWorkspaces(t *testing.T) {
	t.Parallel()
	const once = "**Max-Attempts**: 1"
	prd := taskText("fails", "[file-exists: never]", once) + taskText("named", "[grep: made in dist/named]", once) +
		taskText("next", "[shell: test -f dist/stray]", once) + taskText("unignore", "[file-exists: unignored]", once)
	p := inWorkspaces(t, prd, "-- .gitignore --\ndist/\ngen/\n", "", `mkdir -p dist gen
case $TENAZ_TASK in
task-fails) touch dist/stray ;;
task-named) echo made >dist/named ;;
task-unignore) echo dist/ >.gitignore; echo kept >gen/lib; touch unignored ;;
esac`)
	p.tenaz(5, "run", "prd.md", "--jobs", "2")
	if next := p.tasks()["task-next"]; next.Status != workflow.Failed {
		t.Errorf("on a failed task's ignored file, the next is %s", next.Status)
	}
	if named := p.tasks()["task-named"]; named.Status != workflow.Failed {
		t.Errorf("on its agent's ignored file, a task is %s", named.Status)
	}
	if p.read("dist/named") != "" || p.read("gen/lib") != "kept\n" {
		t.Errorf("the user has %q and %q", p.read("dist/named"), p.read("gen/lib"))
	}
}

func TestALandingThatAnIgnoredFileBlocksSaysSo(t *testing.T) {
	t.Parallel()
	p := inWorkspaces(t, taskText("a", "[grep: file in lib]"), "-- .gitignore --\n*.o\n-- lib/k --\n-- lib/k.o --\n", "", "rm -r lib; echo file >lib")
	mustContain(t, p.tenaz(1, "run", "prd.md", "--jobs", "2"), "ignored files are in the way of lib")
	p.sh("rm -r lib")
	p.tenaz(0, "run", "prd.md", "--jobs", "2")
	p.wantCalls("task-a")
}
