package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/text"
)

// Globs are patterns over paths from the repository root: "*" stays within a
// segment and "**" crosses them.
type Globs []string

// Match reports whether any glob matches path. A plain folder name matches everything under it.
func (g Globs) Match(path string) bool {
	for _, glob := range g {
		glob = strings.TrimPrefix(glob, "./")
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		// Compare literally first, so that a name such as "pages/[id].tsx" matches itself.
		if path == glob || strings.HasPrefix(path, glob+"/") || doublestar.MatchUnvalidated(glob, path) {
			return true
		}
	}
	return false
}

// Literals returns the globs that have no wildcard, and so name a single path.
func (g Globs) Literals() []string {
	var paths []string
	for _, glob := range g {
		if !strings.ContainsAny(glob, "*?{") && !strings.HasSuffix(glob, "/") {
			paths = append(paths, strings.TrimPrefix(glob, "./"))
		}
	}
	return paths
}

// Validate returns an error for each glob that is malformed or can match nothing.
func (g Globs) Validate() error {
	return errors.Join(lo.Map(g, func(glob string, _ int) error { return validateGlob(glob) })...)
}

var windowsSeparator = regexp.MustCompile(`\\[^\[\]{}?\\]`)

func validateGlob(glob string) error {
	segments := strings.Split(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"), "/")
	var fault string
	switch {
	case strings.HasPrefix(glob, "!"):
		fault = `starts with "!", but a glob cannot be negated; list what it should match`
	case notRelative.MatchString(glob) || slices.Contains(segments, ".."):
		fault = `does not start at the repository root; write it without a leading "/" or any ".."`
	case slices.Contains(segments, "") || slices.Contains(segments, "."):
		fault = `has an empty or "." segment; name a file or folder, or write "**" for everything`
	case windowsSeparator.MatchString(glob):
		fault = `has a backslash; separate folders with "/"`
	case strings.Contains(glob, "`"):
		fault = "has a backtick; separate globs with commas, and quote each one whole"
	case strings.Count(glob, "{") > text.MaxDepth: // the matcher recurses at each one, nested or not
		fault = text.ErrTooDeep.Error()
	case !doublestar.ValidatePattern(glob):
		fault = `is malformed; close each "[" and "{", or put a backslash before it`
	default:
		return nil
	}
	return fmt.Errorf("the glob %s %s", quote(glob), fault)
}
