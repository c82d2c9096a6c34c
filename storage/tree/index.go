package tree

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// index remembers the last snapshot, so that the next reads only the files that
// were touched. Git's own index will not do: as usually built it compares change
// times by the second, and so misses a quick edit whose mtime was put back.
type index struct {
	Tree  step.Tree
	Files map[string]indexed

	// saved is the index file's metadata when it was last read or written.
	saved stamp
	// unsaved estimates the work that a new process would repeat because the index file
	// is out of date: one for each changed file, and one more for each 16 KB.
	unsaved int64
}

type indexed struct {
	Entry entry
	// Stamp is the file's metadata. It is zero if the file had changed so recently that another write might
	// not alter it.
	Stamp stamp
}

// stamp is a file's metadata. It differs after any write, since no program can set Ctime.
type stamp struct {
	Ctime, Mtime, Size int64
	Device, Inode      uint64
	Mode               uint32
}

func stampOf(path string) (stamp, error) { return stampAt(unix.AT_FDCWD, path) }

func stampAt(dir int, path string) (stamp, error) {
	var s unix.Stat_t
	for {
		switch err := unix.Fstatat(dir, path, &s, unix.AT_SYMLINK_NOFOLLOW); err {
		case nil:
			//nolint:unconvert // the types differ on macOS
			return stamp{s.Ctim.Nano(), s.Mtim.Nano(), s.Size, uint64(s.Dev), s.Ino, uint32(s.Mode)}, nil
		case unix.EINTR:
		default:
			return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
		}
	}
}

// coarsestTick is the timestamp resolution of the least precise file systems.
const coarsestTick = 2 * time.Second

// before reports whether the file last changed in an earlier tick of the file system's clock than now. If not,
// another write could leave its timestamps unchanged.
func (s stamp) before(now stamp) bool {
	if s.Device != now.Device {
		return s.Ctime < now.Ctime-int64(coarsestTick)
	}
	return s.Ctime < now.Ctime
}

// fileTime reads the file system's clock, by touching the lock file and returning its stamp.
func (r *Repo) fileTime() (stamp, error) {
	path := r.lockPath()
	if err := os.Chmod(path, 0o600); err != nil {
		return stamp{}, err
	}
	return stampOf(path)
}

func (r *Repo) indexPath() string { return filepath.Join(r.stateDir, "stamps") }

// loadIndex returns an empty index in place of a missing or damaged one.
func (r *Repo) loadIndex() *index {
	saved, err := stampOf(r.indexPath())
	if err != nil {
		return &index{}
	}
	if r.index != nil && r.index.saved == saved {
		return r.index
	}
	data, err := os.ReadFile(r.indexPath())
	if err != nil || len(data) < crc32.Size {
		return &index{}
	}
	loaded := &index{saved: saved}
	sum, body := binary.BigEndian.Uint32(data), data[crc32.Size:]
	if sum != crc32.ChecksumIEEE(body) || gob.NewDecoder(bytes.NewReader(body)).Decode(loaded) != nil {
		return &index{}
	}
	r.index = loaded
	return loaded
}

// saveIndex writes the index file once enough has changed to be worth the time. It does
// not sync. An out-of-date index file is still correct, and only makes a snapshot slower.
func (r *Repo) saveIndex(x *index) error {
	if x == r.index && x.unsaved <= 16+int64(len(x.Files))/100 {
		return nil
	}
	err := storage.Publish(r.indexPath(), func(w io.Writer) error {
		var body bytes.Buffer
		if err := gob.NewEncoder(&body).Encode(x); err != nil {
			return err
		}
		if err := binary.Write(w, binary.BigEndian, crc32.ChecksumIEEE(body.Bytes())); err != nil {
			return err
		}
		_, err := body.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	x.saved, err = stampOf(r.indexPath())
	r.index, x.unsaved = x, 0
	return err
}
