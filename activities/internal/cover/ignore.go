package cover

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/tenaz/tenaz/activities/internal/change"
)

var (
	ignoreComment = regexp.MustCompile(`(?i)\b(?:istanbul|[cv]8|node:coverage)\s+(?:ignore\s+(file|start|next|if|else)(?:\s+(\d+))?|(disable))|` +
		`pragma:?\s*no\s*cover|\b[LG]COVR?_EXCL_(?:LINE|(START))`)
	ignoreEnd = regexp.MustCompile(`(?i)ignore\s+(stop|end)|node:coverage\s+enable|_EXCL_STOP`)
)

// ignored returns the lines that comments hide from coverage tools, each with
// whether such a comment is new.
func ignored(language change.Language, old, now []byte) map[int]bool {
	if !ignoreComment.Match(now) {
		return nil
	}
	source, all := change.Split(now), rows(language, now)
	added, _ := change.Diff(change.Split(old), source)
	hidden := map[int]bool{}
	for i, text := range source {
		m := ignoreComment.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		first, last := i+1, len(source)
		switch next := slices.IndexFunc(all, func(r row) bool { return r.line >= first }); {
		case m[1] == "file":
			first = 1
		case m[1] == "start" || m[3] != "" || m[4] != "":
			if n := slices.IndexFunc(source[i:], ignoreEnd.MatchString); n >= 0 {
				last = first + n
			}
		case next >= 0:
			// It hides the next statement, and all that is indented under that.
			end := extent(all, next)
			for end+1 < len(all) && indent(source[all[end+1].line-1]) > indent(source[all[next].line-1]) {
				end++
			}
			count, _ := strconv.Atoi(m[2])
			last = min(last, max(all[end].line, first+count))
		}
		for line := first; line <= last; line++ {
			hidden[line] = hidden[line] || slices.Contains(added, i+1)
		}
	}
	return hidden
}
