// Package mcp serves read-only tools to agents, by the Model Context Protocol.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenaz/tenaz/cmd/internal/app"
)

// Serve answers on standard input and output until the client disconnects. Symbols are looked up in the
// project `code`, which may be a task's workspace. Runs and lessons are read from the project `home`.
func Serve(ctx context.Context, code, home *app.Project, version string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "tenaz", Version: version}, nil)
	s, r := structure{code}, runs{home}
	add(server, "search_symbols", "Find definitions by name, the closest first. Gives the kind and name that a structural hint needs.", s.search)
	add(server, "file_outline", "List what a source file defines, with lines.", s.outline)
	add(server, "find_callers", "List the calls that certainly bind to a function, method or class. Dynamic calls are left out.", s.uses(true))
	add(server, "find_references", "List the uses that certainly bind to a definition, calls among them. Imports are left out.", s.uses(false))
	add(server, "match_lessons", "Get the lessons from earlier runs that apply to a PRD's tasks.", r.lessons)
	sdk.AddTool(server, tool("run_report", "Get the report of a PRD's run, as JSON: each task's status, attempts and failing checks."), r.report)
	return server.Run(ctx, &sdk.StdioTransport{})
}

func tool(name, description string) *sdk.Tool {
	return &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
}

func add[In, Out any](server *sdk.Server, name, description string, answer func(context.Context, In) (Out, error)) {
	sdk.AddTool(server, tool(name, description), func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := answer(ctx, in)
		return nil, out, err
	})
}
