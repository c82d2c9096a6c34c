package tree

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// Patch writes the change between two trees as a patch for `git apply` in the user's repository. A file
// that git converts or filters appears in the form in which it would be committed.
func (r *Repo) Patch(ctx context.Context, w io.Writer, from, to step.Tree) error {
	from, to, err := r.cleanChange(ctx, from, to)
	if err != nil {
		return err
	}
	return r.patch(ctx, w, from, to, true)
}

// Preview is like Patch, but for people and agents to read. It shows files as they are on disk, and omits the
// content of any above MaxFileBytes. paths, if given, limits it to those files and folders.
func (r *Repo) Preview(ctx context.Context, w io.Writer, from, to step.Tree, paths ...string) error {
	if len(paths) > 0 {
		// Filter the tree instead of passing the paths to git, as many would overflow the command line.
		var err error
		if to, err = r.Take(ctx, from, to, paths); err != nil {
			return err
		}
	}
	return r.patch(ctx, w, from, to, false)
}

// patch has git write the patch of the small files. Git would hold a large file in memory, so those are
// written here, after the rest.
func (r *Repo) patch(ctx context.Context, w io.Writer, from, to step.Tree, largeContent bool) error {
	deltas, err := r.diff(ctx, from, to)
	if err != nil || len(deltas) == 0 {
		return err
	}
	isLarge, err := r.LargeChanges(ctx, from, to)
	if err != nil {
		return err
	}
	var large []delta
	dropFrom, dropTo := listing{}, listing{}
	for _, d := range deltas {
		if !isLarge[d.path] {
			continue
		}
		if d.from.exists() {
			dropFrom[d.path] = entry{}
		}
		if d.to.exists() {
			dropTo[d.path] = entry{}
		}
		if d.from.exists() && d.to.exists() && d.from.Mode.isFile() != d.to.Mode.isFile() {
			// A patch cannot turn a file into a symlink, or back, so write a deletion and an addition.
			large = append(large, delta{path: d.path, from: d.from}, delta{path: d.path, to: d.to})
		} else {
			large = append(large, d)
		}
	}
	from, fromErr := r.edit(ctx, from, dropFrom)
	to, toErr := r.edit(ctx, to, dropTo)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if err := r.git.Run(ctx, nil, w, "diff-tree", "-r", "--patch", "--binary", "--no-renames", string(from), string(to), "--"); err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps the first error, and Flush returns it
	for _, d := range large {
		if err := r.writeBinary(ctx, out, d, largeContent); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeBinary writes one file's part of a patch, as `git diff --binary` would.
func (r *Repo) writeBinary(ctx context.Context, w *bufio.Writer, d delta, content bool) error {
	fmt.Fprintf(w, "diff --git %s %s\n", quotePath("a/"+d.path), quotePath("b/"+d.path))
	switch {
	case !d.from.exists():
		fmt.Fprintf(w, "new file mode %s\n", d.to.Mode)
	case !d.to.exists():
		fmt.Fprintf(w, "deleted file mode %s\n", d.from.Mode)
	case d.from.Mode != d.to.Mode:
		fmt.Fprintf(w, "old mode %s\nnew mode %s\n", d.from.Mode, d.to.Mode)
	}
	if d.from.ID == d.to.ID {
		return nil
	}
	none := strings.Repeat("0", 2*r.newHash().Size())
	fmt.Fprintf(w, "index %s..%s\nGIT binary patch\n", cmp.Or(d.from.ID, none), cmp.Or(d.to.ID, none))
	if !content {
		return nil
	}
	// The old content follows the new, so that the patch can be reversed.
	return errors.Join(r.writeLiteral(ctx, w, d.to), r.writeLiteral(ctx, w, d.from))
}

// writeLiteral writes a file's whole content, compressed and in base 85. The zero entry is empty.
func (r *Repo) writeLiteral(ctx context.Context, w *bufio.Writer, e entry) error {
	lines := &base85Lines{to: w}
	compressor, _ := zlib.NewWriterLevel(lines, zlib.BestSpeed) // fails only for an unknown level
	var err error
	if e.exists() {
		err = r.objects.ask(ctx, "info", []string{e.ID}, func(_ int, h objectHeader, _ io.Reader) error {
			_, err := fmt.Fprintf(w, "literal %d\n", h.size)
			return err
		})
		err = cmp.Or(err, r.objects.read(ctx, blobType, []string{e.ID}, func(_ int, content io.Reader) error {
			_, err := io.Copy(compressor, content)
			return err
		}))
	} else {
		fmt.Fprint(w, "literal 0\n")
	}
	return cmp.Or(err, compressor.Close(), lines.flush(), w.WriteByte('\n'))
}

// base85Lines encodes bytes as the lines of a binary patch.
type base85Lines struct {
	to      io.Writer
	pending []byte
}

const (
	// lineLengths has the letter that starts a line of 1 byte, 2 bytes and so on, up to the longest.
	lineLengths  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Digits = "0123456789" + lineLengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

func (b *base85Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), len(lineLengths)-len(b.pending))
		b.pending, rest = append(b.pending, rest[:n]...), rest[n:]
		if len(b.pending) == len(lineLengths) {
			if err := b.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// flush writes the pending bytes as one line. Each four bytes, padded with zeros, become five digits.
func (b *base85Lines) flush() error {
	if len(b.pending) == 0 {
		return nil
	}
	line := append(make([]byte, 0, 80), lineLengths[len(b.pending)-1])
	for group := range slices.Chunk(b.pending, 4) {
		var padded [4]byte
		copy(padded[:], group)
		var digits [5]byte
		for i, n := 4, binary.BigEndian.Uint32(padded[:]); i >= 0; i, n = i-1, n/85 {
			digits[i] = base85Digits[n%85]
		}
		line = append(line, digits[:]...)
	}
	b.pending = b.pending[:0]
	_, err := b.to.Write(append(line, '\n'))
	return err
}

// quotePath puts a path in quotes, as git does, if it has a byte that is not plain ASCII.
func quotePath(path string) string {
	var escaped strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, c)
		} else {
			escaped.WriteByte(c)
		}
	}
	if escaped.Len() == len(path) {
		return path
	}
	return `"` + escaped.String() + `"`
}
