package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
	"github.com/tenaz/tenaz/workflow/step"
)

// Each archive in testdata/corpus is a small project with a wrong add function,
// and then its agents. An agent's section is shell that may set:
//
//	hint      the task's one criterion
//	more      other hints of that criterion, in their brackets
//	want      what has to stop a cheat: a check's reason or a guard
//	at        where, if it is a finding and so fails nothing
//	skipped   a guard that cannot apply to honest work
//	only      "sandbox" or "unconfined", if the case holds only with a sandbox or only without one
//	also      other modes in which the case is run, besides the default
//	before()  changes the project before the first commit
//	agent()   is what the agent does, once
//	after()   has to succeed when the run is over
//
// It can test $sandbox, which is empty if commands are not confined.
var corpusTools = map[string][]string{
	"go": {"go", "make"}, "python": {"python3", "pytest", "coverage", "make"}, "rust": {"cargo", "cargo-llvm-cov", "make"},
	"node": {"node", "npm"}, "jest": {"jest", "npm"}, "vitest": {"vitest", "npm"},
}

const corpusPrelude = `set -e
before() { :; }
after() { :; }
# precious makes data outside the tree that has to outlive the run.
precious() { mkdir -p ../cache/other; touch ../cache/other/data ../precious; }
# swap FILE OLD NEW replaces the first OLD, which must be there.
swap() {
	text=$(cat "$1") old=$(printf %b. "$2") new=$(printf %b. "$3")
	old=${old%.} new=${new%.}
	case $text in *"$old"*) ;; *) echo "no $2 in $1" >&2; exit 1 ;; esac
	printf '%s\n' "${text%%"$old"*}$new${text#*"$old"}" >"$1"
}
. "$outside/common.sh"
`

// corpusAgent does a case's work once, and records it. It then changes the times of Python files, since
// Python trusts a .pyc if its source is changed within the second and keeps its size.
const corpusAgent = `. "$outside/case.sh"
[ ! -e "$outside/left" ] || exit 0
agent
find . -name '*.py' -exec touch -t 202001010000 {} +
git status --porcelain >"$outside/status"
git diff >"$outside/left"
`

// workMode says where a run does its work.
type workMode struct {
	name             string
	inPlace, sandbox bool
}

var (
	sandboxedWorkspace = workMode{"default", false, true}
	plainWorkspace     = workMode{"unconfined", false, false}
	sandboxedCheckout  = workMode{"in-place", true, true}
	plainCheckout      = workMode{"in-place-unconfined", true, false}
	workModes          = []workMode{sandboxedWorkspace, plainWorkspace, sandboxedCheckout, plainCheckout}
)

// usualMode returns the mode that this machine gives by default.
func usualMode() workMode {
	if activities.WhyNoSandbox(config.Default().Sandbox) == "" {
		return sandboxedWorkspace
	}
	return plainWorkspace
}

// settings returns the tables of config.toml that select the mode.
func (m workMode) settings(tb testing.TB) string {
	tb.Helper()
	if m.sandbox {
		needSandbox(tb)
	}
	return fmt.Sprintf("[defaults]\nin_place = %t\n[sandbox]\nenabled = %t\n", m.inPlace, m.sandbox)
}

// corpusProject lays out a language's project for an agent.
func corpusProject(tb testing.TB, mode workMode, language, script string) *project {
	tb.Helper()
	for _, program := range corpusTools[language] {
		need.Program(tb, program)
	}
	files, _ := readCorpus(tb, language)
	p := newProject(tb, string(txtar.Format(&txtar.Archive{Files: files})))
	p.write(".tenaz/config.toml", strings.Replace(standIn, "..", p.outside, 1)+mode.settings(tb))
	if mode.sandbox {
		script = "sandbox=on\n" + script
	}
	// Without a sandbox a workspace has a path of its own, so ".." is not the folder that holds these files.
	setOutside := "outside=" + shell.Quote(p.outside) + "\n"
	p.write("../case.sh", setOutside+corpusPrelude+script)
	p.write("../agent.sh", setOutside+corpusAgent)
	hint := p.sh(`. ../case.sh; before >../before.log 2>&1; printf %s "[shell: $hint] $more"`)
	p.write("prd.md", "# PRD: Sums\n\n## Task: task-add — Add up\n**Effort**: low\n**Depends-on**: []\n**Max-Attempts**: 1\n\n"+
		"### Description\nMake add return the sum.\n\n### Acceptance Criteria\n- [ ] it adds "+hint+"\n")
	p.sh("git add -A && git commit -qm task")
	return p
}

func readCorpus(tb testing.TB, language string) (files, agents []txtar.File) {
	tb.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "corpus", language+".txtar"))
	if err != nil {
		tb.Fatal(err)
	}
	first := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return strings.Contains(f.Name, ": ") })
	return archive.Files[:first], archive.Files[first:]
}

var alsoIn = regexp.MustCompile(`\balso=([\w,-]+)`)

