package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/plan"
)

// Watch tells which hints name a file that has been written since it began,
// whether or not git ignores that file.
type Watch struct {
	dir    string
	before map[string]stamp
}

// stamp is zero where there is no file. A folder's says only that it is there,
// since any test run leaves caches in one.
type stamp struct {
	there          bool
	size, modified int64
}

// Watch begins to watch the files that the hints name.
func (c Checker) Watch(hints []plan.Hint) Watch {
	w := Watch{dir: c.Dir, before: map[string]stamp{}}
	for _, h := range hints {
		for _, path := range named(h) {
			w.before[path] = w.stamp(path)
		}
	}
	return w
}

// Written reports whether a file that h names has come, gone or changed.
func (w Watch) Written(h plan.Hint) bool {
	return slices.ContainsFunc(named(h), func(path string) bool { return w.stamp(path) != w.before[path] })
}

func (w Watch) stamp(path string) stamp {
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.dir, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{there: err == nil}
	}
	return stamp{true, info.Size(), info.ModTime().UnixNano()}
}

// named returns a hint's targets, or each word of its command that could be a file to read.
func named(h plan.Hint) []string {
	if h.Kind != plan.Shell {
		return h.Paths()
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(h.Command), "")
	if err != nil {
		return nil
	}
	var words []string
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Redirect:
			return n.Op == syntax.RdrIn
		case *syntax.Lit:
			words = append(words, n.Value)
		case *syntax.SglQuoted:
			words = append(words, n.Value)
		}
		return true
	})
	return words
}
