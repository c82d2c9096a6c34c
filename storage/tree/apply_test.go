package tree

import (
	"os"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

// change returns the trees before and after a script, and puts the files back.
func (p *project) change(script string) (from, to step.Tree) {
	p.t.Helper()
	from = p.snap()
	p.sh(script)
	to = p.snap()
	same(p.t, must(p.Apply(p.t.Context(), to, from)))
	p.wantChanges(from, p.snap())
	return from, to
}

func TestApplyCanBeRepeatedFromAnyPoint(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, oldFiles)
	from, to := p.change(newFiles)
	finish := func() {
		t.Helper()
		same(t, must(p.Apply(t.Context(), from, to)))
		p.wantChanges(to, p.snap())
		same(t, strings.Fields(p.sh("find . -name .tenaz -prune -o -type d -empty -print")))
		same(t, must(p.Apply(t.Context(), to, from)))
	}
	var done []string
	for _, c := range must(p.Changes(t.Context(), from, to)) {
		done = append(done, c.Path)
		same(t, must(p.Apply(t.Context(), from, must(p.Take(t.Context(), from, to, done)))))
		finish()
	}
	// Killed within a step: a half-written file, and folders not yet removed.
	p.sh("put " + tempFor("text") + "; put " + tempFor("-new/deep/x") + "; rm -r gone/deep to-file/x to-link/x")
	finish()
}

func TestRemoveTempFilesTakesOnlyWhatApplyLeft(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; put "+tempFor("committed")+"; save; put .tenaz-notes.tmp; put a")
	scope := p.scope()
	before := p.snapIn(scope)
	p.sh("put " + tempFor("a") + "; put " + tempFor("new/deep/b"))
	ok(t, p.RemoveTempFiles(t.Context(), scope.Rules))
	p.wantChanges(before, p.snapIn(scope))
}

func TestApplyLeavesOtherWorkAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put edited; put removed; put dropped; put fine; put dir/a; put linked/a; put linked/b; put .gitignore '*.log'")
	from, to := p.change(`put edited y; put removed y; rm -r dropped dir linked/a; put dir; put fine y; put linked/b y; put linked/c
		put new; put pipe; put blocked/x; put secret.log; rm .gitignore`)
	p.sh(`put edited mine; rm removed; put dropped mine; put dir/mine.log; put new mine; mkfifo pipe; put blocked mine; put secret.log mine
		mv linked ../elsewhere; ln -s ../elsewhere linked`)
	for range 2 {
		same(t, must(p.Apply(t.Context(), from, to)),
			"blocked/x", "dir", "dropped", "edited", "linked/a", "linked/b", "linked/c", "new", "pipe", "removed", "secret.log")
	}
	got := p.sh("test ! -e removed; test -p pipe; cat fine edited dropped new blocked secret.log dir/* ../elsewhere/*")
	same(t, []string{got}, "y"+strings.Repeat("mine", 5)+"xxx")
}

func TestApplyKeepsPermissions(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put key; put run; chmod 600 key; chmod 640 run")
	from, to := p.change("put key y; chmod 750 run")
	same(t, must(p.Apply(t.Context(), from, to)))
	same(t, []string{must(os.Stat(p.abs("key"))).Mode().String(), must(os.Stat(p.abs("run"))).Mode().String()}, "-rw-------", "-rwxr-x---")
}

func TestApplyRefusesReservedPaths(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q")
	from := p.snap()
	defer p.guardGit()()
	for _, name := range []string{"..", ".git", ".GIT", ".tenaz", ".TENAZ"} {
		to := p.sh(`cd .git/tenaz/trees; blob=$(echo x | git hash-object -w --stdin)
			inner=$(printf '100644 blob %s\tstray\n' $blob | git mktree)
			printf '100644 blob %s\t+first\n040000 tree %s\t` + name + `\n' $blob $inner | git mktree`)
		if _, err := p.Apply(t.Context(), from, step.Tree(to)); err == nil || !strings.Contains(err.Error(), name+"/stray") {
			t.Errorf("%s: %v", name, err)
		}
		p.sh("test ! -e +first; test ! -e " + name + "/stray")
	}
}
