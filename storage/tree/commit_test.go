package tree

import (
	"strings"
	"testing"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestCommittedFilesAsASnapshotSeesThem(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	// A file is written with the ending, and a checkout would give it checkedOut.
	for name, c := range map[string]struct{ setup, ending, checkedOut string }{
		"plain":          {"true", `\n`, "two\n"},
		"autocrlf":       {"git config core.autocrlf true", `\r\n`, "two\r\n"},
		"autocrlf on LF": {"git config core.autocrlf true", `\n`, "two\r\n"},
		"autocrlf input": {"git config core.autocrlf input", `\r\n`, "two\n"},
		"eol":            {"put .gitattributes '*.txt text eol=crlf'", `\r\n`, "two\r\n"},
		"lossy filter":   {"put .gitattributes '*.txt filter=f'; git config filter.f.clean 'tr -d !'", `!\n`, "two\n"},
		"two-way filter": {"put .gitattributes '*.txt filter=f'; git config filter.f.clean 'tr a-z A-Z'; git config filter.f.smudge 'tr A-Z a-z'", `\n`, "two\n"},
		"no file modes":  {"git config core.fileMode false; put same.txt; chmod +x same.txt", `\n`, "two\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q; "+c.setup)
			sh := func(script string) { p.sh(`say() { put "$1.txt" "$2` + c.ending + `"; }; ` + script) }
			sh("for f in same edited gone agent; do say $f one; done; put .tenaz/config.toml; ln -s same.txt link; save")
			base, since := p.snap(), p.head()
			sh("say same two; say edited two; say d/new two; rm gone.txt; put .tenaz/config.toml y; save; say edited three; say agent two; say stray one")
			now := p.snap()
			defer p.guardGit()()

			adopted := must(p.Adopt(t.Context(), base, now, since, p.head()))
			p.wantChanges(adopted, now, "modified agent.txt", "modified edited.txt", "added stray.txt")
			p.wantText(adopted, "edited.txt", c.checkedOut)

			committed := must(p.CommitTree(t.Context(), p.head(), now))
			p.wantChanges(committed, now, "modified agent.txt", "modified edited.txt", "added stray.txt")
			p.wantText(committed, "edited.txt", c.checkedOut)
			p.wantChanges(must(p.CommitTree(t.Context(), since, base)), base)
		})
	}
}

func TestCommitTreeShowsRealChangesOfForm(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put a 'x\r\n'; put run; put b`)
	checked := p.snap()
	p.sh(`put a 'x\n'; chmod +x run; rm b; put b/c; save`)
	p.wantChanges(checked, must(p.CommitTree(t.Context(), p.head(), checked)), "modified a", "deleted b", "added b/c", "modified run")
}

func TestAdoptWithoutAnEarlierCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; put a; put b")
	base := p.snap()
	p.sh("put a y; git add a; git commit -qm first; put b y")
	p.wantChanges(must(p.Adopt(t.Context(), base, p.snap(), "", p.head())), p.snap(), "modified b")

	p.sh("save; put b uncommitted")
	base, since := p.snap(), p.head()
	p.sh("put a z; git commit -q --amend -m rewritten a; git reflog expire --expire=now --all; git gc -q --prune=now; put c")
	p.sh("! git cat-file -e " + string(since))
	p.wantChanges(must(p.Adopt(t.Context(), base, p.snap(), since, p.head())), p.snap(), "added c")
}

func TestCommitsWithSubmodules(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, `git init -q ../lib; (cd ../lib; put a; put b; save); git init -q; git submodule -q add ../lib lib; save`)
	first, firstTree := p.head(), p.snap()
	adopts := func(script string, left ...string) {
		t.Helper()
		base, since := p.snap(), p.head()
		p.sh(script)
		p.wantChanges(must(p.Adopt(t.Context(), base, p.snap(), since, p.head())), p.snap(), left...)
	}
	p.wantChanges(must(p.CommitTree(t.Context(), first, firstTree)), firstTree)
	adopts("(cd lib; put a y; rm b; save); save; put lib/c", "added lib/c")
	p.wantChanges(must(p.CommitTree(t.Context(), first, p.snap())), firstTree)
	// As after a pull without git submodule update.
	adopts("git update-index --cacheinfo 160000," + strings.Repeat("1", 40) + ",lib; git commit -qm pulled")
	p.wantChanges(must(p.CommitTree(t.Context(), p.head(), p.snap())), p.snap())
	adopts("git rm -qf lib; save")
	adopts("git submodule -q add ../lib other; save")
}

func TestHeads(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	for _, script := range []string{"true", "git init -q"} {
		p := newProject(t, script)
		_, found := p.HeadAt(ctx, time.Now())
		if _, err := p.Resolve(ctx, "HEAD"); p.head() != "" || found || err == nil {
			t.Errorf("after %q there is a head", script)
		}
	}
	p := newProject(t, `git init -q; GIT_COMMITTER_DATE='1600000000 +0200' save one; git tag -am v1 v1
		export GIT_COMMITTER_DATE='1600000100 +0000'; put a; save two; export GIT_COMMITTER_DATE='1600000200 +0000'; git checkout -q v1`)
	one, two := step.Commit(p.sh("git rev-parse main~")), step.Commit(p.sh("git rev-parse main"))
	for seconds, want := range map[int64]step.Commit{-1: "", 0: one, 99: one, 100: two, 199: two, 500: one} {
		if got, found := p.HeadAt(ctx, time.Unix(1600000000+seconds, 0)); got != want || found != (want != "") {
			t.Errorf("at %d s: %q, %v; want %q", seconds, got, found, want)
		}
	}
	for rev, want := range map[string]step.Commit{
		"v1": one, "main": two, ":/two": two, string(two[:8]): two,
		"": "", "--all": "", "--git-dir": "", "^main": "", "v1..main": "", "main:a": "", "nope": "", strings.Repeat("1", 40): "",
	} {
		if got, err := p.Resolve(ctx, rev); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: %q, %v; want %q", rev, got, err, want)
		}
	}
}
