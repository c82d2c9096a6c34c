package workflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func together(t *testing.T, jobs int, tasks ...string) *world {
	scripts := map[string]script{}
	for _, spec := range tasks {
		scripts[spec[:1]] = script{"red", "green"}
	}
	w := newWorld(t, scripts, tasks...)
	w.begin.Options.Jobs, w.begin.Settings.Guards.Enabled = jobs, false
	return w
}

// of keeps one task's part of a story.
func of(task, story string) string {
	var words []string
	for word := range strings.FieldsSeq(story) {
		if strings.HasPrefix(word, task+".") || strings.HasPrefix(word, task+"=") || word[0] == '#' {
			words = append(words, strings.TrimPrefix(word, task+"."))
		}
	}
	return strings.Join(words, " ")
}

func TestOnlyAMergeThatGivesANewTreeIsVerified(t *testing.T) {
	got := together(t, 2, "a", "b").run()
	wantStory(t, of("a", got), "preflight agent verify coverage land a=passed")
	wantStory(t, of("b", got), "preflight agent verify coverage merge verify land b=passed")
}

func TestTheLongestChainStartsFirstAndOnItsDependenciesWork(t *testing.T) {
	w := together(t, 2, "a", "b", "c", "d:c")
	w.must(w.boot())
	w.workUntil(step.Preflight)
	if len(w.offers) != 2 || w.offers[0].TaskID != "c" || w.offers[0].Workspace == w.offers[1].Workspace {
		t.Fatalf("first came %+v", w.offers)
	}
	for w.offers[0].TaskID != "d" {
		w.work()
	}
	if d := w.offers[0]; d.Input == "tree0" || d.Workspace > 2 {
		t.Errorf("d starts on %s in workspace %d", d.Input, d.Workspace)
	}
}

func TestOnlyAFirstConflictIsFree(t *testing.T) {
	w := together(t, 2, "0", "a")
	w.clashes = map[plan.TaskID]int{"a": 1}
	wantStory(t, of("a", w.run()), "preflight agent verify coverage merge agent verify coverage land a=passed")

	// The second conflict is with a task that lands while the first is being resolved.
	w = together(t, 2, "0", "a", "z:0")
	w.clashes, w.begin.Plan.Tasks[1].MaxAttempts = map[plan.TaskID]int{"a": 2}, 1
	w.must(w.boot())
	for w.clashes["a"] == 2 {
		w.work()
	}
	for w.engine.state.tasks["z"].status != Passed {
		// Put a's steps last, so that it is still at work when the other lands.
		slices.SortStableFunc(w.offers, func(x, y step.Step) int { return strings.Compare(string(y.TaskID), string(x.TaskID)) })
		w.work()
	}
	w.finish()
	wantStory(t, of("a", story(w.history)), "preflight agent verify coverage merge agent verify coverage merge #1:merge_conflict a=failed")
	if s := w.engine.state; s.Tree != "tree2" || s.tasks["a"].shelf == nil || len(s.Leftovers) > 0 {
		t.Errorf("the user's tree is %s, with leftovers %v", s.Tree, s.Leftovers)
	}
}

func TestATaskThatCallsTheUsersServerRunsInPlaceAndAlone(t *testing.T) {
	for command, want := range map[string]step.Placement{
		"curl localhost:3000/x": step.InPlace, "curl http://[::1]/": step.InPlace,
		"curl 127.0.0.1:8080/x": step.Isolated, "curl https://example.com:3000": step.Isolated,
	} {
		w := together(t, 3, "a", "b", "c")
		w.begin.Plan.Tasks[1].Criteria[0].Hints[0].Command = command
		w.begin.Settings.Services = []config.Service{{Ready: "http://localhost:8080/"}}
		w.must(w.boot())
		for len(w.offers) == 0 || w.offers[0].TaskID != "b" {
			w.work()
		}
		if got, alone := w.offers[0].Placement, len(w.engine.state.active) == 1; got != want || alone != (want == step.InPlace) {
			t.Errorf("%s: %s, alone: %v", command, got, alone)
		}
		w.finish()
	}
}

func TestWorkLandsOnlyOnItsOwnBranch(t *testing.T) {
	for name, c := range map[string]struct {
		branch step.Branch
		retry  []plan.TaskID
		want   string
	}{
		"still away":    {branch: "hotfix", want: "END:paused"},
		"back":          {branch: "feature", want: "a.land a=passed complete END:passed"},
		"moved by hand": {branch: "hotfix", retry: []plan.TaskID{"a"}, want: "a=passed complete END:passed"},
	} {
		w := together(t, 1, "a")
		w.workspaces, w.branch = true, "feature"
		w.must(w.boot())
		w.workUntil(step.Agent)
		w.branch = "hotfix"
		w.finish()
		if s := w.engine.state; s.ended.Outcome != Paused || s.ended.Fault.Kind != step.OtherBranch || w.edits > 0 {
			t.Fatalf("%s: %s", name, story(w.history))
		}
		w.branch, w.begin.Options.Retry = c.branch, c.retry
		w.must(w.boot())
		w.finish()
		if got := story(w.history); !strings.HasSuffix(got, c.want) || w.calls[fmt.Sprint(plan.TaskID("a"), 1)] != 1 {
			t.Errorf("%s: %s, after calls %v", name, got, w.calls)
		}
	}
}
