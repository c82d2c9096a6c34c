package tree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestGitAcceptsThePacksAndAgreesOnEveryDiff(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q --object-format="+format)
			trees := []step.Tree{p.snap()}
			// Git streams the large file, and has to drop its second copy.
			for _, script := range []string{oldFiles, newFiles, "put to-dir.c; put to-dir0; head -c 4200000 /dev/zero >big; cp big big2; put z", "rm -r to-dir kept"} {
				p.sh(script)
				trees = append(trees, p.snap())
			}
			commit := must(p.commit(t.Context(), trees[1], "-p", must(p.commit(t.Context(), trees[0]))))
			must(p.git.Line(t.Context(), "fsck", "--strict", "--no-dangling", commit))
			ok(t, p.Check(t.Context(), trees, nil))
			for i, from := range trees {
				to := trees[(i+2)%len(trees)]
				var got []string
				for _, c := range must(p.Changes(t.Context(), from, to)) {
					got = append(got, strings.ToUpper(string(c.Kind[:1])), c.Path)
				}
				want := must(p.git.Records(t.Context(), nil, "diff-tree", "-r", "-z", "--name-status", string(from), string(to)))
				for j := 0; j < len(want); j += 2 {
					want[j] = strings.Replace(want[j], "T", "M", 1)
				}
				same(t, got, want...)
			}
			p.wantText(trees[3], "big2", string(make([]byte, 4200000)))
		})
	}
}

func TestAnUnchangedSnapshotStartsNoGit(t *testing.T) {
	p := newProject(t, "git init -q; put a; put d/b; save")
	scope := p.scope()
	first := p.snapIn(scope)
	t.Setenv("PATH", "")
	same(t, []string{string(p.snapIn(scope))}, string(first))
}

func TestMergeOfSeparateFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a; put d/b")
	base := p.snap()
	p.sh("put d/b theirs")
	theirs := p.snap()
	same(t, must(p.Apply(t.Context(), theirs, base)))
	p.sh("put d/c")
	merged, _, err := p.Merge(t.Context(), base, p.snap(), theirs)
	ok(t, err)
	p.wantChanges(base, merged, "modified d/b", "added d/c")
}

func TestAnIndexThatLagsIsStillTrue(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; put a; put b; put c")
	p.snap()
	for _, script := range []string{"put a y; rm b", "put b; put d", "rm c; put e"} {
		want := p.sh(script + "; git add -A; git write-tree")
		same(t, []string{string(p.snap()), string(p.at(".").snap())}, want, want)
	}
}

func TestHeadFollowsEveryMove(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q")
	for _, script := range []string{
		"true", "save one", "save two", "git pack-refs --all", "git reset -q HEAD~; git pack-refs --all", "git checkout -q --detach", "save three",
		"git checkout -qb a/b", "git symbolic-ref refs/heads/alias refs/heads/a/b; git symbolic-ref HEAD refs/heads/alias", "save four", "git checkout -q --orphan new",
	} {
		want := p.sh(script + "; git rev-parse -q --verify HEAD || true")
		same(t, []string{string(p.head()), string(p.head())}, want, want)
	}
}

func TestRulesFollowEveryChangeOfSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; put a; put b; put ../not-a a; put ../not-b b")
	for _, c := range []struct{ script, held string }{
		{"true", "a b"},
		{"git config core.excludesFile ../not-a", "b"},
		{"git config include.path later", "b"},
		{"git config -f .git/later core.excludesFile ../not-b", "a"},
	} {
		p.sh(c.script)
		for range 3 {
			p.wantFiles(p.snapIn(p.scope()), strings.Fields(c.held)...)
		}
	}
	ok(t, os.WriteFile(filepath.Join(p.dir, "rules", string(p.scope().Rules)), nil, 0o600))
	p.wantFiles(p.snapIn(p.scope()), "a")
}

func TestDamagedContentIsNeverHandedOut(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	// Long enough to outweigh the pack's commit, which nothing reads.
	const content = "The quick brown fox jumps over the lazy dog, 0123456789 times: WHY? (Nobody knows.)"
	p := newProject(t, "put a '"+content+"'")
	tree := p.snap()
	pack := must(filepath.Glob(p.packDir() + "/*.pack"))[0]
	whole := must(os.ReadFile(pack))
	ok(t, os.Chmod(pack, 0o600))
	noticed := 0
	for i := range whole {
		whole[i] ^= 0x55
		ok(t, os.WriteFile(pack, whole, 0o600))
		whole[i] ^= 0x55
		r := must(Open(t.Context(), p.checkout))
		data, err := r.ReadFile(t.Context(), tree, "a")
		r.objects.catFile.Reset()
		if errors.Is(err, storage.ErrDamaged) {
			noticed++
		} else if string(data) != content {
			t.Errorf("byte %d: read %q, %v", i, data, err)
		}
	}
	if noticed < len(whole)/2 {
		t.Errorf("damage to %d of %d bytes was noticed", noticed, len(whole))
	}
}

func TestWorkspacesSnapshotSideBySide(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "")
	defer must(p.lock(t.Context()))()
	var all sync.WaitGroup
	trees := make([]step.Tree, 2*maxPacks)
	for n := range 4 {
		root := must(filepath.EvalSymlinks(t.TempDir()))
		w := must(p.In(storage.Checkout{Root: root, GitDir: root + "/.git", Store: root + "/.git/tenaz"}))
		all.Go(func() {
			for i := n; i < len(trees); i += 4 {
				err := os.WriteFile(w.abs("a"), fmt.Append(nil, i), 0o644)
				if err == nil {
					trees[i], err = w.Snapshot(t.Context(), step.Scope{})
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	p = p.at(".")
	for i, tree := range trees {
		p.wantText(tree, "a", fmt.Sprint(i))
	}
}

func TestWritersOfOneTreeDoNotClash(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "put a")
	base := p.snap()
	blob := must(p.entryAt(t.Context(), base, "a"))
	for round := range 20 {
		var all sync.WaitGroup
		for range 6 {
			all.Go(func() {
				if _, err := p.edit(t.Context(), base, listing{fmt.Sprint(round): blob}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}
}
