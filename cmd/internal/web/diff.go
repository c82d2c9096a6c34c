package web

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow/report"
)

// A file has a bound of its own, so that a lock file does not crowd out the rest.
const (
	maxFiles     = 200
	maxFileLines = 800
	maxDiffLines = 4000
	maxLineBytes = 1024
	maxPatch     = 64 << 20
)

type diff struct {
	Files []*diffFile `json:"files"`
	// Cut says that there are more files.
	Cut     bool   `json:"cut"`
	Problem string `json:"problem"`
	bytes   int
}

type diffFile struct {
	Path    string     `json:"path"`
	Note    string     `json:"note"`
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
	Lines   []diffLine `json:"lines"`
	// More counts the lines that were left out.
	More int `json:"more"`
}

// diffLine keeps its first character. Number is its place in the new file, if it has one.
type diffLine struct {
	Number int    `json:"n,omitempty"`
	Text   string `json:"t"`
}

func readDiff(ctx context.Context, record *app.Record, span report.Span) *diff {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	patch, w := io.Pipe()
	defer patch.Close()
	go func() { w.CloseWithError(record.MaskedPatch(ctx, w, span)) }()
	return parseDiff(patch)
}

var hunkStart = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// parseDiff reads git's patch as a stream, and keeps a bounded part of it.
func parseDiff(patch io.Reader) *diff {
	var (
		d          = &diff{Files: []*diffFile{}}
		limited    = &io.LimitedReader{R: patch, N: maxPatch}
		lines      = bufio.NewReaderSize(limited, 32<<10) // room for a header with the longest paths
		file       *diffFile
		inHunk     bool
		next, kept int
	)
	for {
		text, err := readLine(lines)
		if err != nil {
			if d.Cut = limited.N == 0; !errors.Is(err, io.EOF) {
				d.Problem = "The change cannot be read: " + err.Error()
			}
			return d
		}
		if names, ok := strings.CutPrefix(text, "diff --git "); ok {
			if d.Cut = len(d.Files) == maxFiles; d.Cut {
				return d
			}
			file, inHunk = &diffFile{Path: pathOf(names), Lines: []diffLine{}}, false
			d.Files, d.bytes = append(d.Files, file), d.bytes+len(text)
			continue
		}
		line := diffLine{Text: text}
		switch hunk := hunkStart.FindStringSubmatch(text); {
		case file == nil:
			continue
		case hunk != nil:
			inHunk = true
			next, _ = strconv.Atoi(hunk[1])
		case !inHunk:
			file.noteHeader(text)
			continue
		case strings.HasPrefix(text, "-"):
			file.Removed++
		case strings.HasPrefix(text, "+"):
			file.Added++
			fallthrough
		case !strings.HasPrefix(text, `\`):
			line.Number, next = next, next+1
		}
		if len(file.Lines) == maxFileLines || kept == maxDiffLines {
			file.More++
			continue
		}
		if len(text) > maxLineBytes {
			line.Text = strings.ToValidUTF8(text[:maxLineBytes], "") + " …"
		}
		file.Lines, kept, d.bytes = append(file.Lines, line), kept+1, d.bytes+len(line.Text)+20
	}
}

// readLine drops what does not fit in the reader's buffer.
func readLine(r *bufio.Reader) (string, error) {
	start, more, err := r.ReadLine()
	text := string(start)
	for more && err == nil {
		_, more, err = r.ReadLine()
	}
	return text, err
}

func (f *diffFile) noteHeader(text string) {
	for prefix, note := range map[string]string{"new file": "new", "deleted file": "deleted", "new mode": text, "GIT binary": "binary"} {
		if strings.HasPrefix(text, prefix) {
			f.Note = strings.TrimSpace(f.Note + " " + note)
		}
	}
}

// pathOf takes "a/x b/x". Without renames both halves are the same, and quoted alike.
func pathOf(names string) string {
	name := names[(len(names)+1)/2:]
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return strings.TrimPrefix(name, "b/")
}
