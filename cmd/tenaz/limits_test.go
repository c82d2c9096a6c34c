package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow"
)

const oneTask = `
-- prd.md --
## Task: task-a — First
**Effort**: low
### Acceptance Criteria
- [ ] it is there [file-exists: task-a]
`

// likeClaude is a project whose agent is a script that prints claude's events.
func likeClaude(t *testing.T, settings, script string) *project {
	p := newProject(t, oneTask)
	p.write(".tenaz/config.toml", "[roles.executor]\nprovider = \"anthropic\"\n[providers.anthropic]\ncli = \"../agent.sh\"\n"+settings)
	p.write("../agent.sh", `#!/bin/sh
echo "$@" >>../calls
call=$(wc -l <../calls)
echo '{"type":"system","subtype":"init","session_id":"s1"}'
fail() { echo '{"type":"assistant","error":"'$1'"}'; echo '{"type":"result","is_error":true,"terminal_reason":"api_error","result":"it went wrong"}'; exit 1; }
finish() { echo '{"type":"result","total_cost_usd":'$1',"result":"done"}'; }
`+script)
	if err := os.Chmod(filepath.Join(p.outside, "agent.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAUsageLimitsWaitSurvivesARestart(t *testing.T) {
	t.Parallel()
	reset := time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	p := likeClaude(t, "[notify]\ncommand = \"cat >>../heard\"\n", fmt.Sprintf(`
if [ $call = 1 ]; then
	touch half
	echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'
	fail rate_limit
fi
mv half task-a
finish 1`, reset.Unix()))

	run := p.start("run", "prd.md")
	run.await("waiting until")
	mustContain(t, p.tenaz(0, "status", "prd.md"), "is waiting until")
	mustContain(t, p.tenaz(0, "report", "prd.md"), `"attempts_used": 0`)
	mustContain(t, p.tenaz(0, "state", "list"), "active")
	p.sh("until grep -qs transient_retry ../heard; do sleep 0.05; done")
	run.kill()

	run = p.start("run", "prd.md")
	run.await("waiting until")
	run.signal(syscall.SIGINT)
	run.exits(130)
	mustContain(t, p.tenaz(10, "run", "prd.md", "--no-wait"), "usage limit")
	mustContain(t, p.read("../heard"), reset.Format(time.RFC3339), `"outcome":"paused"`)
	if n := strings.Count(p.read("../calls"), "\n"); n != 1 {
		t.Fatalf("%d calls during the wait", n)
	}

	// A retry ends the wait, and the call goes on in its session with its edits.
	p.tenaz(0, "run", "prd.md", "--retry", "task-a")
	mustContain(t, p.read("../calls"), "--resume=s1")
	p.wantFirstTask(workflow.Passed, 1)
}

func TestProviderErrorsCostNoAttempt(t *testing.T) {
	t.Parallel()
	for code, exits := range map[string]int{"server_error": 0, "authentication_failed": 10, "billing_error": 10, "model_not_found": 4} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			p := likeClaude(t, "", "[ $call != 1 ] || fail "+code+"\ntouch task-a\nfinish 1")
			mustContain(t, p.tenaz(exits, "run", "prd.md"), "costs no attempt", "it went wrong")
			p.tenaz(0, "run", "prd.md")
			p.wantFirstTask(workflow.Passed, 1)
		})
	}
}

func TestTheCostCapCountsAcrossResumes(t *testing.T) {
	t.Parallel()
	p := likeClaude(t, "[defaults]\nmax_cost_usd = 0.5\n", "[ $call != 3 ] || touch task-a\nfinish 0.6")
	mustContain(t, p.tenaz(6, "run", "prd.md"), "cost cap of $0.5")
	p.tenaz(6, "run", "prd.md")
	p.wantFirstTask(workflow.InProgress, 1)
	mustContain(t, p.tenaz(6, "run", "prd.md", "--max-cost", "1"), "$1.20")
	p.tenaz(0, "run", "prd.md", "--max-cost", "0")
}

func TestAnAgentThatLingersIsEnded(t *testing.T) {
	t.Parallel()
	p := likeClaude(t, "", "touch task-a\nfinish 1\nsleep 3600")
	mustContain(t, p.tenaz(0, "run", "prd.md"), "agent finished: exit 0")
}
