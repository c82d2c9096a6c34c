package tree

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// mirrored returns a workspace that has the project's tree and ignored files.
func (p *project) mirrored() (*project, *Mirror, step.Scope) {
	ctx := p.t.Context()
	scope := step.Scope{Rules: must(p.Rules(ctx, "")), Holds: p.snap()}
	root := p.t.TempDir()
	w := &project{must(p.In(storage.Checkout{Root: root, GitDir: root + "/.git", Store: p.t.TempDir()})), p.t, root}
	m := must(NewMirror(ctx, p.Repo, w.Repo, scope, time.Now()))
	ok(p.t, w.LayOut(ctx, scope.Holds, scope))
	must(m.Refresh(ctx, scope))
	return w, m, scope
}

const (
	withIgnored = `git init -q; put .gitignore 'deps\n*.env\nout'; put src/main; put a.env; put deps/x/1 one; put deps/x/2; ln -s x/1 deps/link`
	listFiles   = `find . -name .git -prune -o \( -type f -o -type l \) -exec cksum {} + | sort`
)

func TestTakeBackAndRefreshRestoreTheUsersFiles(t *testing.T) {
	t.Parallel()
	for agent, want := range map[string][]string{
		"true":                            nil,
		"echo two >deps/x/1":              {"deps/x/1"},
		"rm -r deps a.env":                nil,
		"rm deps/x/2":                     nil,
		"put out/built; put b.env":        {"b.env", "out", "out/built"},
		"mv deps/x deps/y":                {"deps/y"},
		"rm -r deps; ln -s src deps":      {"deps"},
		"rm a.env; put a.env/x":           {"a.env", "a.env/x"},
		"put src/.git/hook; put .tenaz/x": {".tenaz/x", "src/.git", "src/.git/hook"},
	} {
		p := newProject(t, withIgnored)
		before := p.sh(listFiles)
		w, m, scope := p.mirrored()
		since := must(m.Now())
		w.sh(agent)
		got := must(m.TakeBack(t.Context(), scope, since))
		must(m.Refresh(t.Context(), scope))
		if slices.Sort(got); !slices.Equal(got, want) || w.sh(listFiles) != before || p.sh(listFiles) != before {
			t.Errorf("%s: took back %q, and left:\n%s", agent, got, w.sh(listFiles))
		}
	}
}

func TestRefreshFollowsTheUserAndKeepsWhatChecksBuilt(t *testing.T) {
	t.Parallel()
	p := newProject(t, withIgnored)
	w, m, scope := p.mirrored()
	w.sh("put out/built")
	p.sh("put deps/x/1 changed; rm deps/x/2; put deps/new")
	touched := must(m.Refresh(t.Context(), scope))
	slices.Sort(touched)
	same(t, touched, "deps/new", "deps/x/1", "deps/x/2")
	// A copy is never newer than the source files, which a build tool would take for up to date.
	w.sh("test -f out/built -a ! -e deps/x/2 -a src/main -nt deps/x/1 && grep changed deps/link")
	same(t, must(m.Refresh(t.Context(), scope)))
}

func TestAWorkspaceHasTheHistoryAndACleanStatus(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q -b topic; git config core.autocrlf true; put .gitignore '*.log'; put d/kept.log; put crlf 'a\r\n'
		git add -f .; save; git tag v1; put draft new; rm d/kept.log`)
	w, _, scope := p.mirrored()
	for range 2 {
		ok(t, w.ResetGit(t.Context(), p.Repo, scope.Rules))
		must(w.CommitAll(t.Context(), nil))
		same(t, []string{w.sh("git status --short"), w.sh("git branch --show-current"), w.sh("git diff --name-only v1")}, "", "topic", "d/kept.log\ndraft")
		// What an agent configures must not run outside its sandbox.
		w.sh(`git config filter.x.clean 'touch ran'; echo '* filter=x' >.git/info/attributes; touch crlf`)
	}
	if _, err := os.Stat(w.abs("ran")); err == nil {
		t.Error("the agent's filter ran")
	}
}

// BenchmarkSpeedWorkspace measures making a used workspace ready for the next task, with 100,000 ignored files.
func BenchmarkSpeedWorkspace(b *testing.B) {
	p := newProject(b, "git init -q; put .gitignore node_modules; put main; save")
	for dir := range 5000 {
		ok(b, os.MkdirAll(p.abs(fmt.Sprintf("node_modules/%d/%d", dir/10, dir)), 0o755))
		for file := range 20 {
			ok(b, os.WriteFile(p.abs(fmt.Sprintf("node_modules/%d/%d/%d.js", dir/10, dir, file)), []byte("x"), 0o644))
		}
	}
	began := time.Now()
	w, m, scope := p.mirrored()
	first := time.Since(began)
	var ours, takeBack, status time.Duration
	for b.Loop() {
		since := must(m.Now())
		began = time.Now()
		must(m.TakeBack(b.Context(), scope, since))
		takeBack += time.Since(began)

		began = time.Now()
		ok(b, w.LayOut(b.Context(), scope.Holds, scope))
		ok(b, w.ResetGit(b.Context(), p.Repo, scope.Rules))
		must(w.CommitAll(b.Context(), nil))
		must(m.Refresh(b.Context(), scope))
		ours += time.Since(began)

		began = time.Now()
		p.sh("git status --ignored")
		status += time.Since(began)
	}
	b.ReportMetric(float64(ours)/float64(status), "x-git-status")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s/ready")
	b.ReportMetric(takeBack.Seconds()/float64(b.N), "s/take-back")
	b.ReportMetric(first.Seconds(), "s/first")
}
