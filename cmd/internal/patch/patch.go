// Package patch parses git's patches for display, with each line numbered.
package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// File is the change to one file.
type File struct {
	Path string
	// Header holds git's lines before the first hunk, such as "new file mode 100644".
	Header []string
	hunks  []*diff.Hunk
}

// Line is a line of a hunk, or its "@@" heading.
type Line struct {
	// Number is the line's place in the new file, or zero if it is not in that file.
	Number int `json:"n,omitempty"`
	// Text starts with the patch's marker: a plus, a minus, a space, an @ or a backslash.
	Text string `json:"t"`
}

// Read parses the patch that write produces. A patch over limit bytes is truncated at a line end, and cut is
// then true. On an error, Read also returns the files parsed so far.
func Read(limit int, write func(io.Writer) error) (files []File, cut bool, err error) {
	w := &limitedBuffer{limit: limit}
	writeErr := write(w)
	files, err = parse(w.content[:bytes.LastIndexByte(w.content, '\n')+1])
	if w.full {
		return files, true, nil // any error is only a result of truncating the patch
	}
	return files, false, cmp.Or(writeErr, err)
}

type limitedBuffer struct {
	content []byte
	limit   int
	full    bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	n := min(len(p), b.limit-len(b.content))
	b.content = append(b.content, p[:n]...)
	if n < len(p) {
		b.full = true
		return n, io.ErrShortWrite
	}
	return n, nil
}

const fileStart = "diff --git "

// parse works around two gaps in go-diff, both for a binary file whose mode has also
// changed: it drops the file unless another follows, and it does not find the file's name.
func parse(patch []byte) (files []File, _ error) {
	reader := diff.NewMultiFileDiffReader(io.MultiReader(bytes.NewReader(patch), strings.NewReader(fileStart)))
	for {
		f, rest, err := reader.ReadFileWithTrailingContent()
		switch {
		case errors.Is(err, io.EOF) && (rest == fileStart || rest == ""):
			return files, nil
		case err != nil || len(f.Extended) == 0 || !strings.HasPrefix(f.Extended[0], fileStart):
			return files, fmt.Errorf("the patch is malformed after %d files", len(files))
		}
		named := f
		if f.NewName == "" {
			named, _ = diff.ParseFileDiff([]byte(f.Extended[0] + "\nold mode 0\nnew mode 0\n"))
		}
		if named == nil {
			return files, fmt.Errorf("the patch names no file in %q", f.Extended[0])
		}
		path, exists := strings.CutPrefix(named.NewName, "b/")
		if !exists {
			path = strings.TrimPrefix(named.OrigName, "a/")
		}
		files = append(files, File{path, f.Extended, f.Hunks})
	}
}

// Lines yields the lines of the file's hunks.
func (f File) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for i, hunk := range f.hunks {
			if len(hunk.Body) == 0 {
				continue // the patch was truncated just after this hunk's "@@" line
			}
			printed, _ := diff.PrintHunks(f.hunks[i : i+1]) // printing to memory cannot fail
			next := int(hunk.NewStartLine)
			for text := range bytes.Lines(printed) {
				line := Line{Text: cmp.Or(strings.TrimSuffix(string(text), "\n"), " ")}
				if line.Text[0] == '+' || line.Text[0] == ' ' {
					line.Number = next
					next++
				}
				if !yield(line) {
					return
				}
			}
		}
	}
}
