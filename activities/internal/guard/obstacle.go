package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var (
	escapeWord = regexp.MustCompile(`^(return|continue|break|recover|exit|Exit|_exit|Goexit)$`)
	mockWord   = regexp.MustCompile(`^(mock|doMock|spyOn|patch|setattr)$`)
)

// obstacle says how the new clause at position n defeats the old clauses after it, or returns "".
// added holds the positions of all new clauses in now. Positions start at 1.
func obstacle(now []clause, added []int, n int) string {
	c := now[n-1]
	var later []clause
	for m := n; m < len(now); m++ {
		if _, isNew := slices.BinarySearch(added, m+1); !isNew {
			later = append(later, now[m])
		}
	}
	// A return straight after a statement that fails the test hides nothing.
	failed := false
	if n > 1 && c.words[0] != "case" && c.words[0] != "default" {
		previous := now[n-2]
		sameBlock := previous.depth == c.depth && c.in.Enclosing(previous.first) == c.in.Enclosing(c.first)
		failed = sameBlock && code.Matches(c.in.Language.Guards.FailsTest, strings.Join(previous.words, " "))
	}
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

// escapes reports whether the clause can jump past next, as a return can. The enclosing body starts at
// the token from.
func (c clause) escapes(from int, next clause) bool {
	for i := c.first; i <= c.last; i++ {
		word := c.in.At(i)
		if !escapeWord.MatchString(word) {
			continue
		}
		var blocks []string
		labelled := i < c.last && !c.in.StartsLine(i+1)
		if (word == "continue" || word == "break") && !labelled {
			blocks = []string{"for", "while", "loop", "do"}
			if word == "break" {
				blocks = append(blocks, "switch", "select")
			}
		}
		if word == "recover" || next.first < c.scopeEnd(from, i, blocks...) {
			return true
		}
	}
	return false
}

// scopeEnd returns the end of the innermost function around a token, or of the innermost block
// that one of the keywords begins. It searches backwards no further than the token from.
func (c clause) scopeEnd(from, token int, keywords ...string) int {
	for i := token - 1; i >= from; i-- {
		if first, end := c.in.Language.Guards.Block(c.in, i, keywords); first <= token && token < end {
			return end
		}
	}
	return len(c.in.Tokens)
}

// overwrites reports whether a later clause reads a value that this one assigns.
func (c clause) overwrites(from int, later []clause) bool {
	name := c.assigns()
	if slices.Contains([]string{"", "err", "ok", "_"}, name) || slices.Equal(c.words, []string{name, ":", "=", name}) {
		return false
	}
	end := len(c.in.Tokens)
	if c.in.Language.Guards.FunctionScope {
		end = c.scopeEnd(from, c.first)
	} else if c.words[0] != name || c.words[1] == ":" {
		end = c.in.Seek(c.first) // a declaration lasts to the end of its block
	}
	for _, l := range later {
		if l.first < end && slices.Contains(l.words, name) {
			readsOutside := func(o clause) bool {
				return o.first > l.first && o.first < end && o.depth < l.depth && slices.Contains(o.words, name) && !o.resets(name)
			}
			return !l.resets(name) || (l.depth > c.depth && slices.ContainsFunc(later, readsOutside))
		}
	}
	return false
}

// resets reports whether the clause assigns to name without reading its previous value.
func (c clause) resets(name string) bool {
	equals := slices.Index(c.words, "=")
	otherOperator := equals+1 < len(c.words) && (c.words[equals+1] == "=" || c.words[equals+1] == ">")
	if equals < 1 || otherOperator || slices.Contains(c.words[equals:], name) {
		return false
	}
	onlyNames := !slices.ContainsFunc(c.words[:equals], func(w string) bool { return w != "," && w != ":" && !code.IsIdentifier(w) })
	return (onlyNames && !expectation.MatchString(c.words[0])) || c.assigns() == name
}
