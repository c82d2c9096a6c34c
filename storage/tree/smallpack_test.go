package tree

import (
	"bytes"
	"crypto/sha1"
	"reflect"
	"strings"
	"testing"
)

func TestASmallPackHoldsOnlyTheChangeAndGitReadsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "put a/b/c one; put a/d two; put e three")
	first := p.snap()
	p.sh("put a/b/c new; put a/b/copy new")
	pack := packOf(t, p.Repo, p.snap(), first)
	// Three folders and one file's content.
	if few, small := decodePack(pack, p.newHash()); !small || len(few) != 4 {
		t.Errorf("%d objects, small %v", len(few), small)
	}
	store, _ := p.worker()
	must(store.store.output(t.Context(), bytes.NewReader(pack), "index-pack", "--stdin"))
	if got := must(store.store.line(t.Context(), "cat-file", "-p", p.sh("git hash-object a/b/c"))); got != "new" {
		t.Errorf("git reads %q", got)
	}
}

func FuzzDecodePack(f *testing.F) {
	for _, objects := range [][]object{nil, {{blobKind, []byte("x")}, {treeKind, []byte(strings.Repeat("long", 99))}}} {
		pack := encodePack(objects, sha1.New())
		f.Add(pack[:len(pack)-sha1.Size])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		sum := sha1.Sum(body)
		objects, ok := decodePack(append(body[:len(body):len(body)], sum[:]...), sha1.New())
		if again, _ := decodePack(encodePack(objects, sha1.New()), sha1.New()); ok && !reflect.DeepEqual(again, objects) {
			t.Errorf("%v came back as %v", objects, again)
		}
	})
}
