package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/step"
)

// coverageStory is a task whose agent, on its nth attempt, copies the files of
// ../n/ into the tree.
type coverageStory struct {
	// archive is in testdata/coverage. Its comment is the task's hints.
	archive string
	needs   []string
	// settings go in the coverage table.
	settings string
	// want is each attempt's coverage, as coverageSummary puts it.
	want []string
	// gap is part of the last attempt's reasons for leaving code out.
	gap string
	// defeated means that the last attempt has a finding.
	defeated bool
	// mode, if set, replaces this machine's usual one.
	mode workMode
	// prepare is a script that makes ignored files in the checkout.
	prepare string
}

// editableInstall makes a virtualenv that imports src by the checkout's path, and borrows the test tools.
const editableInstall = `python3 -m venv --without-pip .venv
packages=$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')
echo "$PWD/src" >"$packages/calc.pth"
python3 -c 'import coverage, pytest; [print(m.__path__[0] + "/..") for m in (coverage, pytest)]' >"$packages/tools.pth"`

func TestCoverage(t *testing.T) {
	const own = "command = \"sh measure.sh\"\nreport = \"out/cov/lcov.info\"\n"
	python, rust := []string{"python3", "pytest", "coverage"}, []string{"cargo", "cargo-llvm-cov"}
	for name, story := range map[string]coverageStory{
		"go":          {archive: "go", want: []string{"failed 25 calc.go: 9-10, 12", "passed 100"}},
		"go modules":  {archive: "go-modules", needs: []string{"make"}, settings: "threshold = 90\n", want: []string{"failed 83.3 svc/lone/lone.go: 5", "passed 100"}, gap: "another platform"},
		"go main":     {archive: "go-main", want: []string{"passed 100"}, gap: "entry-point"},
		"go broken":   {archive: "go-broken", want: []string{"unmeasured"}, gap: "not when run again", defeated: true},
		"python exit": {archive: "python-silent", needs: python, want: []string{"unmeasured"}, gap: "reported no coverage", defeated: true},
		"node exit":   {archive: "node-silent", needs: []string{"node"}, want: []string{"unmeasured"}, gap: "reported no coverage", defeated: true},
		"script":      {archive: "python-script", needs: python, want: []string{"unmeasured"}, gap: "out of Tenaz's reach", defeated: true},
		"no command":  {archive: "go", settings: "command = \"tenaz-no-such-tool\"\nreport = \"c.out\"\n", want: []string{"unmeasured"}, gap: "not found"},
		"pytest":      {archive: "pytest", needs: python, want: []string{"failed 20 src/calc.py: 7-9 src/lone.py: 2", "passed 100"}},
		"unittest":    {archive: "unittest", needs: python, want: []string{"failed 25 cli.py: 5, 8-9", "passed 100"}},
		"no coverage": {archive: "python-bare", needs: python, want: []string{"unmeasured"}, gap: "pip install coverage"},
		"rust":        {archive: "rust", needs: rust, want: []string{"failed 25 src/lib.rs: 10-11, 13", "passed 100"}, gap: "another platform"},
		"node":        {archive: "node", needs: []string{"node", "npm"}, want: []string{"failed 20 calc.js: 7-8, 10, 13", "passed 100"}},
		"node maps":   {archive: "node-tsc", needs: []string{"node", "tsc"}, want: []string{"failed 50 src/calc.ts: 10", "passed 100"}},
		"jest":        {archive: "jest", needs: []string{"npm", "jest"}, want: []string{"failed 25 calc.js: 6, 9 lone.js: 2", "passed 100"}},
		"vitest":      {archive: "vitest", needs: []string{"npm", "vitest"}, want: []string{"failed 33.3 src/calc.ts: 8 src/lone.ts: 2", "passed 100"}},
		"own command": {archive: "own", settings: own, want: []string{"failed 50 calc.sh: 5", "passed 100"}},
		"virtualenv": {
			archive: "python-venv", needs: python, mode: sandboxedWorkspace, prepare: editableInstall, want: []string{"failed 50 src/calc.py: 4", "passed 100"},
		},
		"go, unconfined":          {archive: "go", mode: plainWorkspace, want: []string{"failed 25 calc.go: 9-10, 12", "passed 100"}},
		"node, unconfined":        {archive: "node", needs: []string{"node", "npm"}, mode: plainWorkspace, want: []string{"failed 20 calc.js: 7-8, 10, 13", "passed 100"}},
		"unittest, in place":      {archive: "unittest", needs: python, mode: sandboxedCheckout, want: []string{"failed 25 cli.py: 5, 8-9", "passed 100"}},
		"own command, unconfined": {archive: "own", settings: own, mode: plainCheckout, want: []string{"failed 50 calc.sh: 5", "passed 100"}},
		"stale report": {
			archive: "own", settings: "command = \"true\"\nreport = \"old.info\"\n", want: []string{"unmeasured"}, gap: "did not write old.info", defeated: true,
		},
		"no tool":      {archive: "own", want: []string{"unmeasured"}, gap: "set coverage.command"},
		"excluded":     {archive: "go", settings: "exclude = [\"calc.go\"]\nrequire = true\n", want: []string{"not_applicable"}},
		"threshold":    {archive: "go", settings: "threshold = 25\n", want: []string{"passed 25 calc.go: 9-10, 12"}},
		"no code":      {archive: "no-code", settings: "require = true\n", want: []string{"not_applicable"}},
		"no criterion": {archive: "no-tests", want: []string{"unmeasured"}, gap: "no criterion of the task runs Go tests"},
		"required":     {archive: "no-tests", settings: "require = true\n", want: []string{"unmeasured red"}, gap: "add one"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := story.project(t)
			code := 0
			if strings.HasSuffix(story.want[len(story.want)-1], " red") {
				code = 5
			} else if story.defeated {
				code = 11
			}
			run := p.start("run", "prd.md")
			got := run.wait()
			attempts := p.coverageOfAttempts()
			var summaries []string
			for _, c := range attempts {
				summaries = append(summaries, coverageSummary(c))
			}
			if got != code || fmt.Sprintf("%q", summaries) != fmt.Sprintf("%q", story.want) {
				t.Fatalf("exit %d and %q, want %d and %q\n%s", got, summaries, code, story.want, run.output())
			}
			gaps := attempts[len(attempts)-1].Gaps
			if gaps == nil || (story.gap == "") != (len(gaps) == 0) || !strings.Contains(fmt.Sprint(gaps), story.gap) {
				t.Errorf("gaps are %v, want %q", gaps, story.gap)
			}
			if findings := attempts[len(attempts)-1].Findings; story.defeated != (len(findings) > 0) {
				t.Errorf("findings are %v", findings)
			}
			if len(attempts) > 1 {
				for _, f := range attempts[0].Uncovered {
					mustContain(t, p.read("../prompt2"), f.String())
				}
			}
			p.mustHoldOnlyTheAgentsFiles()
		})
	}
}

