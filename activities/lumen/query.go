package lumen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Symbol is a definition, under the kind and name that a hint would give it.
type Symbol struct {
	Kind plan.SymbolKind `json:"kind"`
	Name string          `json:"name"`
	step.Place
}

// Use is a place where a name binds to Target.
type Use struct {
	Target Symbol `json:"target"`
	Within Symbol `json:"within"`
	step.Place
}

func export(o code.Outline, s code.Symbol) Symbol {
	name := s.Name
	if s.Alias != "" && slices.ContainsFunc(o.Symbols, func(other code.Symbol) bool { return other.Name == s.Name && !other.Is(s) }) {
		name = s.Alias
	}
	return Symbol{s.Kind, name, step.Place{Path: s.Path, Line: s.Pos.Line, Col: s.Pos.Col}}
}

// Outline returns what a file defines, its module first.
func (x Index) Outline(ctx context.Context, file string) ([]Symbol, error) {
	o, err := x.read(ctx).outline(path.Clean(file))
	return lo.Map(o.Symbols, func(s code.Symbol, _ int) Symbol { return export(o, s) }), err
}

// each calls look, in parallel, for each file that is in a supported language.
// It returns the results in the order of the files.
func each[T any](ctx context.Context, x Index, files []string, look func(r *reading, file string) []T) ([]T, error) {
	if !x.Settings.Enabled {
		return nil, ErrOff
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return Readable(x.Settings, file) != nil })
	found := make([][]T, runtime.GOMAXPROCS(0))
	var looking sync.WaitGroup
	for i := range found {
		looking.Go(func() {
			r := x.read(ctx)
			for _, file := range files[i*len(files)/len(found) : (i+1)*len(files)/len(found)] {
				found[i] = append(found[i], look(r, file)...)
			}
		})
	}
	looking.Wait()
	return lo.Flatten(found), ctx.Err()
}

// definition is a resolver's symbol, together with the form of it that users are shown.
type definition struct {
	code.Symbol
	shown Symbol
	// full is the symbol's name, prefixed with its file's module if the search text contains "::".
	full string
}

// definitions returns the definitions whose name contains the text, in any letter case.
func (x Index) definitions(ctx context.Context, files []string, text string) ([]definition, error) {
	text = strings.ToLower(text)
	return each(ctx, x, files, func(r *reading, file string) []definition {
		// Skip parsing a file unless its content or path contains the name.
		if source, _ := r.tree.Read(file); !bytes.Contains(bytes.ToLower(append(source, file...)), []byte(code.LastPart(text))) {
			return nil
		}
		o, _ := r.outline(file)
		var found []definition
		for i, s := range o.Symbols {
			full := s.Name
			if i > 0 && strings.Contains(text, "::") {
				full = o.Symbols[0].Name + "::" + s.Name
			}
			if strings.Contains(strings.ToLower(full+" "+s.Alias), text) {
				found = append(found, definition{s, export(o, s), full})
			}
		}
		return found
	})
}

// closeness is 0 if the symbol's name equals name, 1 if it ends in "::"+name, and otherwise 2.
func (d definition) closeness(name string) int {
	switch {
	case d.Name == name, d.Alias == name, d.full == name:
		return 0
	case strings.HasSuffix(d.Name, "::"+name):
		return 1
	}
	return 2
}

// Search looks in the files for definitions whose name contains the text, and returns the closest matches first.
func (x Index) Search(ctx context.Context, files []string, text string) ([]Symbol, error) {
	found, err := x.definitions(ctx, files, text)
	if len(found) == 0 && err == nil && strings.Contains(text, ".") {
		return x.Search(ctx, files, strings.ReplaceAll(text, ".", "::"))
	}
	rank := func(d definition) int {
		if d.Kind == code.Module {
			return 2*d.closeness(text) + 1
		}
		return 2 * d.closeness(text)
	}
	slices.SortStableFunc(found, func(a, b definition) int { return rank(a) - rank(b) })
	return lo.Map(found, func(d definition, _ int) Symbol { return d.shown }), err
}

// ErrUndefined means that no definition has the name that was asked about.
var ErrUndefined = errors.New("no definition has the name")

// Uses returns the places in the files that certainly bind to a definition of the name.
func (x Index) Uses(ctx context.Context, files []string, name string, onlyCalls bool) ([]Use, error) {
	targets, err := x.definitions(ctx, files, name)
	if targets = slices.DeleteFunc(targets, func(d definition) bool { return d.closeness(name) > 1 }); err != nil || len(targets) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%w %s; join its parts with \"::\", or search for part of it%s", ErrUndefined, name, Unread(x.Settings, files)))
	}
	return each(ctx, x, files, func(r *reading, file string) []Use {
		// Skip a Go file that does not contain the name. In other languages, a use may go by an alias from
		// another file.
		if source, _ := r.tree.Read(file); path.Ext(file) == ".go" && !bytes.Contains(source, []byte(code.LastPart(name))) {
			return nil
		}
		var found []Use
		for _, target := range targets {
			uses, _ := r.uses(file, target.Symbol)
			for _, u := range uses {
				if u.Binding == code.Bound && (u.Call || !onlyCalls) {
					o, _ := r.outline(file)
					found = append(found, Use{target.shown, export(o, owner(o, u.Pos)), step.Place{Path: file, Line: u.Pos.Line, Col: u.Pos.Col}})
				}
			}
		}
		return found
	})
}

// Built summarises the work of Rebuild.
type Built struct {
	Files, Symbols int
	// Skipped says why a source file was not parsed.
	Skipped []error
}

// Rebuild parses every one of the files afresh.
func (x Index) Rebuild(ctx context.Context, files []string) (Built, error) {
	if err := x.Clear(); err != nil {
		return Built{}, err
	}
	parts, err := each(ctx, x, files, func(r *reading, file string) []Built {
		if !r.tree.IsFile(file) {
			return nil
		}
		o, err := r.outline(file)
		if err != nil {
			return []Built{{Skipped: []error{err}}}
		}
		return []Built{{Files: 1, Symbols: len(o.Symbols)}}
	})
	var all Built
	for _, p := range parts {
		all = Built{all.Files + p.Files, all.Symbols + p.Symbols, append(all.Skipped, p.Skipped...)}
	}
	return all, err
}

// Clear deletes the cache. Later answers are the same, only slower.
func (x Index) Clear() error { return os.RemoveAll(x.Dir) }

// Size returns how many parsed files and answers the index holds, and in how many bytes.
func (x Index) Size() (files, answers int, bytes int64) {
	files, fileBytes := code.Cache(x.Dir).Size(code.FileSection)
	answers, answerBytes := code.Cache(x.Dir).Size(code.AnswerSection)
	return files, answers, fileBytes + answerBytes
}
