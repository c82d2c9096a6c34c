package tree

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// worker returns an empty store, and a workspace of it.
func (p *project) worker() (*Repo, *project) {
	dir := must(filepath.EvalSymlinks(p.t.TempDir()))
	ok(p.t, errors.Join(os.Mkdir(dir+"/root", 0o755), os.Mkdir(dir+"/work", 0o755)))
	r := must(OpenEmpty(p.t.Context(), storage.Checkout{Root: dir + "/root", Store: dir + "/st:ore"}, p.SHA256()))
	in := must(r.In(storage.Checkout{Root: dir + "/work", GitDir: dir + "/work/.git", Store: dir + "/work/.git/tenaz"}))
	return r, &project{in, p.t, in.checkout.Root}
}

func packOf(t testing.TB, from *Repo, want step.Tree, have ...step.Tree) []byte {
	t.Helper()
	var pack bytes.Buffer
	ok(t, from.Pack(t.Context(), &pack, []step.Tree{want}, have))
	return pack.Bytes()
}

func send(t testing.TB, from, to *Repo, want step.Tree, have ...step.Tree) (size int) {
	t.Helper()
	pack := packOf(t, from, want, have...)
	ok(t, to.Unpack(t.Context(), bytes.NewReader(pack), []step.Tree{want}))
	if lacks(t, to, want) {
		t.Errorf("%s did not arrive", want)
	}
	return len(pack)
}

func lacks(t testing.TB, r *Repo, tree step.Tree) bool {
	return len(must(r.Lacks(t.Context(), []step.Tree{tree, "", tree}))) == 1
}

func TestTreesTravelBothWays(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q --object-format="+format)
			store, w := p.worker()
			send(t, p.Repo, store, p.snap())
			p.sh(oldFiles + `; put .gitmodules '[submodule "../x"]\nurl = -x\n'; put 'git~1/x'; put sub/.tenaz/x; put 'a\b'
				ln -s /etc out; put .TENAZ/x; put "$(printf '.g\342\200\214it')/x"`)
			first := p.snap()
			if !lacks(t, store, first) {
				t.Error("an empty store has the tree")
			}
			send(t, p.Repo, store, first, step.Tree(strings.Repeat("1", len(first))), "nonsense")
			ok(t, w.LayOut(t.Context(), first, step.Scope{}))
			w.sh(newFiles)
			second := w.snap()
			send(t, store, p.Repo, second, first)
			same(t, must(p.Apply(t.Context(), first, second)))
			p.wantChanges(second, p.snap())

			p.sh("put text three; put bin '\\0\\3'")
			merged, _, err := p.Merge(t.Context(), first, second, p.snap())
			ok(t, err)
			send(t, p.Repo, store, merged, second)
			send(t, p.Repo, store, merged, merged)
			ok(t, store.Check(t.Context(), []step.Tree{first, second, merged}, nil))
			if _, err := OpenEmpty(t.Context(), store.checkout, !p.SHA256()); err == nil {
				t.Error("opened in the other format")
			}

			p.sh("rm -f " + "'" + store.packDir() + "'/pack-*")
			if !lacks(t, store, merged) {
				t.Error("a tree outlived its packs")
			}
		})
	}
}

func TestASmallChangeMakesASmallPack(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "mkdir huge")
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	ok(t, os.WriteFile(p.abs("large"), noise, 0o644))
	for i := range 1500 {
		ok(t, os.WriteFile(p.abs(fmt.Sprint("huge/", i)), fmt.Append(nil, i), 0o644))
	}
	store, w := p.worker()
	last := p.snap()
	if n := len(p.paths(last)); n != 1501 {
		t.Fatalf("%d files", n)
	}
	send(t, p.Repo, store, last)
	for _, script := range []string{"echo line >>large", "put huge/700", "mv huge moved; mv large moved"} {
		p.sh(script)
		next := p.snap()
		if size := send(t, p.Repo, store, next, last); size > 2000 && !strings.HasPrefix(script, "mv") || size > 60_000 {
			t.Errorf("%s: %d bytes", script, size)
		}
		last = next
	}
	w.wantText(last, "moved/large", string(noise)+"line\n")
	w.wantText(last, "moved/700", "x")
}