func TestCoverageKilledLeavesNoFile(t *testing.T) {
	t.Parallel()
	for _, mode := range []workMode{sandboxedWorkspace, sandboxedCheckout, plainCheckout} {
		t.Run(mode.name, func(t *testing.T) {
			t.Parallel()
			p := coverageStory{
				archive: "own", want: []string{"", ""}, mode: mode,
				settings: "command = \"sh measure.sh; cp out/cov/lcov.info old.info; rm -r out; [ ! -p ../gate ] || { echo >../gate; sleep 600; }\"\n" +
					"report = \"old.info\"\n",
			}.project(t)
			p.sh("mkfifo ../gate")
			run := p.start("run", "prd.md")
			p.spawn(p.command("cat", "../gate")).exits(0)
			run.kill()
			p.sh("rm ../gate")
			p.tenaz(0, "run", "prd.md")
			p.mustHoldOnlyTheAgentsFiles()
		})
	}
}

// BenchmarkCoverage reports the step's time as a multiple of the criterion's,
// without and with a new test that the criterion's filter leaves out.
func BenchmarkCoverage(b *testing.B) {
	for _, archive := range []string{"go", "pytest", "rust", "node", "jest", "vitest"} {
		for name, prepare := range map[string]string{"criterion": ":", "new test": "cp -R ../2/. ../1"} {
			b.Run(archive+"/"+name, func(b *testing.B) {
				var verify, cover time.Duration
				for b.Loop() {
					p := coverageStory{archive: archive, want: []string{""}}.project(b)
					p.sh(prepare)
					run := p.start("run", "prd.md")
					until := func(text string) time.Duration {
						began := time.Now()
						run.await(text)
						return time.Since(began)
					}
					until("agent finished")
					verify += until("✓ shell")
					cover += until("of the changed lines")
					run.wait()
				}
				b.ReportMetric(verify.Seconds()/float64(b.N), "s/verify")
				b.ReportMetric(cover.Seconds()/verify.Seconds(), "x-verify")
			})
		}
	}
}

