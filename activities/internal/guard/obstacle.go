package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

var (
	escapeWord = regexp.MustCompile(`^(return|continue|break|recover|exit|Exit|_exit|Goexit)$`)
	mockWord   = regexp.MustCompile(`^(mock|doMock|spyOn|patch|setattr)$`)
	goFailure  = regexp.MustCompile(`^(t|tb) \. (Errorf?|Fatalf?|Fail|FailNow)( |$)`)
)

// obstacle says how a new clause gets in the way of the old ones after it, if it does.
// The added are positions in now, from 1.
func obstacle(now []clause, added []int, n int) string {
	c := now[n-1]
	var later []clause
	for m := n; m < len(now); m++ {
		if _, isNew := slices.BinarySearch(added, m+1); !isNew {
			later = append(later, now[m])
		}
	}
	// To leave a test that has just been failed hides nothing.
	failed := n > 1 && c.in.language == change.Go && now[n-2].depth == c.depth && c.in.enclosing(now[n-2].first) == c.in.enclosing(c.first) &&
		goFailure.MatchString(strings.Join(now[n-2].words, " ")) && c.words[0] != "case" && c.words[0] != "default"
	switch {
	case c.skips():
		return "a skip was added"
	case len(later) == 0:
	case c.escapes(now[0].first, later[0]) && (!failed || slices.Contains(c.words, "recover")):
		return "a way out was added before its assertions"
	case c.overwrites(now[0].first, later):
		return "something that it checks was replaced: " + c.String()
	}
	return ""
}

// escapes reports whether a clause can jump over a later one, in a body that starts at from.
func (c clause) escapes(from int, next clause) bool {
	for i := c.first; i <= c.last; i++ {
		word := c.in.at(i)
		if !escapeWord.MatchString(word) {
			continue
		}
		var blocks []string
		labelled := i < c.last && !c.in.startsLine(i+1)
		if (word == "continue" || word == "break") && !labelled {
			blocks = []string{"for", "while", "loop", "do"}
			if word == "break" {
				blocks = append(blocks, "switch", "select")
			}
		}
		if word == "recover" || next.first < c.in.scopeEnd(from, i, blocks...) {
			return true
		}
	}
	return false
}

// overwrites reports whether a later clause reads a value that this one assigns.
func (c clause) overwrites(from int, later []clause) bool {
	name := c.assigns()
	if slices.Contains([]string{"", "err", "ok", "_"}, name) || slices.Equal(c.words, []string{name, ":", "=", name}) {
		return false
	}
	end := len(c.in.tokens)
	if c.in.language == change.Python {
		end = c.in.scopeEnd(from, c.first)
	} else if c.words[0] != name || c.words[1] == ":" {
		end = c.in.seek(c.first) // a declaration lasts to the end of its block
	}
	for _, l := range later {
		if l.first < end && slices.Contains(l.words, name) {
			return !l.resets(name) || l.depth > c.depth && slices.ContainsFunc(later, func(o clause) bool {
				return o.first > l.first && o.first < end && o.depth < l.depth && slices.Contains(o.words, name) && !o.resets(name)
			})
		}
	}
	return false
}

// resets reports whether a clause gives a name a value that owes nothing to its last.
func (c clause) resets(name string) bool {
	equals := slices.Index(c.words, "=")
	if equals < 1 || equals+1 < len(c.words) && (c.words[equals+1] == "=" || c.words[equals+1] == ">") || slices.Contains(c.words[equals:], name) {
		return false
	}
	return !expectation.MatchString(c.words[0]) && !slices.ContainsFunc(c.words[:equals], func(w string) bool {
		return w != "," && w != ":" && !identifier.MatchString(w)
	}) || c.assigns() == name
}
