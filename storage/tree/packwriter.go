package tree

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
)

// packWriter makes a pack of whole objects, and its index, as temporary files.
type packWriter struct {
	dir         string
	file, index *os.File
	out         *bufio.Writer
	// size counts what has gone to out, and sum covers the last object's part.
	size    int64
	sum     uint32
	objects map[string]placed
}

type placed struct {
	offset int64
	sum    uint32
}

// packMagic starts a pack. The number of objects follows.
const packMagic = "PACK\x00\x00\x00\x02"

var deflaters = sync.Pool{New: func() any {
	z, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return z
}}

func newPackWriter(dir string) (*packWriter, error) {
	f, err := os.CreateTemp(dir, "tmp_pack_")
	if err != nil {
		return nil, err
	}
	p := &packWriter{dir: dir, file: f, out: bufio.NewWriterSize(f, 32<<10), objects: map[string]placed{}}
	_, err = io.WriteString(p, packMagic+"\x00\x00\x00\x00")
	return p, err
}

func (p *packWriter) Write(data []byte) (int, error) {
	p.size, p.sum = p.size+int64(len(data)), crc32.Update(p.sum, crc32.IEEETable, data)
	return p.out.Write(data)
}

// add appends the size bytes that fill writes. Fill returns their id, or "" to
// take them back.
func (p *packWriter) add(k kind, size int64, fill func(io.Writer) (id string, err error)) error {
	start := p.size
	p.sum = 0
	if _, err := p.Write(objectHeader(k, size)); err != nil {
		return err
	}
	z := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(z)
	z.Reset(p)
	id, err := fill(z)
	if err == nil {
		err = z.Close()
	}
	if err != nil {
		return err
	}
	if id != "" {
		p.objects[id] = placed{start, p.sum}
		return nil
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	p.size = start
	_, err = p.file.Seek(start, io.SeekStart)
	return errors.Join(err, p.file.Truncate(start))
}

// finish syncs the pack and its index, and returns the name that git gives them.
func (p *packWriter) finish(h hash.Hash) (name string, err error) {
	if err := p.out.Flush(); err != nil {
		return "", err
	}
	if _, err := p.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(p.objects))), int64(len(packMagic))); err != nil {
		return "", err
	}
	if _, err := io.Copy(h, io.NewSectionReader(p.file, 0, p.size)); err != nil {
		return "", err
	}
	sum := h.Sum(nil)
	if _, err := p.file.Write(sum); err != nil {
		return "", err
	}
	index := append(p.tables(), sum...)
	h.Reset()
	h.Write(index)
	if p.index, err = os.CreateTemp(p.dir, "tmp_idx_"); err != nil {
		return "", err
	}
	if _, err := p.index.Write(h.Sum(index)); err != nil {
		return "", err
	}
	// Side by side, the two syncs can share one commit of the disk's journal.
	synced := make(chan error)
	go func() { synced <- seal(p.index) }()
	return "pack-" + hex.EncodeToString(sum), errors.Join(seal(p.file), <-synced)
}

func seal(f *os.File) error {
	_ = f.Chmod(0o400) // a courtesy, which not every file system has
	return f.Sync()
}

// tables returns the index, less its two checksums.
func (p *packWriter) tables() []byte {
	var ids, sums, offsets, far []byte
	var starting [256]uint32
	for _, id := range slices.Sorted(maps.Keys(p.objects)) {
		raw, _ := hex.DecodeString(id)
		starting[raw[0]]++
		object := p.objects[id]
		offset := uint32(object.offset)
		if object.offset >= farOffset {
			offset = farOffset | uint32(len(far)/8)
			far = binary.BigEndian.AppendUint64(far, uint64(object.offset))
		}
		ids, sums, offsets = append(ids, raw...), binary.BigEndian.AppendUint32(sums, object.sum), binary.BigEndian.AppendUint32(offsets, offset)
	}
	header, total := []byte(indexMagic), uint32(0)
	for _, n := range starting {
		total += n
		header = binary.BigEndian.AppendUint32(header, total)
	}
	return bytes.Join([][]byte{header, ids, sums, offsets, far}, nil)
}

// close removes the files, unless they have been moved away.
func (p *packWriter) close() {
	for _, f := range []*os.File{p.file, p.index} {
		if f != nil {
			f.Close()
			os.Remove(f.Name())
		}
	}
}
