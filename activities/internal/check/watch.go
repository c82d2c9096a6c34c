package check

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/plan"
)

// watch sees what checks write: anything under the root, whether or not git
// ignores it, and the files elsewhere that a hint names.
type watch struct {
	outside []string
	// seen is nil until the first look.
	seen map[string]stamp
	// written holds each file that has changed, and each folder that has come or gone.
	written map[string]bool
}

type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

func newWatch(hints []plan.Hint) watch {
	var outside []string
	for _, h := range hints {
		outside = append(outside, slices.DeleteFunc(named(h), filepath.IsLocal)...)
	}
	slices.Sort(outside)
	return watch{outside: slices.Compact(outside), written: map[string]bool{}}
}

// look reports whether anything has been written since the last look. A folder's
// time gives away a file that came and went in between.
func (w *watch) look(root string) (changed bool) {
	before, now := w.seen, w.stamps(root)
	if w.seen = now; before == nil {
		return false
	}
	for path, is := range now {
		if was, ok := before[path]; !ok || was != is {
			changed = true
			if !was.mode.IsDir() || !is.mode.IsDir() {
				w.written[path] = true
			}
		}
	}
	for path := range before {
		if _, ok := now[path]; !ok {
			changed, w.written[path] = true, true
		}
	}
	return changed
}

func (w *watch) stamps(root string) map[string]stamp {
	stamps := make(map[string]stamp, len(w.seen))
	// What cannot be read here, no check can read either.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		rel, _ := filepath.Rel(root, path)
		if entry != nil && entry.IsDir() && unwatched(rel) {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err == nil {
			stamps[rel] = stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
		}
		return nil
	})
	for _, name := range w.outside {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(root, name)
		}
		// The time of a folder such as /tmp, or of a device, is anyone's doing.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamps[name] = stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
		}
	}
	return stamps
}

// unwatched reports whether a folder changes with every run or is slow to walk,
// and is no place for a command's output.
func unwatched(folder string) bool {
	switch filepath.Base(folder) {
	case "node_modules", "site-packages":
		return true
	case ".nyc_output": // a second nyc command reads what the first left
		return false
	}
	return slices.Contains(stateFolders, folder) || tree.IsCache(folder+"/file")
}

// named returns a hint's targets, or each word of its command that could be a file to read.
func named(h plan.Hint) []string {
	if h.Kind != plan.Shell {
		return slices.Clone(h.Paths())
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
