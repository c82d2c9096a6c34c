package runner

import (
	"strconv"
	"strings"
)

// This file has helpers with which parsers read their lines.

// number reads digits that a pattern has matched. A count too large to be real reads as zero,
// so that sums cannot overflow.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// tally reads a list such as "1 failed, 2 passed" into counts by word.
func tally(list, separator string) map[string]int {
	counts := map[string]int{}
	for item := range strings.SplitSeq(list, separator) {
		digits, word, _ := strings.Cut(strings.TrimSpace(item), " ")
		counts[word] += number(digits)
	}
	return counts
}

// outline follows the groups that enclose an indented list of tests.
type outline struct{ groups []group }

type group struct {
	indent int
	name   string
}

// path returns name, prefixed with the groups that enclose a line at that indent.
func (o *outline) path(indent int, name, separator string) string {
	for len(o.groups) > 0 && o.groups[len(o.groups)-1].indent >= indent {
		o.groups = o.groups[:len(o.groups)-1]
	}
	if len(o.groups) == 0 {
		return name
	}
	return o.groups[len(o.groups)-1].name + separator + name
}

// enter opens a group.
func (o *outline) enter(indent int, name, separator string) {
	full := o.path(indent, name, separator)
	o.groups = append(o.groups, group{indent: indent, name: full[:min(len(full), 1<<10)]})
}

// dedent splits a line into the width of its indent and the rest.
func dedent(line string) (int, string) {
	text := strings.TrimLeft(line, " ")
	return len(line) - len(text), text
}
