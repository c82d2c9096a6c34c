package report

import (
	"crypto/sha1"
	"fmt"
	"slices"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Transcript is a file in a run's folder. Its content is the blobs, one after another.
type Transcript struct {
	// Name is relative to the run's folder.
	Name  string
	Blobs []step.Blob
	// Bytes is the transcript's full length, even if the stored blobs were truncated.
	Bytes int64
}

// Transcripts returns every transcript of the run.
func (r *Run) Transcripts() []Transcript {
	var all []Transcript
	for _, t := range slices.Concat(r.dropped, r.Tasks) {
		for _, a := range t.Attempts {
			if len(a.Calls) > 0 {
				prompt, stdout, stderr := a.Transcripts(t.ID)
				all = append(all, prompt, stdout, stderr)
			}
		}
	}
	for i := range r.SideCalls {
		all = append(all, r.SideTranscripts(i)...)
	}
	return all
}

// Transcripts returns the attempt's prompt, standard output and standard error.
func (a *Attempt) Transcripts(task plan.TaskID) (prompt, stdout, stderr Transcript) {
	stem := stemOf(task, a.Number)
	prompt.Name, stdout.Name, stderr.Name = stem+".prompt", stem+".out", stem+".err"
	for _, c := range a.Calls {
		prompt.add(c.Prompt)
		stdout.add(c.Stdout)
		stderr.add(c.Stderr)
	}
	return prompt, stdout, stderr
}

// SideTranscripts returns the files that exist for r.SideCalls[index]: a patch of the edits that were
// reverted after it, its prompt, its output and its errors.
func (r *Run) SideTranscripts(index int) []Transcript {
	c := r.SideCalls[index]
	var transcripts []Transcript
	for i, s := range []step.Stream{c.Undone, c.Prompt, c.Stdout, c.Stderr} {
		t := Transcript{Name: fmt.Sprintf("%s.%s-%d.%s", stemOf(c.Task, c.Attempt), c.Purpose, index+1, []string{"patch", "prompt", "out", "err"}[i])}
		t.add(s)
		if t.Blobs != nil {
			transcripts = append(transcripts, t)
		}
	}
	return transcripts
}

func stemOf(task plan.TaskID, attempt int) string {
	stem := string(task)
	if len(stem) > 200 { // too long for a file name
		stem = fmt.Sprintf("%s-%.4x", stem[:190], sha1.Sum([]byte(stem)))
	}
	return fmt.Sprintf("iterations/%s.%d", stem, attempt)
}

func (t *Transcript) add(s step.Stream) {
	if s.Blob != "" {
		t.Blobs, t.Bytes = append(t.Blobs, s.Blob), t.Bytes+s.Bytes
	}
}

// ViewPath returns the path, from the repository root, of a file in the run's folder.
func (r *Run) ViewPath(name string) string {
	return ".tenaz/" + plan.Slug(r.PRD.Path) + "/" + name
}
