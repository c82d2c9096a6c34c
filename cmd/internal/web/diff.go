package web

import (
	"context"
	"io"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/patch"
	"github.com/tenaz/tenaz/workflow/report"
)

// The limits on what the page shows of a diff. Lines are also limited for each file, so that one large
// file, such as a lock file, does not crowd out the rest.
const (
	maxFiles     = 200
	maxFileLines = 800
	maxDiffLines = 4000
	maxLineBytes = 1024
	maxPatch     = 64 << 20
)

type diff struct {
	Files []*diffFile `json:"files"`
	// Cut is set if files were left out to keep within the limits.
	Cut     bool   `json:"cut"`
	Problem string `json:"problem"`
	// bytes is about the size of the diff as JSON.
	bytes int
}

type diffFile struct {
	Path    string       `json:"path"`
	Note    string       `json:"note"`
	Added   int          `json:"added"`
	Removed int          `json:"removed"`
	Lines   []patch.Line `json:"lines"`
	// More counts the lines that were left out.
	More int `json:"more"`
}

func readDiff(ctx context.Context, record *app.Record, spans []report.Span) *diff {
	return parseDiff(func(w io.Writer) error { return record.MaskedPatch(ctx, w, spans...) })
}

// parseDiff returns as much of the patch that write produces as the limits allow.
func parseDiff(write func(io.Writer) error) *diff {
	files, cut, err := patch.Read(maxPatch, write)
	d := &diff{Files: []*diffFile{}, Cut: cut || len(files) > maxFiles}
	if err != nil {
		d.Problem = "The change cannot be read: " + err.Error()
	}
	kept := 0
	for _, f := range files[:min(len(files), maxFiles)] {
		file := &diffFile{Path: f.Path, Note: describeHeader(f.Header), Lines: []patch.Line{}}
		d.Files = append(d.Files, file)
		d.bytes += len(f.Header[0])
		for line := range f.Lines() {
			switch line.Text[0] {
			case '+':
				file.Added++
			case '-':
				file.Removed++
			}
			if len(file.Lines) == maxFileLines || kept == maxDiffLines {
				file.More++
				continue
			}
			if len(line.Text) > maxLineBytes {
				line.Text = strings.ToValidUTF8(line.Text[:maxLineBytes], "") + " …"
			}
			file.Lines = append(file.Lines, line)
			d.bytes += len(line.Text) + 20
			kept++
		}
	}
	return d
}

// describeHeader sums up a file's header in a few words, such as "new binary".
func describeHeader(header []string) string {
	var notes []string
	for _, line := range header {
		for prefix, note := range map[string]string{"new file": "new", "deleted file": "deleted", "new mode": line, "GIT binary": "binary"} {
			if strings.HasPrefix(line, prefix) {
				notes = append(notes, note)
			}
		}
	}
	return strings.Join(notes, " ")
}
