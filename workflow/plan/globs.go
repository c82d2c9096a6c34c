package plan

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns over paths from the repository root: "*" stays within a
// segment and "**" crosses them.
type Globs []string

// Match reports whether a glob names path. One without wildcards that names a
// folder takes in everything under it.
func (g Globs) Match(path string) bool {
	for _, glob := range g {
		glob = strings.TrimPrefix(glob, "./")
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		// The plain comparison also serves names such as "pages/[id].tsx".
		if path == glob || strings.HasPrefix(path, glob+"/") || doublestar.MatchUnvalidated(glob, path) {
			return true
		}
	}
	return false
}

// Literals returns the globs that spell out one path.
func (g Globs) Literals() []string {
	var paths []string
	for _, glob := range g {
		if !strings.ContainsAny(glob, "*?{") && !strings.HasSuffix(glob, "/") {
			paths = append(paths, strings.TrimPrefix(glob, "./"))
		}
	}
	return paths
}
