package cover

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var (
	ignoreComment = regexp.MustCompile(`(?i)\b(?:istanbul|[cv]8|node:coverage)\s+(?:ignore\s+(file|start|next|if|else)(?:\s+(\d+))?|(disable))|` +
		`pragma:?\s*no\s*cover|\b[LG]COVR?_EXCL_(?:LINE|(START))`)
	ignoreEnd = regexp.MustCompile(`(?i)ignore\s+(stop|end)|node:coverage\s+enable|_EXCL_STOP`)
)

// ignored returns the lines that comments hide from coverage tools. A line maps to true if the
// task wrote the comment.
func ignored(old, now *code.Source) map[int]bool {
	if !ignoreComment.MatchString(now.Text) {
		return nil
	}
	source, rows := code.Lines(now.Text), now.Rows()
	added, _ := change.Diff(code.Lines(old.Text), source)
	hidden := map[int]bool{}
	for i, text := range source {
		m := ignoreComment.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		first, last := i+1, len(source)
		switch next := slices.IndexFunc(rows, func(r code.Row) bool { return r.Line >= first }); {
		case m[1] == "file":
			first = 1
		case m[1] == "start" || m[3] != "" || m[4] != "":
			if n := slices.IndexFunc(source[i:], ignoreEnd.MatchString); n >= 0 {
				last = first + n
			}
		case next >= 0:
			// The comment hides the next statement, and all that is indented under the statement.
			end := code.ClosingRow(rows, next)
			for end+1 < len(rows) && code.IndentWidth(source[rows[end+1].Line-1]) > code.IndentWidth(source[rows[next].Line-1]) {
				end++
			}
			count, _ := strconv.Atoi(m[2])
			last = min(last, max(rows[end].Line, first+count))
		}
		for line := first; line <= last; line++ {
			hidden[line] = hidden[line] || slices.Contains(added, i+1)
		}
	}
	return hidden
}
