package report

import (
	"crypto/sha1"
	"fmt"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Transcript is a file among a run's views, made of blobs end to end.
type Transcript struct {
	// Name is relative to the run's folder.
	Name  string
	Blobs []step.Blob
	// Bytes is its length before any cut.
	Bytes int64
}

// Transcripts returns the attempt's prompt, standard output and standard error.
func (a *Attempt) Transcripts(task plan.TaskID) (prompt, stdout, stderr Transcript) {
	stem := string(task)
	if len(stem) > 200 { // too long for a file name
		stem = fmt.Sprintf("%s-%.4x", stem[:190], sha1.Sum([]byte(stem)))
	}
	stem = fmt.Sprintf("iterations/%s.%d", stem, a.Number)
	prompt.Name, stdout.Name, stderr.Name = stem+".prompt", stem+".out", stem+".err"
	for _, c := range a.Calls {
		prompt.add(c.Prompt)
		stdout.add(c.Stdout)
		stderr.add(c.Stderr)
	}
	return prompt, stdout, stderr
}

func (t *Transcript) add(s step.Stream) {
	if s.Blob != "" {
		t.Blobs, t.Bytes = append(t.Blobs, s.Blob), t.Bytes+s.Bytes
	}
}

// ViewPath returns where one of the run's views is, from the repository root.
func (r *Run) ViewPath(name string) string {
	return ".tenaz/" + Slug(r.PRD.Path) + "/" + name
}
