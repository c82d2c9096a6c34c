package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestSnapshotIsTheTreeThatGitWouldCommit(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q --object-format="+format)
			for _, script := range []string{
				`true`,
				`put a/b/c; put a.txt; put a-b; put empty ''; put run; chmod +x run; ln -s a link; ln -s nowhere dangling`,
				`put -rf; put ':(glob)*'; put '"quoted\"'; put ' é '; put 'new
line'; put nl '\n'; mkfifo pipe; mkdir hollow`,
				`rm a.txt; put a.txt/inner; rm -r a; put a; chmod -x run; rm link; put link`,
				`rm -r a.txt a; put a.txt y; put a/b/c z; head -c 17000000 /dev/zero > big`,
				`rm -rf ./*`,
				`put again`,
			} {
				p.sh(script)
				same(t, []string{string(p.snap())}, p.sh("git add -A; git write-tree"))
			}
		})
	}
}

func TestAChangeCannotHide(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	const edit, add = "; put src/a.go 'two\\n'", "; put src/new.go"
	const edited, added = "modified src/a.go", "added src/new.go"
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"assume-unchanged":  {"git update-index --assume-unchanged src/a.go" + edit, []string{edited}},
		"skip-worktree":     {"git update-index --skip-worktree src/a.go" + edit, []string{edited}},
		"skip and delete":   {"git update-index --skip-worktree src/a.go; rm src/a.go", []string{"deleted src/a.go"}},
		"untrack":           {"git rm -q --cached src/a.go; echo a.go >> .git/info/exclude" + edit, []string{edited}},
		"untrack ignored":   {"git rm -q --cached kept.log; put kept.log y", []string{"modified kept.log"}},
		"gitignore":         {"echo new.go >> .gitignore" + add, []string{"modified .gitignore", added}},
		"nested gitignore":  {"put src/.gitignore '*'" + add, []string{"added src/.gitignore", added}},
		"exclude":           {"echo src >> .git/info/exclude" + add, []string{added}},
		"excludesFile":      {"put ../x new.go; git config core.excludesFile ../x" + add, []string{added}},
		"ignoreCase":        {"git config core.ignoreCase true; put new.LOG", []string{"added new.LOG"}},
		"clean filter":      {"put .git/info/attributes '* filter=f'; git config filter.f.clean 'echo one'" + edit, []string{edited}},
		"eol":               {`put .gitattributes '* text'; put src/a.go 'one\r\n'`, []string{"added .gitattributes", edited}},
		"autocrlf":          {`git config core.autocrlf true; put src/a.go 'one\r\n'`, []string{edited}},
		"fileMode":          {"git config core.fileMode false; chmod +x src/a.go", []string{edited}},
		"ignoreStat":        {"git config core.ignoreStat true; git config core.fsmonitor /usr/bin/true; git add -A" + edit, []string{edited}},
		"restored mtime":    {"git config core.trustctime false" + edit + "; touch -t 202001010000 src/a.go", []string{edited}},
		"commit":            {"true" + edit + "; save", []string{edited}},
		"replace ref":       {"true" + edit + "; git replace $(git hash-object -w src/a.go) $(git rev-parse HEAD:src/a.go)", []string{edited}},
		"core.worktree":     {"mkdir ../other; git config core.worktree ../../other" + edit, []string{edited}},
		"git init":          {"git init -q src; echo '*' > src/.git/info/exclude" + edit + add, []string{edited, added}},
		"broken .git":       {"put src/.git/HEAD; put src/.git/index" + edit, []string{edited}},
		"source named bulk": {"git rm -qr --cached build; echo build >> .git/info/exclude; put build/b.go y; put build/c.go", []string{"modified build/b.go", "added build/c.go"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, `git init -q; put src/a.go 'one\n'; touch -t 202001010000 src/a.go; put build/b.go
				put .gitignore '*.log\n'; put kept.log; git add -f kept.log; save`)
			scope := p.scope()
			base := p.snapIn(scope)
			p.sh(c.script)
			after := p.snapIn(scope)
			p.wantChanges(base, after, c.want...)
			ok(t, os.Remove(p.indexPath()))
			p.wantChanges(after, p.snapIn(scope))
		})
	}
}

func TestAnEditInTheSameClockTickIsSeen(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a")
	p.snap()
	// Where the clock is coarse, the file's stamp may equal the snapshot's.
	file := must(stampOf(p.abs("a")))
	if later := (stamp{Ctime: file.Ctime + 1, Device: file.Device}); file.before(file) || !file.before(later) {
		t.Error("a stamp must count only once the clock has moved past it")
	}
	mtime := must(os.Stat(p.abs("a"))).ModTime()
	for i := range 10 {
		ok(t, os.WriteFile(p.abs("a"), fmt.Append(nil, i), 0o644))
		ok(t, os.Chtimes(p.abs("a"), mtime, mtime))
		p.wantText(p.snap(), "a", fmt.Sprint(i))
	}
}

