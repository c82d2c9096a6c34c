package tree

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/storage"
)

// objects reads a folder of git objects. A step reads a handful, which costs a
// small part of what starting git would.
type objects struct {
	dir     string
	newHash func() hash.Hash
	// behind, if set, has the objects that dir does not.
	behind *objects
	// inMemory, if set, takes the place of dir.
	inMemory map[string]object

	mu sync.Mutex
	// packs is replaced, never changed, so a copy can be used without mu.
	packs []*packFile
	named map[string]*packFile
	// folders are the trees read lately, and held counts their items.
	folders map[string][]item
	held    int
	// sound are the entries found whole and safe, with all that is under them.
	sound map[entry]bool
}

// maxRemembered bounds the items and entries that objects keeps in memory.
const maxRemembered = 1 << 19

var errMissing = errors.New("not among the snapshots")

func (o *objects) packDir() string { return filepath.Join(o.dir, "pack") }

// scan catches up with the packs on disk, and returns the names in their folder.
// A damaged pack counts as none, so that what it held is stored again.
func (o *objects) scan() ([]string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	dir, err := os.Open(o.packDir())
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	named, kept := make(map[string]*packFile, len(o.named)), 0
	for _, file := range names {
		name, ok := strings.CutSuffix(file, ".pack")
		if _, indexed := slices.BinarySearch(names, name+".idx"); !ok || !indexed || !strings.HasPrefix(name, "pack-") {
			continue
		}
		if p := o.named[name]; p != nil {
			named[name] = p
			kept++
		} else if p, err := openPack(filepath.Join(o.packDir(), name), o.newHash()); err == nil {
			named[name] = p
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrDamaged) {
			return nil, err
		}
	}
	if kept < len(o.named) {
		// What was read from a pack that has gone may have gone with it.
		o.folders, o.held, o.sound = nil, 0, nil
	}
	o.named = named
	o.packs = slices.SortedFunc(maps.Values(named), func(a, b *packFile) int { return b.count - a.count })
	return names, nil
}

// packed finds an object in the packs as last scanned.
func (o *objects) packed(id string) (*packFile, int64) {
	raw, _ := hex.DecodeString(id)
	o.mu.Lock()
	packs := o.packs
	o.mu.Unlock()
	for _, p := range packs {
		if offset, ok := p.find(raw); ok {
			return p, offset
		}
	}
	if o.behind != nil {
		return o.behind.packed(id)
	}
	return nil, 0
}

// read returns an object of the given kind, checked against its id, or
// errTooLarge if it has more than limit bytes.
func (o *objects) read(id string, want kind, limit int64) ([]byte, error) {
	data, err := o.load(id, want, limit)
	if err == nil && o.idOf(want, data) != id {
		err = storage.ErrDamaged
	}
	if errors.Is(err, errMissing) {
		// Nothing is asked for that a tree or a run's history does not name.
		err = fmt.Errorf("%w: %w", err, storage.ErrDamaged)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kindNames[want], id, err)
	}
	return data, nil
}

// has reports whether there is an object of this id and kind, without reading it.
func (o *objects) has(id string, want kind) (bool, error) {
	switch _, err := o.load(id, want, -1); {
	case err == nil, errors.Is(err, errTooLarge):
		return true, nil
	case errors.Is(err, errMissing):
		return false, nil
	default:
		return false, err
	}
}

func (o *objects) load(id string, want kind, limit int64) ([]byte, error) {
	if sent, ok := o.inMemory[id]; ok && sent.kind == want {
		return sent.data, nil
	} else if o.inMemory != nil {
		return o.behind.load(id, want, limit)
	}
	// A repack may move the object while one scan is looking.
	for range 3 {
		if p, offset := o.packed(id); p != nil {
			chain, err := p.chain(offset)
			if err != nil {
				return nil, err
			}
			if chain[len(chain)-1].kind != want {
				return nil, errMissing
			}
			return p.content(chain, limit)
		}
		for in := o; in != nil; in = in.behind {
			if data, err := in.loose(id, want, limit); !errors.Is(err, fs.ErrNotExist) {
				return data, err
			}
			if _, err := in.scan(); err != nil {
				return nil, fmt.Errorf("%w (%v)", storage.ErrDamaged, err) //nolint:errorlint // it must not pass for a file that a tree lacks
			}
		}
	}
	// Git takes the empty tree for granted, and may not have stored it.
	if want == treeKind && id == o.idOf(treeKind, nil) {
		return nil, nil
	}
	return nil, errMissing
}

// loose reads an object that has a file to itself, as those of git's merges do.
func (o *objects) loose(id string, want kind, limit int64) (data []byte, err error) {
	f, err := os.Open(filepath.Join(o.dir, id[:2], id[2:]))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var name string
	var size int64
	err = inflate(f, func(r io.Reader) error {
		in := bufio.NewReader(r)
		if _, err := fmt.Fscanf(in, "%s %d\x00", &name, &size); err != nil || size < 0 || size > limit {
			return err
		}
		data = make([]byte, size)
		_, err := io.ReadFull(in, data)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case name != kindNames[want]:
		return nil, errMissing
	case size > limit:
		return nil, errTooLarge
	}
	return data, nil
}

func (o *objects) idOf(k kind, data []byte) string {
	h := o.newHash()
	fmt.Fprintf(h, "%s %d\x00", kindNames[k], len(data))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}
