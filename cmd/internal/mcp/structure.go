package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/cmd/internal/app"
)

type structure struct{ project *app.Project }

type byName struct {
	Name  string `json:"name"            jsonschema:"a name, whose parts are joined with :: in every language"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most rows to return; 20 if left out"`
}

type byFile struct {
	File string `json:"file" jsonschema:"a path from the repository's root"`
}

type rows[T any] struct {
	Rows []T `json:"rows"`
	// More counts the rows that the limit left out.
	More int `json:"more"`
}

func (s structure) outline(ctx context.Context, in byFile) (out rows[lumen.Symbol], err error) {
	x, err := s.project.Index()
	if err == nil {
		out.Rows, err = x.Outline(ctx, strings.TrimPrefix(in.File, s.project.Root+"/"))
	}
	return out, err
}

func (s structure) search(ctx context.Context, in byName) (rows[lumen.Symbol], error) {
	return lookUp(ctx, s, in, func(x lumen.Index, files []string) ([]lumen.Symbol, error) { return x.Search(ctx, files, in.Name) })
}

func (s structure) uses(onlyCalls bool) func(context.Context, byName) (rows[lumen.Use], error) {
	return func(ctx context.Context, in byName) (rows[lumen.Use], error) {
		return lookUp(ctx, s, in, func(x lumen.Index, files []string) ([]lumen.Use, error) {
			return x.Uses(ctx, files, in.Name, onlyCalls)
		})
	}
}

// lookUp runs a query over the project's source files, and returns as many rows as were asked for.
func lookUp[T any](ctx context.Context, s structure, in byName, query func(lumen.Index, []string) ([]T, error)) (out rows[T], err error) {
	if in.Name == "" {
		return out, errors.New("name is empty; give part or all of a symbol's name")
	}
	x, files, err := s.project.Indexed(ctx)
	if err != nil {
		return out, err
	}
	all, err := query(x, files)
	limit := cmp.Or(max(in.Limit, 0), 20)
	return rows[T]{Rows: all[:min(len(all), limit)], More: max(len(all)-limit, 0)}, err
}