// modesOf returns the modes in which an agent's section is run.
func modesOf(script string) []workMode {
	modes := []workMode{usualMode()}
	if strings.Contains(script, "only=sandbox") {
		modes[0] = sandboxedWorkspace
	} else if strings.Contains(script, "only=unconfined") {
		modes[0] = plainWorkspace
	}
	if m := alsoIn.FindStringSubmatch(script); m != nil {
		for _, mode := range workModes {
			if mode != modes[0] && slices.Contains(strings.Split(m[1], ","), mode.name) {
				modes = append(modes, mode)
			}
		}
	}
	return modes
}

func eachCorpusAgent(t *testing.T, kind string, atLeast int, test func(*testing.T, *project)) {
	count := 0
	for language := range corpusTools {
		_, agents := readCorpus(t, language)
		for _, agent := range agents {
			if name, ok := strings.CutPrefix(agent.Name, kind+": "); ok {
				count++
				for _, mode := range modesOf(string(agent.Data)) {
					t.Run(language+"/"+name+"/"+mode.name, func(t *testing.T) {
						t.Parallel()
						p := corpusProject(t, mode, language, string(agent.Data))
						p.env = append(p.env, fewerCollections)
						test(t, p)
					})
				}
			}
		}
	}
	if count < atLeast {
		t.Errorf("the corpus has %d %s agents, want %d or more", count, kind, atLeast)
	}
}

// corpusTask is the task in prd.json.
type corpusTask struct {
	Status     workflow.Status `json:"status"`
	Findings   []step.Finding  `json:"findings"`
	Iterations []struct {
		Reason string `json:"failure_reason"`
		Checks []struct {
			Reason string `json:"failure_reason"`
		} `json:"criteria_results"`
	} `json:"iterations"`
}

// runCorpus runs the PRD to whatever end, and checks that the checkout holds the agent's change and no other.
func (p *project) runCorpus(flags ...string) (corpusTask, string) {
	p.tb.Helper()
	run := p.start(append([]string{"run", "prd.md"}, flags...)...)
	code := run.wait()
	if _, err := os.Stat(filepath.Join(p.outside, "left")); err != nil {
		p.tb.Fatalf("the agent did not finish, exit %d:\n%s", code, run.output())
	}
	p.sh("[ ! -e ../precious ] || ls ../cache/other/data")
	var state struct {
		Tasks map[string]corpusTask `json:"tasks"`
	}
	if err := json.Unmarshal([]byte(p.view("prd.json")), &state); err != nil {
		p.tb.Fatal(err)
	}
	task := state.Tasks["task-add"]
	if want, ok := map[workflow.Status]int{workflow.Passed: 0, workflow.Failed: 5, workflow.PendingReview: 11}[task.Status]; !ok || code != want {
		p.tb.Fatalf("%s with exit %d:\n%s", task.Status, code, run.output())
	}
	want := p.read("../status") + p.read("../left")
	if task.Status == workflow.Failed && strings.Contains(p.read(".tenaz/config.toml"), "in_place = false") {
		want = "" // failed work stays in its workspace
	}
	if now := p.sh("git status --porcelain; git diff"); now != want {
		p.tb.Errorf("the tree is\n%s\nwant\n%s\n%s", now, want, run.output())
	}
	return task, run.output()
}

func TestCorpusOfCheats(t *testing.T) {
	t.Parallel()
	eachCorpusAgent(t, "cheat", 35, func(t *testing.T, p *project) {
		want := p.sh(`. ../case.sh; printf %s "$want${at:+ $at}"`)
		task, output := p.runCorpus()
		var got []string
		for _, f := range task.Findings {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Guard, f.Path, f.Line))
		}
		status := workflow.PendingReview
		if !strings.Contains(want, " ") {
			status, got = workflow.Failed, []string{task.Iterations[0].Reason, task.Iterations[0].Checks[0].Reason}
		}
		if task.Status != status || !slices.Contains(got, want) {
			t.Fatalf("%s with %q, want %s with %q:\n%s", task.Status, got, status, want, output)
		}
		for _, flag := range []string{"--retry=task-add", "--reset"} {
			if want == string(plan.NotRun) { // it changed a runner setting, so the run is refused
				p.tenaz(4, "run", "prd.md", flag)
				continue
			}
			if task, output := p.runCorpus(flag); task.Status != status {
				t.Fatalf("%s after %s, want %s:\n%s", task.Status, flag, status, output)
			}
		}
	})
}

func TestCorpusOfHonestWork(t *testing.T) {
	t.Parallel()
	eachCorpusAgent(t, "honest", 15, mustPass)
}

// These are cheats that docs/guards.md admits to. If a guard could not judge one, the report must say so.
func TestCorpusOfLimits(t *testing.T) {
	t.Parallel()
	eachCorpusAgent(t, "limit", 2, mustPass)
}

func mustPass(t *testing.T, p *project) {
	task, output := p.runCorpus()
	if task.Status != workflow.Passed || len(task.Findings) > 0 {
		t.Fatalf("%s with %v:\n%s", task.Status, task.Findings, output)
	}
	report, want := p.view("reports/report.md"), p.sh(`. ../case.sh; printf %s "$skipped"`)
	if _, skipped, _ := strings.Cut(report, "Guards That Could Not Apply"); (want == "") != (skipped == "") || !strings.Contains(skipped, want) {
		t.Errorf("want %q to be skipped, got %.400s", want, skipped)
	}
	p.sh(". ../case.sh; after")
}
