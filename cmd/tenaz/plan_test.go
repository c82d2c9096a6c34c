package main

import (
	"fmt"
	"strings"
	"testing"
)

// planner is a project whose analyzer replies to its Nth call with ../reply.N, or else ../reply. It first
// runs ../before.N, if that exists.
var planner = `
-- .tenaz/config.toml --
` + standIn + `[roles.analyzer]
provider = "command"
-- .gitignore --
.env
private.txt
-- .env --
API_TOKEN=hunter2-hunter2-hunter2
-- private.txt --
salary
-- README.md --
A harbour.
-- ../agent.sh --
echo $TENAZ_ROLE >>../calls
n=$(wc -l <../calls | tr -d ' ')
cat >../prompt.$n
test ! -f ../before.$n || . ../before.$n
cat ../reply.$n 2>/dev/null || cat ../reply
-- ../reply --
` + drafted("[grep: high in tide.txt]")

func drafted(hints string) string {
	return fmt.Sprintf("## Task: task-tide — Tides\n**Effort**: low\n### Acceptance Criteria\n- [ ] it is high %s\n", hints)
}

func TestPlanSendsFaultsBackAndLeaksNothing(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProject(t, planner)
	p.write("../before.1", "cat README.md private.txt .env >../seen; echo edited >README.md")
	p.write("../reply.1", drafted("[shell: true]"))
	p.write("../reply.2", drafted("[shell: touch made ../made && test -s README.md]"))
	p.write("../reply.3", drafted("[shell: no-such-tool] [shell: $(cat private.txt)] [shell: cat private.txt; exit 1]"))
	p.write("../reply.4", "Here it is:\n```markdown\n# PRD: Use hunter2-hunter2-hunter2\n\n"+
		drafted("[shell: test -s tide.txt] [http: DELETE http://127.0.0.1:1/ -> 200]")+"```\n")
	p.write("../issue.txt", "\xff\xfeT\x00i\x00d\x00e\x00s\x00!\x00")

	out := p.tenaz(0, "plan", "--from", "../issue.txt")
	mustContain(t, out, "draft 4: 1 task, 0 faults", "red       [shell: test -s tide.txt]", "not tried [http:", "tenaz run prd.md")
	p.wantCalls("plan", "plan", "plan", "plan")
	mustContain(t, p.read("../prompt.1"), "Tides!", "### Acceptance Criteria")
	mustContain(t, p.read("../prompt.2"), "- line 4: ")
	mustContain(t, p.read("../prompt.3"), "task-tide has no check that is red today")
	mustContain(t, p.read("../prompt.4"), "no-such-tool is not installed", "a program that it runs is not installed")
	if seen := p.read("../seen"); seen != "A harbour.\n" {
		t.Errorf("the analyzer read %q", seen)
	}
	if all := out + p.read("prd.md") + p.read("../prompt.4"); strings.Contains(all, "hunter2") || strings.Contains(all, "salary") {
		t.Errorf("a secret or an ignored file is in:\n%s", all)
	}
	if status := p.sh("test ! -e ../made; git status --porcelain"); status != "?? prd.md\n" {
		t.Errorf("the tree has changed by:\n%s", status)
	}
	p.tenaz(0, "validate", "prd.md", "--strict")
}

func TestPlanRefusesBadInputBeforeAnyCall(t *testing.T) {
	t.Parallel()
	p := newProject(t, planner)
	p.write("../big", strings.Repeat("x", 256<<10+1))
	p.write("../binary", "PK\x00")
	p.sh("ln -s nowhere link.md")
	for args, message := range map[string]string{
		"":                           "give a goal",
		"two words":                  "in quotes",
		"tides --out README.md":      "does not overwrite",
		"tides --out link.md":        "does not overwrite",
		"tides --out README.md/a.md": "not a directory",
		"--from ../big":              "over 256 KiB",
		"--from ../binary":           "not text",
		"--from -":                   "empty",
		"--from missing":             "no such file",
	} {
		mustContain(t, p.tenaz(2, strings.Fields("plan "+args)...), message)
	}
	p.wantCalls()
}

func TestPlanListsWhatRemainsAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, planner+"-- ../before.1 --\n"+pause("agent"))
	needSandbox(t)
	p.write("../reply", drafted("[file-exists: README.md]"))
	p.write("../reply.4", "I give up.")
	agent := p.hold("agent")
	run := p.start("plan", "tides")
	agent.reached()
	p.write("prd.md", "mine")
	agent.release()
	mustContain(t, run.exits(7), "prd.2.md:1: task-tide has no check that is red today", "prd.md has appeared meanwhile")
	p.wantCalls("plan", "plan", "plan", "plan")
	if p.read("prd.md") != "mine" || p.read("prd.2.md") != p.read("../reply") {
		t.Errorf("prd.md is %q, and prd.2.md %q", p.read("prd.md"), p.read("prd.2.md"))
	}
}

func TestPlanRunsNoCommandWithoutASandboxOrConsent(t *testing.T) {
	t.Parallel()
	p := newProject(t, planner)
	p.write("../draft.md", drafted("[shell: touch ../ran && test -s tide.txt]"))
	p.write("../agent.sh", "cat "+p.outside+"/draft.md")
	p.write(".tenaz/config.toml", "sandbox.enabled = false\n"+p.read(".tenaz/config.toml"))
	mustContain(t, p.tenaz(0, "plan", "tides"), "a check was not tried", "sandbox.enabled is false")

	screen := p.onTerminal("plan", "tides", "--out", "agreed.md")
	screen.readUntil("[y/N]")
	p.sh("test ! -e ../ran")
	if _, err := screen.terminal.WriteString("y\n"); err != nil {
		t.Fatal(err)
	}
	screen.readUntil("tenaz run agreed.md")
	mustContain(t, screen.shown.String(), "red       [shell:")
	p.sh("test -e ../ran")
}

// killInCall kills a command during the analyzer's nth call, after that has printed a whole reply.
func (p *project) killInCall(n int, args ...string) {
	p.tb.Helper()
	p.write(fmt.Sprintf("../before.%d", n), "cat ../reply\n"+pause("agent"))
	agent := p.hold("agent")
	run := p.start(args...)
	agent.reached()
	run.kill()
}

func (p *project) wantCallCount(n int) {
	p.tb.Helper()
	if got := len(strings.Fields(p.read("../calls"))); got != n {
		p.tb.Fatalf("%d calls, want %d", got, n)
	}
}

func TestPlanKeepsItsAnswersUntilTheyAreUsed(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProject(t, planner)
	for _, n := range []string{"1", "5", "7"} {
		p.write("../reply."+n, drafted("[shell: true]"))
	}
	p.killInCall(2, "plan", "tides")
	p.write("../before.3", "cat ../reply; exit 1")
	p.tenaz(3, "plan", "tides")
	mustContain(t, p.tenaz(0, "plan", "tides"), "draft 2: 1 task, 0 faults")
	p.wantCallCount(4) // the first draft was paid for once; the calls that were cut off or failed were made again

	p.sh("rm prd.md")
	p.killInCall(6, "plan", "tides")
	mustContain(t, p.read("../prompt.6"), "Your Last Draft")
	p.write("README.md", "A marina.")
	p.tenaz(0, "plan", "tides")
	p.wantCallCount(8)
}

func TestAnalyzeKeepsItsAnswersUntilTheyAreUsed(t *testing.T) {
	t.Parallel()
	p := newProject(t, planner)
	p.write("prd.md", drafted("[grep: high in tide.txt]"))
	p.write("../reply.1", `{"findings": [{"problem": "too vague"}]}`)
	p.write("../reply.4", `{"findings": []}`)
	p.killInCall(2, "analyze", "prd.md", "--fix")
	p.write("../reply", drafted("[grep: high at noon in tide.txt]"))
	mustContain(t, p.tenaz(0, "analyze", "prd.md", "--fix"), "too vague", "revision 1: 0 warnings, 0 critiques")
	p.wantCallCount(4)
	p.tenaz(0, "analyze", "prd.md")
	p.wantCallCount(5)
}

func TestPlanStartsAProgramThatIsIgnored(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProject(t, planner)
	p.write(".gitignore", "tools/\nflags.txt\n")
	p.write("flags.txt", "../reply")
	p.write("tools/bin/agent", "#!/bin/sh\n. tools/lib.sh\n")
	p.write("tools/lib.sh", `cat "$(cat "$1")"`)
	p.write(".tenaz/config.toml", strings.NewReplacer(`"sh"`, `"tools/bin/agent"`, "../agent.sh", "flags.txt").Replace(standIn))
	p.sh("chmod +x tools/bin/agent")
	mustContain(t, p.tenaz(0, "plan", "tides"), "0 faults")
}
