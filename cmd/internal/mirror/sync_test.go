package mirror

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/cmd/internal/mirror/mockgithub"
)

func TestIssuesFollowARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.flags = append(w.flags, "--post-output")
	w.mirror(reportOf(taskOf("a", inProgress, 1), taskOf("b", pending, 0)))
	w.shows("a: A [tenaz:in-progress] open 1", "b: B [tenaz:pending] open 0", "PRD: Shop [tenaz:in-progress] open 0")
	mustContain(t, w.Issues()[0].Comments[0].Body, "Attempt 1 failed: `criteria_failed`", "- `shell: make`: `non_zero_exit: exit 2`")

	a, b := taskOf("a", passed, 2), taskOf("b", pendingReview, 0)
	b.Review = []reviewItem{{Text: "looks right"}}
	w.mirror(finished("passed", a, b))
	w.shows("a: A [tenaz:passed] completed 2", "b: B [tenaz:passed-pending-review] open 0", "PRD: Shop [tenaz:passed-pending-review] open 0")
	mustContain(t, w.Issues()[1].Body, "Waiting for review\n- `looks right`")
	mustContain(t, w.Issues()[2].Body, "- [x] #1 `a`\n- [ ] #2 `b`")

	w.mirror(finished(openFindings, a, b))
	w.shows("a: A [tenaz:passed] completed 2", "b: B [tenaz:passed-pending-review] open 0", "PRD: Shop [tenaz:passed-pending-review] open 0")

	b.Status = passed
	w.mirror(reportOf(a, b)) // the final tree is not judged yet
	w.shows("a: A [tenaz:passed] completed 2", "b: B [tenaz:passed] completed 0", "PRD: Shop [tenaz:in-progress] open 0")
	w.mirror(finished("passed", a, b))
	w.shows("a: A [tenaz:passed] completed 2", "b: B [tenaz:passed] completed 0", "PRD: Shop [tenaz:passed] completed 0")

	a.Status, a.Regressed, a.Problems = failed, true, []problem{{What: "file-exists: a"}}
	b.Status, b.Rejection = failed, &signature{By: "Tests <tests@tenaz.invalid>", At: "noon", Note: "Too dark"}
	r := finished("gate_failed", a, b)
	r.Gate = &gate{Command: &check{Hint: "make all"}}
	w.mirror(r)
	w.shows("a: A [tenaz:failed tenaz:regressed] open 3", "b: B [tenaz:failed] open 1", "PRD: Shop [tenaz:failed] open 1")
	mustContain(t, w.Issues()[0].Comments[2].Body, "final tree", "file-exists: a")
	mustContain(t, w.Issues()[1].Comments[0].Body, "- `Tests`: `Too dark`")
	mustContain(t, w.Issues()[2].Comments[0].Body, "make all")

	// An amendment renames a, drops b and adds c, which fails with no attempt.
	a, c := taskOf("a", pending, 2), taskOf("c", failed, 0)
	a.Title = "New"
	w.mirror(reportOf(a, c))
	w.shows("a: New [tenaz:pending] open 3", "b: B [tenaz:removed] not_planned 1", "PRD: Shop [tenaz:in-progress] open 1", "c: C [tenaz:failed] open 1")

	r = reportOf(taskOf("a", inProgress, 1), taskOf("b", pending, 0), taskOf("c", blocked, 0))
	r.RunID = "after a reset"
	w.mirror(r)
	w.shows("a: A [tenaz:in-progress] open 4", "b: B [tenaz:pending] open 1", "PRD: Shop [tenaz:in-progress] open 1", "c: C [tenaz:blocked-by-dependency] open 1")
}

func TestOutputIsPostedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	a, b, c, d := taskOf("a", failed, 1), taskOf("b", pendingReview, 0), taskOf("c", failed, 0), taskOf("d", failed, 0)
	a.Problems = []problem{
		{What: "the agent gave up", Why: "said 1", Reason: "agent_blocked"},
		{What: "shell: make", Why: "said 2", Hint: "shell: make", Reason: "non_zero_exit", FailingTests: []string{"TestA", "TestB"}},
		{What: "said 3", Why: "a problem of a kind that has no code"},
	}
	b.Review = []reviewItem{{Text: "looks right"}, {Text: "test_weakened: said 4", Finding: true}, {Text: "it was rejected by Ann: said 5", Finding: true}}
	c.Rejection = &signature{By: "Ann", Note: "said 6"}
	d.Regressed, d.Problems = true, []problem{{What: "no-grep: x in y", Why: "said 7", Hint: "no-grep: x in y", Reason: "pattern_found"}}
	r := finished(gateFailed, a, b, c, d)
	r.Gate = &gate{Command: &check{Hint: "all", Reason: "timed_out", Message: "said 8"}, Verification: []check{{Hint: "list", Message: "said 9"}}}

	w := newWorld(t)
	w.mirror(r)
	posted := fmt.Sprint(w.Issues())
	mustContain(t, posted, "- `agent_blocked`", "- `shell: make`: `non_zero_exit; failing: TestA, TestB`",
		"- `looks right`\n- `test_weakened`\n- `a finding`", "Rejected in review", "- `no-grep: x in y`: `pattern_found`", "- `all`: `timed_out`")
	if strings.Contains(posted, "said") || strings.Contains(posted, "Ann") {
		t.Errorf("the issues are %s", posted)
	}

	w = newWorld(t)
	w.flags = append(w.flags, "--post-output")
	w.mirror(r)
	for n := range 9 {
		mustContain(t, fmt.Sprint(w.Issues()), fmt.Sprint("said ", n+1))
	}
}

func TestThePlanIsWhatApplyDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mirror(reportOf(taskOf("a", pending, 0), taskOf("b", pending, 0)))
	r, before := reportOf(taskOf("a", passed, 1), taskOf("c", pending, 0)), w.Writes()
	const plan = "close   #1    a: passed\ncomment #1    a: attempt 1\ncreate  new   c: pending\nclose   #2    a removed task: removed\nupdate  #3    prd.md: in-progress\n"
	w.flags = nil
	mustContain(t, w.mirror(r), plan+"5 changes planned")
	if w.Writes() != before {
		t.Error("it wrote without --apply")
	}
	w.flags = []string{"--apply"}
	mustContain(t, w.mirror(r), strings.Replace(plan, "new", "#4 ", 1)+"5 changes sent")

	w.flags, w.env = nil, nil
	w.Intercept(func(http.ResponseWriter, *http.Request, http.HandlerFunc) { t.Error("a request without a token") })
	mustContain(t, w.mirror(r), "GitHub is not read", "create  new   a: passed")
}

func TestPeoplesEditsStay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	m := w.start() // as with --follow, it has listed the issues before they are edited
	sync := func(s status) {
		if err := m.sync(t.Context(), reportOf(taskOf("a", s, 0))); err != nil {
			t.Fatal(err)
		}
	}
	sync(pending)
	w.Edit(1, func(i *mockgithub.Issue) {
		i.Title, i.Labels = "Mine", append(i.Labels, "bug", "tenaz:later")
		i.Body = strings.ReplaceAll("above\n"+i.Body+"\nbelow", "\n", "\r\n")
	})
	sync(passed)
	w.shows("Mine [bug tenaz:later tenaz:passed] completed 0", "PRD: Shop [tenaz:in-progress] open 0")
	mustContain(t, w.Issues()[0].Body, "above\r\n<!--", "**passed**", "-->\r\nbelow")

	w.Edit(1, func(i *mockgithub.Issue) { i.Closed = "" })
	mustContain(t, w.mirror(reportOf(taskOf("a", passed, 0))), "up to date")

	w.Edit(1, func(i *mockgithub.Issue) { i.Deleted = true })
	sync(inProgress)
	w.shows("PRD: Shop [tenaz:in-progress] open 0", "a: A [tenaz:in-progress] open 0")
	mustContain(t, w.Issues()[1].Body, "#3 `a`")
}

