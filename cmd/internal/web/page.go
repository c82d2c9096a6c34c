package web

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

//go:embed assets
var assets embed.FS

// joined returns a function that concatenates assets. It normalises line endings as a browser does.
// Otherwise the assets' hashes in the content security policy would not match the browser's.
func joined(names ...string) func() string {
	return sync.OnceValue(func() string {
		var all strings.Builder
		for _, name := range names {
			content, _ := assets.ReadFile("assets/" + name)
			all.Write(content)
		}
		return strings.ReplaceAll(all.String(), "\r\n", "\n")
	})
}

var (
	frame  = joined("page.html")
	style  = joined("page.css")
	script = joined("dom.js", "words.js", "graph.js", "timeline.js", "overview.js", "call.js", "task.js", "main.js")
)

// policy returns the content security policy: the page may run its own script and style, and load
// nothing else.
func policy(served bool) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := "default-src 'none'; script-src " + hash(script()) + "; style-src " + hash(style()) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
	if served {
		p += "; connect-src 'self'"
	}
	return p
}

// saved is the data embedded in a report that is saved as one HTML file.
type saved struct {
	State    *state                      `json:"state"`
	Activity *activity                   `json:"activity"`
	Tasks    map[plan.TaskID]*taskDetail `json:"tasks"`
	Diffs    map[string]*diff            `json:"diffs"`
}

// writePage writes the page with data embedded. With nil data, the page asks the server instead.
func writePage(w io.Writer, data *saved) error {
	// Marshal escapes "<", so the data cannot close its script element.
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("{{policy}}", policy(data == nil), "{{style}}", style(), "{{script}}", script(), "{{data}}", string(text))
	_, err = fill.WriteString(w, frame())
	return err
}

// maxSavedDiffs bounds the bytes of all the diffs in one file.
const maxSavedDiffs = 16 << 20

// WriteReport writes the dashboard's view of a run as one file that needs nothing else.
func WriteReport(ctx context.Context, w io.Writer, record *app.Record, latest app.Activity, now time.Time) error {
	r := record.Run()
	countCrashes(r, latest)
	data := &saved{
		State:    &state{Now: now.UnixMilli(), PRD: r.PRD.Path, Run: summarise(record)},
		Activity: activityOf(r, latest),
		Tasks:    map[plan.TaskID]*taskDetail{}, Diffs: map[string]*diff{},
	}
	room := maxSavedDiffs
	// Space for diffs is limited, so the tasks that have not passed go first.
	for _, passed := range []bool{false, true} {
		for _, t := range r.Tasks {
			if (t.Status == workflow.Passed) != passed {
				continue
			}
			data.Tasks[t.ID] = detail(ctx, record, t)
			for _, a := range slices.Backward(data.Tasks[t.ID].Attempts) {
				if a.Diff != "" && data.Diffs[a.Diff] == nil && room > 0 {
					data.Diffs[a.Diff] = readDiff(ctx, record, a.spans)
					room -= data.Diffs[a.Diff].bytes
				}
			}
		}
	}
	return writePage(w, data)
}
