package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

var verdictSeeds = flag.Uint64("verdict-seeds", 24, "how many random projects TestRunVerifyAndAuditAgree tries")

// claim is a random hint, with a command that makes it true and one that tests it.
type claim struct {
	hint, make, test string
}

func oneOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomClaim(r *rand.Rand) claim {
	file, word := oneOf(r, "f", "g", "h", "i", "j"), oneOf(r, "alpha", "beta")
	has := fmt.Sprintf("grep -qs %s %s", word, file)
	add := fmt.Sprintf("echo %s %s%s", word, oneOf(r, ">", ">>", ">>"), file)
	return oneOf(r,
		claim{"file-exists: " + file, "touch " + file, "test -f " + file},
		claim{"file-absent: " + file, "rm -f " + file, "test ! -e " + file},
		claim{fmt.Sprintf("grep: %s in %s", word, file), add, has},
		claim{fmt.Sprintf("no-grep: %s in %s", word, file), ": >" + file, "test -f " + file + " && ! " + has},
		claim{"shell: " + has, add, has},
		// A check that writes, and so may break another task.
		claim{"shell: " + add, ":", "true"},
	)
}

// randomProject has tasks of one claim for each criterion. An agent may do its
// task at once, late or never, and may break something else on the way.
func randomProject(t *testing.T, r *rand.Rand) (*project, map[plan.TaskID][]claim) {
	claims := map[plan.TaskID][]claim{}
	prd, agent := "", "case $TENAZ_TASK in\n"
	for i := range 2 + r.IntN(3) {
		id := plan.TaskID(fmt.Sprint("task-", i))
		prd += fmt.Sprintf("## Task: %s - Do it\n**Effort**: low\n**Max-Attempts**: 2\n", id)
		if i > 0 {
			prd += fmt.Sprintf(oneOf(r, "%.0s", "%.0s", "**Depends-on**: task-%s\n", "**Supersedes**: task-%s:1\n"), fmt.Sprint(r.IntN(i)))
		}
		prd += "### Acceptance Criteria\n"
		agent += fmt.Sprintf("%s) [ $TENAZ_ATTEMPT -ge %d ] || exit; %s", id, oneOf(r, 1, 1, 1, 1, 2, 3), oneOf(r, ":", ":", randomClaim(r).make))
		for range 1 + r.IntN(2) {
			c := randomClaim(r)
			claims[id] = append(claims[id], c)
			prd, agent = prd+"- [ ] it holds ["+c.hint+"]\n", agent+"; "+c.make
		}
		prd, agent = prd+"\n", agent+";;\n"
	}
	p := newProject(t, "-- prd.md --\n"+prd+"-- ../agent.sh --\n"+agent+"esac\n")
	gate := oneOf(r, "", "", "test ! -e j", "rm -f f")
	settings := fmt.Sprintf("[defaults]\non_failure = %q\n[verification]\ncompletion_command = %q\n", oneOf(r, "keep", "shelve"), gate)
	p.write(".tenaz/config.toml", strings.Replace(standIn, "../", p.outside+"/", 1)+settings)
	return p, claims
}

func TestRunVerifyAndAuditAgree(t *testing.T) {
	t.Parallel()
	for seed := range *verdictSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 1))
			p, claims := randomProject(t, r)
			for range 3 {
				task := fmt.Sprint("task-", r.IntN(len(claims)))
				flags := oneOf(r, nil, nil, []string{"--jobs", "3"}, []string{"--only", task}, []string{"--retry", task}, []string{"--max-iterations", "1"}, []string{"--reset"})
				run := p.start(append([]string{"run", "prd.md"}, flags...)...)
				if code := run.wait(); code != 2 { // a blocked task cannot be retried
					checkVerdict(t, p, claims, code, run.output())
				}
				p.sh(oneOf(r, ":", randomClaim(r).make))
			}
		})
	}
}

// checkVerdict holds a run's exit code against the tree, and against what audit and verify say of it.
func checkVerdict(t *testing.T, p *project, claims map[plan.TaskID][]claim, code int, output string) {
	t.Helper()
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s\n%s\n%s\n%s", fmt.Sprintf(format, args...), p.read("prd.md"), p.read("../agent.sh"), output)
	}
	if !slices.Contains([]int{0, 5, 6, 9, 11}, code) {
		fail("run exited %d", code)
	}
	p.sh("git add -A && git commit -qm work --allow-empty")

	allPassed, writes := true, strings.Contains(p.read("prd.md"), "shell: echo")
	for id, task := range p.tasks() {
		allPassed = allPassed && task.Status == workflow.Passed
		for _, c := range claims[id] {
			// Where a check writes, a hint may rightly hold only straight after it.
			excused := writes || strings.Contains(output, fmt.Sprintf("%s: [%s] is superseded", id, c.hint))
			if task.Status.Green() && !excused && p.command("sh", "-c", c.test).Run() != nil {
				fail("%s is %s, and [%s] is false", id, task.Status, c.hint)
			}
		}
	}
	if audit := p.start("audit", "prd.md").wait(); (audit == 0) != (code == 0 && allPassed) {
		fail("run exited %d and audit %d", code, audit)
	}
	verify := p.start("verify", "prd.md")
	switch got := verify.wait(); {
	case code == 0 && got != 0, code == 11 && got == 0, code == 5 && got == 0, code == 9 && got == 0 && !writes:
		fail("run exited %d and verify %d:\n%s", code, got, verify.output())
	}
}
