package check

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

func (r *round) fileExists(ctx context.Context, h plan.Hint) step.Check {
	t, err := r.locate(h.Path)
	switch {
	case err != nil:
		return unusable(h.Path, err)
	case t.info == nil && r.isLink(h.Path):
		return red(plan.PathMissing, "%s is a symlink to %s, which does not exist", h.Path, t.path)
	case t.info == nil:
		return red(plan.PathMissing, "%s does not exist", h.Path)
	case h.NonEmpty && !t.info.Mode().IsRegular():
		return red(plan.FileEmpty, "%s is %s, not a regular file", h.Path, describe(t.info))
	case h.NonEmpty && t.info.Size() == 0:
		return red(plan.FileEmpty, "%s is empty: it has zero bytes", h.Path)
	case !t.info.Mode().IsRegular():
		return green()
	}
	evidence, err := r.read(ctx, t, io.Discard, math.MaxInt64)
	switch {
	case ctx.Err() != nil:
		return r.late("reading " + h.Path)
	case errors.Is(err, fs.ErrPermission): // an unreadable file still exists
		return green()
	case err != nil:
		return unusable(h.Path, err)
	}
	return green(evidence)
}

func (r *round) fileAbsent(h plan.Hint) step.Check {
	t, err := r.locate(h.Path)
	switch {
	case err != nil:
		return unusable(h.Path, err)
	case t.info != nil:
		return red(plan.PathPresent, "%s still exists, as %s", h.Path, describe(t.info))
	case r.isLink(h.Path):
		return red(plan.PathPresent, "%s still exists, as a broken symlink", h.Path)
	}
	return green()
}

func (r *round) isLink(path string) bool {
	info, err := os.Lstat(filepath.Join(r.root, path))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func describe(info fs.FileInfo) string {
	switch mode := info.Mode(); {
	case mode.IsRegular():
		return "a file"
	case mode.IsDir():
		return "a directory"
	case mode&fs.ModeNamedPipe != 0:
		return "a named pipe"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

// read copies a regular file of at most limit bytes, and returns the git blob id of the bytes copied.
func (r *round) read(ctx context.Context, t target, to io.Writer, limit int64) (step.Evidence, error) {
	// The path may have changed since it was resolved. os.Root stops a new symlink from leading out of
	// the tree, and O_NONBLOCK stops a new FIFO from blocking.
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return step.Evidence{}, err
	}
	defer root.Close()
	f, err := root.OpenFile(t.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return step.Evidence{}, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })()
	info, err := f.Stat()
	switch {
	case err != nil:
		return step.Evidence{}, err
	case !info.Mode().IsRegular() || !os.SameFile(info, t.info):
		return step.Evidence{}, errors.New("it was replaced during the check")
	case info.Size() > limit:
		return step.Evidence{}, fmt.Errorf("it has %d bytes, and the limit is %d MiB; use a shell hint", info.Size(), limit>>20)
	}
	if buffer, ok := to.(*bytes.Buffer); ok {
		buffer.Grow(int(info.Size()))
	}

	sum := sha1.New()
	if r.SHA256 {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	if _, err := io.CopyN(io.MultiWriter(sum, to), f, info.Size()); errors.Is(err, io.EOF) {
		return step.Evidence{}, errors.New("it shrank during the check")
	} else if err != nil {
		return step.Evidence{}, err
	}
	return step.Evidence{Path: t.path, Blob: hex.EncodeToString(sum.Sum(nil))}, nil
}