func TestUsersGitFilesStayAsTheyWere(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put a; put b; save one; put a y; save two
		git config core.splitIndex true; git config core.untrackedCache true; git update-index --split-index; put b z
		for hook in post-index-change post-checkout reference-transaction monitor; do
			put .git/hooks/$hook '#!/bin/sh\ntouch .git/hook-ran\n'; chmod +x .git/hooks/$hook
		done
		git config core.fsmonitor .git/hooks/monitor`)
	defer p.guardGit()()
	ctx := t.Context()
	now := p.snapIn(p.scope())
	first := must(p.Resolve(ctx, "HEAD~"))
	old := must(p.CommitTree(ctx, first, now))
	p.wantChanges(old, must(p.Adopt(ctx, old, now, first, p.head())), "modified a")
	ok(t, p.Preview(ctx, io.Discard, old, now, "a"))
	same(t, must(p.Apply(ctx, now, old)))
	same(t, must(p.Ignored(ctx, []string{"a"})))
}

func TestSnapshotsOutliveTheUsersObjects(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; put a committed; save; put b staged; git add b")
	before := p.snap()
	p.sh(`git checkout -q --orphan fresh; git rm -qrf .; save; git branch -qD main
		git reflog expire --expire=now --all; git gc -q --prune=now`)
	p = p.at(".")
	p.wantText(before, "a", "committed")
	p.wantText(before, "b", "staged")
	p.wantFiles(p.snap())
}

func TestKindsOfCheckout(t *testing.T) {
	t.Parallel()
	t.Run("outside git, then inside", func(t *testing.T) {
		p := newProject(t, `put a; put .gitignore '*.log'; put x.log; put .tenaz/config.toml; put sub/.tenaz/b`)
		before := p.snap()
		p.wantFiles(before, ".gitignore", "a", "sub/.tenaz/b")
		p.sh("git init -q --object-format=sha256; git add -f x.log; save")
		for _, p := range []*project{p, p.at(".")} {
			p.wantChanges(before, p.snap(), "added x.log")
			p.wantChanges(p.snap(), must(p.CommitTree(t.Context(), p.head(), p.snap())))
		}
	})
	t.Run("linked worktree", func(t *testing.T) {
		p := newProject(t, `git init -q; put a; save; git worktree add -q ../linked; put ../linked/b; put ../linked/c; echo c >> .git/info/exclude`)
		linked := p.at("../linked")
		linked.wantFiles(linked.snap(), "a", "b")
		p.wantFiles(p.snap(), "a")
	})
	t.Run("git folder in the work tree", func(t *testing.T) {
		p := newProject(t, `git init -q --separate-git-dir=meta; put a`)
		p.wantFiles(p.snap(), "a")
	})
	t.Run("sparse", func(t *testing.T) {
		p := newProject(t, `git init -q; put in/a; put away/b; save; git sparse-checkout set --sparse-index in`)
		defer p.guardGit()()
		p.wantFiles(p.snap(), "in/a")
		p.wantFiles(must(p.CommitTree(t.Context(), p.head(), p.snap())), "in/a")
	})
	t.Run("nested repositories", func(t *testing.T) {
		p := newProject(t, `git init -q ../lib; (cd ../lib; put l; put l.log; save)
			git init -q; git submodule -q add ../lib lib; put .gitignore '*.log'; save; git init -q unborn; put unborn/u; put unborn/u.log`)
		before := p.snap()
		p.wantFiles(before, ".gitignore", ".gitmodules", "lib/l", "lib/l.log", "unborn/u")
		p.sh("put lib/l y; put unborn/u y")
		p.wantChanges(before, p.snap(), "modified lib/l", "modified unborn/u")
	})
	t.Run("names that git will not track", func(t *testing.T) {
		p := newProject(t, `put a/.GIT/x; ln -s a .gitmodules; put 'git~1'`)
		p.wantFiles(p.snap(), "git~1")
	})
}

func TestInheritedGitVariablesAreIgnored(t *testing.T) {
	p := newProject(t, "git init -q; put .gitignore '*.log'; put a.log; git add -f a.log; save")
	head := p.head()
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"} {
		t.Setenv(name, t.TempDir())
	}
	p = p.at(".")
	p.wantFiles(p.snap(), ".gitignore", "a.log")
	same(t, []string{string(p.head())}, string(head))
}

func TestSnapshotRecovers(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	for name, damage := range map[string]string{
		"missing index":   "rm stamps",
		"empty index":     ": > stamps",
		"damaged index":   "printf XX | dd of=stamps bs=1 seek=250 conv=notrunc",
		"lost objects":    "rm -f objects/pack/pack-*",
		"git killed":      "put index.lock; put scratch/index.lock; put objects/pack/tmp_pack_x",
		"killed mid-pack": "rm stamps; for f in objects/pack/*.idx; do mv $f ${f%idx}keep; done",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q; put a one; put d/b two; save")
			p.snap()
			p.sh("cd .git/tenaz/trees; " + damage)
			p.snap()
			p.sh("put c")
			after := p.snap()
			p.wantText(after, "d/b", "two")
			p.wantChanges(must(p.CommitTree(t.Context(), p.head(), p.snap())), after, "added c")
			p.sh("put a three")
			p.wantText(must(p.CommitTree(t.Context(), p.head(), p.snap())), "a", "one")
			same(t, must(filepath.Glob(p.packDir()+"/tmp_*")))
		})
	}
}

func TestJoiningPacksKeepsEveryTree(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "")
	var trees []step.Tree
	for i := range maxPacks + 2 {
		ok(t, os.WriteFile(p.abs("a"), fmt.Append(nil, i), 0o644))
		trees = append(trees, p.snap())
	}
	if packs := must(filepath.Glob(p.packDir() + "/*.pack")); len(packs) > 5 {
		t.Errorf("%d packs are left", len(packs))
	}
	for i, tree := range trees {
		p.wantText(tree, "a", fmt.Sprint(i))
	}
}

func TestUnreadableFiles(t *testing.T) {
	// Root can read anything.
	if os.Geteuid() == 0 {
		const nobody = 65534
		if err := syscall.Setreuid(-1, nobody); err != nil {
			t.Skipf("cannot give up root: %v", err)
		}
		t.Cleanup(func() { ok(t, syscall.Setreuid(-1, 0)) })
		t.Setenv("TMPDIR", "/tmp")
		if err := exec.Command("git", "version").Run(); err != nil {
			t.Skipf("this git runs only as root: %v", err)
		}
	}
	// A shell would take root back, so Go makes the files.
	p := (&project{t: t, top: must(filepath.EvalSymlinks(t.TempDir()))}).at(".")
	for _, path := range []string{"a", "secret", "shut/b", "blind/c"} {
		ok(t, storage.WriteFile(p.abs(path), nil))
	}
	before := p.snap()
	chmod := func(path string, perm fs.FileMode) {
		ok(t, os.Chmod(p.abs(path), perm))
		t.Cleanup(func() { ok(t, os.Chmod(p.abs(path), 0o755)) })
	}
	chmod("secret", 0)
	chmod("shut", 0)
	p.wantChanges(before, p.snap(), "deleted secret", "deleted shut/b")
	chmod("blind", 0o111)
	if _, err := p.Snapshot(t.Context(), step.Scope{}); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "blind") {
		t.Errorf("a folder that hides usable files: %v", err)
	}
}

func TestConcurrentSnapshotsOfAChangingTree(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "git init -q; put steady")
	ctx, stop := context.WithCancel(t.Context())
	var churn, snapshots sync.WaitGroup
	churn.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			path := p.abs(fmt.Sprint("churn", i%5))
			os.RemoveAll(path)
			if i%2 == 0 && os.Mkdir(path, 0o755) == nil {
				path += "/inner"
			}
			_ = os.WriteFile(path, fmt.Append(nil, i), 0o644)
		}
	})
	for _, repo := range []*Repo{p.Repo, p.Repo, p.at(".").Repo} {
		snapshots.Go(func() {
			for range 8 {
				tree, err := repo.Snapshot(t.Context(), step.Scope{})
				if err != nil {
					t.Error(err)
					return
				}
				p.wantText(tree, "steady", "x")
			}
		})
	}
	snapshots.Wait()
	stop()
	churn.Wait()
	same(t, []string{string(p.snap())}, p.sh("git add -A; git write-tree"))
}

func TestAFileThatShrinksIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a 12345")
	s := must(openSource(p.abs("a")))
	defer func() { ok(t, s.close()) }()
	ok(t, os.Truncate(p.abs("a"), 2))
	var sent strings.Builder
	if _, whole, err := s.copyTo(&sent, p.newHash()); whole || err != nil || sent.Len() != 5 {
		t.Errorf("whole %v, sent %q, error %v", whole, &sent, err)
	}
}

func TestWaitingForTheLockEndsWithTheContext(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a")
	defer must(p.lock(t.Context()))()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := p.Snapshot(ctx, step.Scope{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