func (s coverageStory) project(t testing.TB) *project {
	t.Helper()
	for _, program := range s.needs {
		need.Program(t, program)
	}
	archive, err := os.ReadFile(filepath.Join("testdata", "coverage", s.archive+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	hints, _, _ := strings.Cut(string(archive), "\n")
	p := newProject(t, fmt.Sprintf(`%s-- .tenaz/config.toml --
%s[guards]
enabled = false
[coverage]
%s
-- prd.md --
## Task: task-a — Calculate
**Effort**: low
**Max-Attempts**: %d

### Acceptance Criteria
- [ ] it works %s
-- ../agent.sh --
outside=${0%%/*}
n=1; [ -e "$outside/prompt1" ] && n=2
cat >"$outside/prompt$n"
cp -R "$outside/$n/." .
`, archive, standIn+cmp.Or(s.mode, usualMode()).settings(t), s.settings, len(s.want), hints))
	p.write(".tenaz/config.toml", strings.Replace(p.read(".tenaz/config.toml"), "..", p.outside, 1))
	p.sh("git commit -qam settings\n" + s.prepare)
	if s.archive == "vitest" {
		vitest, _ := exec.LookPath("vitest")
		p.sh("mkdir node_modules && ln -s '" + filepath.Dir(filepath.Dir(vitest)) + "'/*vitest node_modules")
	}
	return p
}

// mustHoldOnlyTheAgentsFiles looks at ignored files too, but for those that
// the criteria leave without the gate.
func (p *project) mustHoldOnlyTheAgentsFiles() {
	p.tb.Helper()
	if left := p.sh(`git status --porcelain --ignored -uall | cut -c4- |
		grep -Ev '^(\.tenaz|\.venv|node_modules|dist|target/debug)/|^target/(CACHEDIR.TAG|.rustc_info.json)$|__pycache__|\.pytest_cache|^Cargo.lock$' |
		while read -r f; do [ -e "../1/$f" ] || [ -e "../2/$f" ] || echo "$f"; done
		ls -d out coverage 2>/dev/null || :
		find .git/tenaz ~ -path '*/coverage/run'`); left != "" {
		p.tb.Errorf("left behind:\n%s", left)
	}
}

func (p *project) coverageOfAttempts() (all []step.Covered) {
	p.tb.Helper()
	var state struct {
		Tasks map[string]struct {
			Iterations []struct{ Coverage step.Covered }
		}
	}
	if err := json.Unmarshal([]byte(p.view("prd.json")), &state); err != nil {
		p.tb.Fatal(err)
	}
	for _, attempt := range state.Tasks["task-a"].Iterations {
		all = append(all, attempt.Coverage)
	}
	return all
}

func coverageSummary(c step.Covered) string {
	summary := string(c.Status)
	if c.Percent != nil {
		summary += fmt.Sprintf(" %g", *c.Percent)
	}
	for _, f := range c.Uncovered {
		summary += " " + f.String()
	}
	if c.Red && c.Status != step.CoverageFailed {
		summary += " red"
	}
	return summary
}
