package mcp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
)

type runs struct{ project *app.Project }

type byPRD struct {
	PRD string `json:"prd,omitempty" jsonschema:"the PRD's path from the repository's root; if left out, that of the latest run"`
}

type byTask struct {
	byPRD
	Task plan.TaskID `json:"task,omitempty" jsonschema:"a task's id; if left out, every task"`
}

func (r runs) locate(ctx context.Context, in byPRD) (app.Document, error) {
	if in.PRD == "" {
		listed, err := r.project.List(ctx)
		if listed = slices.DeleteFunc(listed, func(l app.Listed) bool { return l.Err != nil }); len(listed) == 0 {
			return app.Document{}, errors.Join(err, errors.New("there is no run here; name a PRD with prd"))
		}
		in.PRD = slices.MaxFunc(listed, func(a, b app.Listed) int { return a.Run().UpdatedAt.Compare(b.Run().UpdatedAt) }).Run().PRD.Path
	}
	path := in.PRD
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.project.Root, path)
	}
	doc, err := r.project.Locate(path)
	doc.Name = in.PRD
	if err == nil && !filepath.IsLocal(doc.Path) {
		err = fmt.Errorf("%s is outside the repository", in.PRD)
	}
	return doc, err
}

type matched struct {
	Task plan.TaskID `json:"task"`
	Path string      `json:"path"`
	Body string      `json:"body"`
}

func (r runs) lessons(ctx context.Context, in byTask) (out rows[matched], err error) {
	doc, err := r.locate(ctx, in.byPRD)
	if err != nil {
		return out, err
	}
	source, err := doc.Read()
	if err != nil {
		return out, err
	}
	if err := doc.Refuse(source.Problems); err != nil {
		return out, err
	}
	tasks := slices.DeleteFunc(source.Plan.Tasks, func(t plan.Task) bool { return in.Task != "" && t.ID != in.Task })
	if len(tasks) == 0 {
		return out, fmt.Errorf("%s has no task %q", doc.Name, in.Task)
	}
	library, _ := r.project.Lessons()
	out.Rows = []matched{}
	for _, t := range tasks {
		for _, l := range lesson.Advice(library, lesson.Declared(t)) {
			out.Rows = append(out.Rows, matched{t.ID, l.Path, l.Body})
		}
	}
	return out, nil
}

// report returns the report as text, with no MCP output schema, since the report has a published
// schema of its own.
func (r runs) report(ctx context.Context, _ *sdk.CallToolRequest, in byPRD) (*sdk.CallToolResult, any, error) {
	doc, err := r.locate(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	record, err := r.project.Peek(ctx, doc)
	if err != nil {
		return nil, nil, err
	}
	var text strings.Builder
	err = record.Run().WriteJSON(&text, time.Now())
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text.String()}}}, nil, err
}
