package tree

import (
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// mode is git's file mode for a tree entry, such as "100644".
type mode string

const (
	regular    mode = "100644"
	executable mode = "100755"
	symlink    mode = "120000"
	subtree    mode = "40000"
	// submodule is found only in the user's commits.
	submodule mode = "160000"
)

func (m mode) isFile() bool { return m == regular || m == executable }

// entry is what a tree has at a path. The zero entry means that the path does not exist.
type entry struct {
	Mode mode
	ID   string
}

func (e entry) exists() bool { return e != entry{} }

// listing is a tree's entries by path.
type listing map[string]entry

// source is a file or a symlink's target, open for reading.
type source struct {
	io.ReaderAt
	mode  mode
	size  int64
	close func() error
}

// errNoFile means that a path leads to no readable file or symlink.
var errNoFile = errors.New("no readable file")

// openSource neither follows a symlink at path nor opens a FIFO or device.
func openSource(path string) (*source, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, orNoFile(err)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if errors.Is(err, unix.EINVAL) {
			return openSource(path) // no longer a symlink
		}
		if err != nil {
			return nil, orNoFile(err)
		}
		return &source{strings.NewReader(target), symlink, int64(len(target)), func() error { return nil }}, nil
	case !info.Mode().IsRegular():
		return nil, errNoFile
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, orNoFile(err)
	}
	if info, err = f.Stat(); err == nil && !info.Mode().IsRegular() {
		err = errNoFile
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	s := &source{f, regular, info.Size(), f.Close}
	if info.Mode()&0o100 != 0 {
		s.mode = executable
	}
	return s, nil
}

func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func orNoFile(err error) error {
	if vanished(err) || errors.Is(err, fs.ErrPermission) {
		return errNoFile
	}
	return err
}

// copyTo writes the content to w and returns the entry for what it wrote. It
// always writes s.size bytes: if the file has shrunk, zeros fill the gap and whole
// is false.
func (s *source) copyTo(w io.Writer, h hash.Hash) (e entry, whole bool, err error) {
	w = io.MultiWriter(w, startObjectHash(h, blobType, s.size))
	n, err := io.CopyN(w, io.NewSectionReader(s, 0, s.size), s.size)
	if errors.Is(err, io.EOF) {
		_, err = io.CopyN(w, zeros{}, s.size-n)
	}
	return entry{s.mode, hex.EncodeToString(h.Sum(nil))}, n == s.size, err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// hashFile returns the entry that a snapshot would give the file at the
// absolute path, without storing it.
func (r *Repo) hashFile(path string) (entry, error) {
	s, err := openSource(path)
	if errors.Is(err, errNoFile) {
		return entry{}, nil
	}
	if err != nil {
		return entry{}, err
	}
	defer s.close() //nolint:errcheck // the file was only read
	e, _, err := s.copyTo(io.Discard, r.newHash())
	return e, err
}