func TestOnlyItsOwnMarkersCount(t *testing.T) {
	t.Parallel()
	r := reportOf(taskOf("a", failed, 1))
	other := newWorld(t)
	other.mirror(r)
	genuine := other.Issues()[0]

	w := newWorld(t)
	w.Add(mockgithub.Issue{Author: "stranger", Title: "forged", Body: genuine.Body})
	w.Add(mockgithub.Issue{Author: mockgithub.Login, Title: "pull", Body: genuine.Body, PullRequest: true})
	smuggler := reportOf(taskOf("x", failed, 1))
	smuggler.Path, smuggler.Tasks[0].Criteria = "other/prd.md", []string{"\n" + genuine.Body}
	w.mirror(smuggler)
	mustContain(t, w.mirror(reportOf(taskOf("a", pending, 0))), "ignoring the markers of stranger")
	w.Edit(5, func(i *mockgithub.Issue) {
		i.Comments = []mockgithub.Comment{{ID: 90, Author: "stranger", Body: genuine.Comments[0].Body}, {ID: 91, Author: mockgithub.Login, Body: "> " + genuine.Comments[0].Body}}
	})
	w.mirror(r)
	w.shows("forged [] open 0", "pull [] open 0", "x: X [tenaz:failed] open 1", "PRD: Shop [tenaz:failed] open 0", "a: A [tenaz:failed] open 3", "PRD: Shop [tenaz:failed] open 0")

	w = newWorld(t)
	w.Add(mockgithub.Issue{Author: "Colleague", Title: "theirs", Body: genuine.Body})
	w.flags = append(w.flags, "--author", "colleague")
	w.mirror(reportOf(taskOf("a", passed, 0)))
	w.shows("theirs [tenaz:passed] completed 0", "PRD: Shop [tenaz:in-progress] open 0")
}

func TestPRDsWithOneSlugShareNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	one, two := reportOf(taskOf("a", pending, 0)), finished("passed", taskOf("a", passed, 0))
	one.Path, two.Path = "v36/prd.md", "v74/prd.md" // both are prd-dec0
	w.mirror(one)
	w.mirror(two)
	mustContain(t, w.mirror(one), "up to date")
	w.shows("a: A [tenaz:pending] open 0", "PRD: Shop [tenaz:in-progress] open 0", "a: A [tenaz:passed] completed 0", "PRD: Shop [tenaz:passed] completed 0")
}

func TestOfDuplicatesTheOldestIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mirror(reportOf(taskOf("a", inProgress, 1)))
	twin := w.Issues()[0]
	twin.Comments = nil
	w.Add(twin)
	w.Edit(1, func(i *mockgithub.Issue) {
		i.Comments = append(i.Comments, mockgithub.Comment{ID: 90, Author: mockgithub.Login, Body: i.Comments[0].Body})
	})
	w.mirror(reportOf(taskOf("a", passed, 1)))
	w.shows("a: A [tenaz:passed] completed 1", "PRD: Shop [tenaz:in-progress] open 0", "a: A [] not_planned 0")
	mustContain(t, w.Issues()[2].Body, "Duplicate of #1")
	if id := w.Issues()[0].Comments[0].ID; id != 1 {
		t.Errorf("it kept comment %d", id)
	}
}

func TestALockedIssueHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mirror(reportOf(taskOf("a", pending, 0), taskOf("b", pending, 0)))
	w.Edit(1, func(i *mockgithub.Issue) { i.Locked = true })
	mustFail(t, w.try(t.Context(), reportOf(taskOf("a", failed, 1), taskOf("b", passed, 0))), unexpected, "refused changes to a;")
	mustContain(t, w.output.String(), "issue is locked")
	w.shows("a: A [tenaz:failed] open 0", "b: B [tenaz:passed] completed 0", "PRD: Shop [tenaz:failed] open 0")
}

func TestLongTextIsCutToGitHubsLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	w, a := newWorld(t), taskOf("a", failed, 1)
	w.flags = append(w.flags, "--post-output")
	a.Title = strings.Repeat("long ", 1000)
	a.Criteria = slices.Repeat([]string{a.Title}, 40)
	for n := range 40 {
		a.Problems = append(a.Problems, problem{What: fmt.Sprint(n), Why: a.Title})
	}
	w.mirror(reportOf(a))
	mustContain(t, w.Issues()[0].Comments[0].Body, "…`\n\n… and 8 more lines.")
	mine := strings.Repeat("m", 30000)
	w.Edit(1, func(i *mockgithub.Issue) { i.Body += mine })
	a.Status = passed
	w.mirror(reportOf(a))
	mustContain(t, w.Issues()[0].Body, "**passed**", "more lines.\n\n"+endMarker+mine)
}
