package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

const withReasoner = standIn + "[roles.reasoner]\nprovider = \"command\"\n[reason]\nenabled = true\nextract_lessons = false\n"

var stalls = oneTask + "-- .tenaz/config.toml --\n" + withReasoner + `
-- ../agent.sh --
echo $TENAZ_ROLE >>../calls
if [ $TENAZ_ROLE = diagnosis ]; then
	echo meddled >meddled
	` + pause("reasoner") + `
	echo '{"verdict": "retry_with_guidance", "guidance": "touch it"}'
elif grep -q 'touch it'; then
	` + pause("agent") + `
	touch task-a
fi
`

func TestAKillAfterADiagnosisDoesNotPayForItAgain(t *testing.T) {
	t.Parallel()
	t.Run("recorded", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, stalls)
		agent := p.hold("agent")
		run := p.start("run", "prd.md")
		agent.reached()
		run.kill()
		p.tenaz(0, "run", "prd.md")
		p.wantCalls("executor", "executor", "diagnosis", "executor", "executor")
		p.wantFirstTask(workflow.Passed, 3)
	})
	t.Run("only answered", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, stalls)
		reasoner := p.hold("reasoner")
		run := p.start("run", "prd.md")
		reasoner.reached()
		run.signal(syscall.SIGSTOP)
		reasoner.release()
		p.awaitReceipt()
		run.kill()
		p.write("mine", "written since")

		p.tenaz(0, "run", "prd.md")
		p.wantCalls("executor", "executor", "diagnosis", "executor")
		if p.read("meddled") != "" || p.read("mine") == "" {
			t.Errorf("the reasoner's file holds %q, and the user's %q", p.read("meddled"), p.read("mine"))
		}
	})
}

func TestAHealIsAcceptedOnATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- .tenaz/config.toml --\n"+withReasoner+`
-- ../agent.sh --
echo Hello >greeting
echo '{"pattern": "Hello", "file": "greeting"}'
`)
	prd := "\ufeff## Task: task-a — A\r\n**Effort**: low\r\n**Max-Attempts**: 1\r\n### Acceptance Criteria\r\n- [ ] it greets [grep: Hi in greeting]  \r\n"
	p.write("prd.md", prd)
	p.tenaz(5, "run", "prd.md")

	for _, c := range []struct{ answer, want string }{{"n", prd}, {"y", strings.Replace(prd, "Hi", "Hello", 1)}} {
		screen := p.onTerminal("heal", "prd.md")
		screen.readUntil("[y/N]")
		if _, err := screen.terminal.WriteString(c.answer + "\n"); err != nil {
			t.Fatal(err)
		}
		screen.readUntil("prd.md")
		if err := screen.cmd.Wait(); err != nil || p.read("prd.md") != c.want {
			t.Fatalf("after %q: %v, %q", c.answer, err, p.read("prd.md"))
		}
	}
	p.tenaz(0, "run", "prd.md")
}

func TestOutOfTreeReferencesAreReported(t *testing.T) {
	t.Parallel()
	p := likeClaude(t, "", `
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"/bin/cp a /etc/tenaz-story >/dev/null"}}]}}'
touch task-a
finish 1`)
	mustContain(t, p.tenaz(0, "run", "prd.md"), "outside the repository")
	mustContain(t, p.tenaz(0, "report", "prd.md", "--format", "md"), "## Out-of-Tree References", "| task-a | 1 | /etc/tenaz-story |")
	mustContain(t, p.view("prd.json"), `"/etc/tenaz-story"`)
}
