package tree

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash"
	"io"

	"github.com/tenaz/tenaz/workflow/step"
)

// smallChange is how many bytes of objects travel whole. Up to there, sending
// them costs less than starting git three times to find deltas.
const smallChange = 32 << 10

type object struct {
	kind kind
	data []byte
}

// gathering collects the objects of a small change.
type gathering struct {
	from  *objects
	room  int64
	seen  map[string]bool
	found []object
}

// gather returns what want needs and have does not hold at the same path. If that
// is no small change, or cannot be read, ok is false and git has to do it.
func (o *objects) gather(want, have []step.Tree) (found []object, ok bool) {
	g := gathering{from: o, room: smallChange, seen: map[string]bool{}}
	var had []entry
	for _, t := range have {
		had = append(had, entry{subtree, string(t)})
	}
	for _, t := range want {
		if !g.visit(entry{subtree, string(t)}, had) {
			return nil, false
		}
	}
	return g.found, true
}

// visit takes e, unless it is among what the receiver has in its place.
func (g *gathering) visit(e entry, had []entry) bool {
	for _, other := range had {
		g.seen[other.ID] = true
	}
	if g.seen[e.ID] {
		return true
	}
	k := blobKind
	if e.Mode == subtree {
		k = treeKind
	}
	data, err := g.from.read(e.ID, k, g.room)
	if err != nil {
		return false
	}
	g.seen[e.ID], g.room, g.found = true, g.room-int64(len(data)), append(g.found, object{k, data})
	if k == blobKind {
		return true
	}

	items, err := g.from.items(e.ID)
	for _, it := range items {
		var beside []entry
		for _, folder := range had {
			// A folder that cannot be read only makes the pack larger.
			others, _ := g.from.items(folder.ID)
			if other := find(others, it.name, it.Mode); other.exists() {
				beside = append(beside, other)
			}
		}
		if !g.visit(it.entry, beside) {
			return false
		}
	}
	return err == nil
}

func encodePack(objects []object, h hash.Hash) []byte {
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte(packMagic), uint32(len(objects))))
	z := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(z)
	for _, o := range objects {
		pack.Write(objectHeader(o.kind, int64(len(o.data))))
		z.Reset(pack)
		_, _ = z.Write(o.data) // a buffer takes all
		_ = z.Close()
	}
	h.Write(pack.Bytes())
	return h.Sum(pack.Bytes())
}

// decodePack reads what encodePack wrote. Anything else, sound or not, is left to git.
func decodePack(pack []byte, h hash.Hash) (objects []object, ok bool) {
	end := len(pack) - h.Size()
	if end < len(packMagic)+4 || !bytes.HasPrefix(pack, []byte(packMagic)) {
		return nil, false
	}
	if h.Write(pack[:end]); !bytes.Equal(h.Sum(nil), pack[end:]) {
		return nil, false
	}
	in, room := bytes.NewBuffer(pack[len(packMagic)+4:end]), int64(smallChange)
	for range binary.BigEndian.Uint32(pack[len(packMagic):]) {
		k, size, n := readObjectHeader(in.Bytes())
		if room -= size; n == 0 || room < 0 || k != treeKind && k != blobKind {
			return nil, false
		}
		in.Next(n)
		z, err := zlib.NewReader(in)
		if err != nil {
			return nil, false
		}
		data, err := io.ReadAll(io.LimitReader(z, size+1))
		if err != nil || int64(len(data)) != size {
			return nil, false
		}
		objects = append(objects, object{k, data})
	}
	return objects, in.Len() == 0
}
