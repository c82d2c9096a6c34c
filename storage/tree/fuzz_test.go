package tree

import (
	"io/fs"
	"testing"
)

func FuzzIgnore(f *testing.F) {
	f.Add("*.log\n!a/**/b\n/c/\n[[:alpha:]-z]?\\ \n", "a/c/b.log", false)
	f.Fuzz(func(t *testing.T, rules, path string, foldCase bool) {
		if !fs.ValidPath(path) || path == "." {
			return
		}
		g := newIgnorer(rules, foldCase, func(string) string { return "" })
		if g.ignores(path, true) && !g.ignores(path+"/x", false) {
			t.Error("a file in an ignored folder is not ignored")
		}
	})
}
