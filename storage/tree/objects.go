package tree

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/git"
)

// objectReader reads objects through a `git cat-file` that is kept running.
type objectReader struct {
	catFile *git.Batch
	newHash func() hash.Hash

	mu sync.Mutex
	// folders caches tree objects by id. cachedItems is the total number of items in that cache.
	folders     map[string][]item
	cachedItems int
	// verified are the entries that an audit found complete and safe, with all that is under them.
	verified map[entry]bool
	// packs are the names of the pack indexes that listPacks last saw.
	packs []string
}

// maxCached bounds the sizes of objectReader's caches.
const maxCached = 1 << 19

var errMissing = errors.New("not among the snapshots")

// missing returns the error for an object that does not exist. Every id comes from a stored tree or a run's
// history, so a missing object means that the store is damaged.
func missing(t objectType, id string) error {
	return fmt.Errorf("%s %s: %w: %w", t, id, errMissing, storage.ErrDamaged)
}

type objectType string

const (
	blobType objectType = "blob"
	treeType objectType = "tree"
)

// objectHeader starts each of cat-file's replies. The type of an object that does not exist is "missing".
type objectHeader struct {
	objectType objectType
	size       int64
}

func newObjectReader(repo git.Runner, newHash func() hash.Hash) *objectReader {
	return &objectReader{catFile: repo.Batch("cat-file", "--batch-command"), newHash: newHash}
}

// ask sends cat-file one command for each id, and calls use with each id's index, the
// header of its reply, and the rest of the output.
func (o *objectReader) ask(ctx context.Context, command string, ids []string, use func(int, objectHeader, io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	request := command + " " + strings.Join(ids, "\n"+command+" ") + "\n"
	err := o.catFile.Ask(ctx, request, func(reply *bufio.Reader) error {
		for i, id := range ids {
			header, err := reply.ReadString('\n')
			if err != nil {
				return fmt.Errorf("git cat-file: %w", io.ErrUnexpectedEOF)
			}
			name, length, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(header, id)), " ")
			size, _ := strconv.ParseInt(length, 10, 64)
			if err := use(i, objectHeader{objectType(name), size}, reply); err != nil {
				return err
			}
		}
		return nil
	})
	if git.ExitCode(err) == git.Fatal {
		return fmt.Errorf("%w: %w", storage.ErrDamaged, err)
	}
	return err
}

// read calls use with the content of each object in turn. The content ends with
// storage.ErrDamaged, not io.EOF, if it does not match its id.
func (o *objectReader) read(ctx context.Context, want objectType, ids []string, use func(i int, content io.Reader) error) error {
	return o.ask(ctx, "contents", ids, func(i int, h objectHeader, rest io.Reader) error {
		if h.objectType != want {
			return missing(want, ids[i])
		}
		content := &verifyingReader{io.LimitedReader{R: rest, N: h.size}, ids[i], startObjectHash(o.newHash(), want, h.size)}
		if err := use(i, content); err != nil {
			return err
		}
		// Skip what use left unread, and the newline that follows the content.
		_, err := io.CopyN(io.Discard, rest, content.from.N+1)
		return err
	})
}

func (o *objectReader) readAll(ctx context.Context, want objectType, id string) (data []byte, err error) {
	err = o.read(ctx, want, []string{id}, func(_ int, content io.Reader) error {
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}

// verifyingReader checks an object's content against its id, which cat-file does not do.
type verifyingReader struct {
	from io.LimitedReader
	id   string
	hash hash.Hash
}

func (r *verifyingReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.hash.Write(p[:n])
	switch {
	case !errors.Is(err, io.EOF):
	case r.from.N > 0:
		err = fmt.Errorf("git cat-file: %w", io.ErrUnexpectedEOF)
	case hex.EncodeToString(r.hash.Sum(nil)) != r.id:
		err = fmt.Errorf("object %s: %w", r.id, storage.ErrDamaged)
	}
	return n, err
}

// startObjectHash prepares h so that hashing an object's content gives the object's id.
func startObjectHash(h hash.Hash, t objectType, size int64) hash.Hash {
	fmt.Fprintf(h, "%s %d\x00", t, size)
	return h
}

// item is a file or folder in one git tree object.
type item struct {
	name string
	entry
}

// items returns what a tree object lists, or nothing for the id "". The caller must
// not change the result. `git ls-tree` would not do, because it corrects the invalid
// modes that an audit has to see.
func (o *objectReader) items(ctx context.Context, id string) ([]item, error) {
	o.mu.Lock()
	items, ok := o.folders[id]
	o.mu.Unlock()
	if ok || id == "" {
		return items, nil
	}
	data, err := o.readAll(ctx, treeType, id)
	if err != nil {
		return nil, err
	}
	// Each item is its mode, a space, its name, a NUL, and its id in binary.
	idSize := len(id) / 2
	for rest := string(data); rest != ""; {
		header, after, _ := strings.Cut(rest, "\x00")
		m, name, ok := strings.Cut(header, " ")
		if !ok || len(after) < idSize {
			return nil, fmt.Errorf("tree %s: %w", id, storage.ErrDamaged)
		}
		items = append(items, item{name, entry{mode(m), hex.EncodeToString([]byte(after[:idSize]))}})
		rest = after[idSize:]
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.folders == nil || o.cachedItems > maxCached {
		o.folders, o.cachedItems = map[string][]item{}, 0
	}
	o.folders[id] = items
	o.cachedItems += len(items) + 1
	return items, nil
}

// find returns the entry with the given name: a folder if like is a folder's mode, and otherwise a file or
// symlink.
func find(items []item, name string, like mode) entry {
	if i, ok := slices.BinarySearchFunc(items, item{name, entry{Mode: like}}, compareItems); ok {
		return items[i].entry
	}
	return entry{}
}

// compareItems is git's order, in which a folder's name ends with a slash.
func compareItems(a, b item) int { return cmp.Compare(a.sortKey(), b.sortKey()) }

func (it item) sortKey() string {
	if it.Mode == subtree {
		return it.name + "/"
	}
	return it.name
}

// checkIDs keeps anything but a full object id from reaching git.
func checkIDs[ID ~string](what string, ids ...ID) error {
	for _, id := range ids {
		if (len(id) != 40 && len(id) != 64) || strings.Trim(string(id), "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a %s id", string(id), what)
		}
	}
	return nil
}
