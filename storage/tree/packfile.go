package tree

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash"
	"io"
	"math"
	"os"
	"sort"
	"sync"

	"github.com/tenaz/tenaz/storage"
)

// kind is an object's type, as a pack numbers it. See gitformat-pack(5).
type kind byte

const (
	commitKind  kind = 1
	treeKind    kind = 2
	blobKind    kind = 3
	offsetDelta kind = 6
	idDelta     kind = 7
)

var kindNames = map[kind]string{commitKind: "commit", treeKind: "tree", blobKind: "blob"}

const (
	indexMagic = "\xfftOc\x00\x00\x00\x02"
	// An index's ids follow 256 running counts of them, by their first byte.
	indexHeader = len(indexMagic) + 256*4
	// farOffset marks an offset in an index as a place in its table of large ones.
	farOffset = 1 << 31
	// maxChain is the longest chain of deltas that git writes.
	maxChain = 4095
)

var errTooLarge = errors.New("the object is too large to hold in memory")

// packFile is a pack open for reading, which it stays even if a repack removes
// it. The garbage collector closes it.
type packFile struct {
	file              *os.File
	count, idSize     int
	ids, offsets, far []byte
}

// openPack opens name.pack, if it is the one that name.idx describes.
func openPack(name string, h hash.Hash) (*packFile, error) {
	index, err := os.ReadFile(name + ".idx")
	if err != nil {
		return nil, err
	}
	size := h.Size()
	end := len(index) - size
	if end < indexHeader+size || !bytes.HasPrefix(index, []byte(indexMagic)) {
		return nil, storage.ErrDamaged
	}
	h.Write(index[:end])
	count := int(binary.BigEndian.Uint32(index[indexHeader-4:]))
	offsets := indexHeader + count*(size+4)
	if !bytes.Equal(h.Sum(nil), index[end:]) || offsets+4*count > end {
		return nil, storage.ErrDamaged
	}
	f, err := os.Open(name + ".pack")
	if err != nil {
		return nil, err
	}
	sum := make([]byte, size)
	if _, err = f.Seek(-int64(size), io.SeekEnd); err == nil {
		_, err = io.ReadFull(f, sum)
	}
	if err != nil || !bytes.Equal(sum, index[end-size:end]) {
		f.Close()
		return nil, storage.ErrDamaged
	}
	return &packFile{f, count, size, index[indexHeader:], index[offsets:], index[offsets+4*count:]}, nil
}

func (p *packFile) find(id []byte) (offset int64, found bool) {
	i, found := sort.Find(p.count, func(i int) int { return bytes.Compare(id, p.ids[i*p.idSize:][:p.idSize]) })
	if !found {
		return 0, false
	}
	near := binary.BigEndian.Uint32(p.offsets[4*i:])
	if near&farOffset == 0 {
		return int64(near), true
	}
	return int64(binary.BigEndian.Uint64(p.far[8*(near-farOffset):])), true
}

// objectHeader is what comes before an object in a pack.
func objectHeader(k kind, size int64) []byte {
	head := []byte{byte(k)<<4 | byte(size&15)}
	if size > 15 {
		head[0] |= 0x80
		head = binary.AppendUvarint(head, uint64(size>>4))
	}
	return head
}

// readObjectHeader returns the header's length as n, which is 0 if there is none.
func readObjectHeader(head []byte) (k kind, size int64, n int) {
	if len(head) == 0 {
		return 0, 0, 0
	}
	k, size = kind(head[0]>>4&7), int64(head[0]&15)
	if head[0]&0x80 == 0 {
		return k, size, 1
	}
	high, used := binary.Uvarint(head[1:min(9, len(head))])
	if used <= 0 {
		return 0, 0, 0
	}
	return k, size | int64(high)<<4, 1 + used
}

// piece is an object or a delta in a pack. Its compressed content is at start.
type piece struct {
	kind        kind
	size, start int64
}

// chain returns the piece at offset and those that it rests on, the whole one last.
func (p *packFile) chain(offset int64) ([]piece, error) {
	var pieces []piece
	for range maxChain + 1 {
		var head [64]byte
		if n, _ := p.file.ReadAt(head[:], offset); n == 0 {
			break
		}
		k, size, n := readObjectHeader(head[:])
		if n == 0 {
			break
		}
		var base int64
		switch k {
		case offsetDelta:
			back := int64(head[n] & 0x7f)
			for ; head[n]&0x80 != 0 && n < 20; n++ {
				back = (back+1)<<7 | int64(head[n+1]&0x7f)
			}
			base, n = offset-back, n+1
		case idDelta:
			base, _ = p.find(head[n:][:p.idSize])
			n += p.idSize
		default:
			return append(pieces, piece{k, size, offset + int64(n)}), nil
		}
		if base <= 0 {
			break
		}
		pieces, offset = append(pieces, piece{k, size, offset + int64(n)}), base
	}
	return nil, storage.ErrDamaged
}

// content puts a chain's object together, unless it takes more than limit bytes.
func (p *packFile) content(chain []piece, limit int64) ([]byte, error) {
	var object []byte
	for i := len(chain) - 1; i >= 0; i-- {
		if chain[i].size > limit {
			return nil, errTooLarge
		}
		data := make([]byte, chain[i].size)
		err := inflate(io.NewSectionReader(p.file, chain[i].start, math.MaxInt64-chain[i].start), func(r io.Reader) error {
			_, err := io.ReadFull(r, data)
			return err
		})
		if err == nil && i < len(chain)-1 {
			data, err = applyDelta(object, data, limit)
		}
		if err != nil {
			return nil, err
		}
		object = data
	}
	return object, nil
}

// inflater is kept for reuse, as making one costs more than reading most objects.
type inflater struct {
	in  bufio.Reader
	out io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{} }}

func inflate(from io.Reader, use func(io.Reader) error) (err error) {
	z := inflaters.Get().(*inflater)
	z.in.Reset(from)
	if z.out == nil {
		z.out, err = zlib.NewReader(&z.in)
	} else {
		err = z.out.(zlib.Resetter).Reset(&z.in, nil)
	}
	if err != nil {
		return errors.Join(storage.ErrDamaged, err)
	}
	defer inflaters.Put(z)
	if err := use(z.out); err != nil {
		return errors.Join(storage.ErrDamaged, err)
	}
	return nil
}

func applyDelta(base, delta []byte, limit int64) ([]byte, error) {
	in := bytes.NewBuffer(delta)
	_, _ = binary.ReadUvarint(in) // the size of base
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, storage.ErrDamaged
	}
	if size > uint64(limit) {
		return nil, errTooLarge
	}
	out := make([]byte, 0, size)
	for in.Len() > 0 && uint64(len(out)) <= size {
		op, _ := in.ReadByte()
		if op&0x80 == 0 {
			out = append(out, in.Next(int(op))...)
			continue
		}
		// The low bits say which bytes of an offset and a length follow.
		var fields [8]byte
		for i := range 7 {
			if op&(1<<i) != 0 {
				fields[i], _ = in.ReadByte()
			}
		}
		from, n := int(binary.LittleEndian.Uint32(fields[:])), int(binary.LittleEndian.Uint32(fields[4:]))
		if n == 0 {
			n = 1 << 16
		}
		if from+n > len(base) {
			return nil, storage.ErrDamaged
		}
		out = append(out, base[from:from+n]...)
	}
	return out, nil
}