// forge stores a tree with these entries, each a mode, a name and an id, as they are.
func (p *project) forge(fields ...string) string {
	var data []byte
	for ; len(fields) > 0; fields = fields[3:] {
		data = fmt.Appendf(data, "%s %s\x00%s", fields[0], fields[1], must(hex.DecodeString(fields[2])))
	}
	return strings.TrimSpace(must(p.git.Output(p.t.Context(), bytes.NewReader(data), "hash-object", "-w", "--literally", "-t", "tree", "--stdin")))
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "git init -q --separate-git-dir=meta; put x")
	dir := string(p.snap())
	blob := p.sh("git hash-object x")
	from := newProject(t, "put x")
	from.snap()
	before := must(filepath.Glob(p.packDir() + "/*"))
	for path, fields := range map[string][]string{
		"..":             {"40000", "..", dir},
		".":              {"40000", ".", dir},
		"":               {"100644", "", blob},
		"../x":           {"100644", "../x", blob},
		".git":           {"40000", ".git", dir},
		"a/.GiT":         {"40000", "a", from.forge("120000", ".GiT", blob)},
		".gi\u200dt":     {"40000", ".gi\u200dt", dir},
		".Tenaz":         {"40000", ".Tenaz", dir},
		"meta":           {"40000", "meta", dir},
		"link":           {"120000", "link", blob, "100644", "link.c", blob, "40000", "link", dir},
		"twice":          {"100644", "twice", blob, "100755", "twice", blob},
		"out-of-order":   {"100644", "z", blob, "100644", "out-of-order", blob},
		"gitlink":        {"160000", "gitlink", blob},
		"set-user-id":    {"104755", "set-user-id", blob},
		"padded-subtree": {"040000", "padded-subtree", dir},
	} {
		id := from.forge(fields...)
		list := id + "\n"
		for i := 2; i < len(fields); i += 3 {
			list += fields[i] + "\n"
		}
		pack := must(from.git.Output(t.Context(), strings.NewReader(list), "pack-objects", "--stdout", "-q"))
		want := []step.Tree{step.Tree(id)}
		if err := p.Unpack(t.Context(), strings.NewReader(pack), want); !errors.Is(err, errUnsafe) || !strings.Contains(err.Error(), fmt.Sprintf("%q", path)) {
			t.Errorf("%q: %v", path, err)
		}
		if err := from.Unpack(t.Context(), strings.NewReader(pack), want); path != "meta" && (!errors.Is(err, errUnsafe) || !lacks(t, from.Repo, want[0])) {
			t.Errorf("%q, already stored: %v", path, err)
		}
	}
	same(t, must(filepath.Glob(p.packDir()+"/*")), before...)
}

func TestIncompletePacksAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a/b; put c y")
	first := p.snap()
	p.sh("put d z")
	second := p.snap()
	whole := packOf(t, p.Repo, second)
	store, _ := p.worker()
	for name, pack := range map[string][]byte{"no base": packOf(t, p.Repo, second, first), "another tree": packOf(t, p.Repo, first), "cut": whole[:len(whole)-9], "nothing": nil} {
		if err := store.Unpack(t.Context(), bytes.NewReader(pack), []step.Tree{second}); err == nil || errors.Is(err, storage.ErrDamaged) || !lacks(t, store, first) || !lacks(t, store, second) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if !lacks(t, p.Repo, step.Tree(p.forge("100644", "a-folder-as-a-file", string(first)))) {
		t.Error("a tree passed for a file's content")
	}

	ok(t, storage.WriteFile(store.packDir()+"/tmp_incoming_killed/pack/tmp_pack_x", nil))
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			if err := store.Unpack(t.Context(), bytes.NewReader(whole), []step.Tree{second}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	ok(t, store.Check(t.Context(), []step.Tree{second}, nil))
	same(t, must(filepath.Glob(store.packDir()+"/tmp_*")))
}
