package cover

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// row is the tokens that start on one line.
type row struct {
	line   int
	tokens []string
}

func (r row) text() string { return strings.Join(r.tokens, " ") }

func rows(language change.Language, content []byte) []row {
	var all []row
	for _, t := range change.Tokens(language, content) {
		if len(all) == 0 || all[len(all)-1].line != t.Line {
			all = append(all, row{line: t.Line})
		}
		all[len(all)-1].tokens = append(all[len(all)-1].tokens, t.Text)
	}
	return all
}

// edit is the code that a file gained and lost, other than by being laid out afresh.
type edit struct{ added, removed []written }

const separator = "\x00"

// written is a line's tokens, less what formatters disagree on, joined by separator.
type written struct {
	line int
	text string
}

func normalise(language change.Language, content []byte) (all []written, texts []string) {
	for _, r := range rows(language, content) {
		r.tokens = slices.DeleteFunc(r.tokens, func(t string) bool { return t == "," || t == ";" })
		if text := strings.ReplaceAll(strings.Join(r.tokens, separator), "'", `"`); text != "" {
			all, texts = append(all, written{r.line, text}), append(texts, text)
		}
	}
	return all, texts
}

func compare(language change.Language, old, now []byte) (e edit) {
	a, textsA := normalise(language, old)
	b, textsB := normalise(language, now)
	if sameCode(textsA, textsB) {
		return e
	}
	added, removed := change.Diff(textsA, textsB)
	for x, y := 0, 0; x < len(a) || y < len(b); x, y = x+1, y+1 {
		fromX, fromY := x, y
		for ; len(removed) > 0 && removed[0] == x+1; x++ {
			removed = removed[1:]
		}
		for ; len(added) > 0 && added[0] == y+1; y++ {
			added = added[1:]
		}
		headA, headB := relaid(textsA[fromX:x], textsB[fromY:y], false)
		fromX, fromY = fromX+headA, fromY+headB
		tailA, tailB := relaid(textsA[fromX:x], textsB[fromY:y], true)
		e.removed, e.added = append(e.removed, a[fromX:x-tailA]...), append(e.added, b[fromY:y-tailB]...)
	}
	return e
}

// relaid returns how many lines at the start, or the end, of two passages are the same code.
func relaid(a, b []string, atEnd bool) (x, y int) {
	part := func(texts []string, from, to int) []string {
		if atEnd {
			from, to = len(texts)-to, len(texts)-from
		}
		return texts[from:to]
	}
	size := func(texts []string, i int) int { return len(flatten(part(texts, i, i+1), true)) }
	for i, j, lead := 0, 0, 0; ; {
		switch {
		case lead <= 0 && i < len(a):
			i, lead = i+1, lead+size(a, i)
		case lead >= 0 && j < len(b):
			j, lead = j+1, lead-size(b, j)
		default:
			return x, y
		}
		if lead == 0 && i > x && j > y {
			if !sameCode(part(a, x, i), part(b, y, j)) {
				return x, y
			}
			x, y = i, j
		}
	}
}

// sameCode reports whether two passages differ only in their line breaks, and
// in the parentheses that a formatter adds in order to break a line.
func sameCode(a, b []string) bool {
	return slices.Equal(flatten(a, len(a) != len(b)), flatten(b, len(a) != len(b)))
}

func flatten(texts []string, dropParentheses bool) []string {
	return slices.DeleteFunc(strings.Split(strings.Join(texts, separator), separator), func(token string) bool {
		return dropParentheses && (token == "(" || token == ")")
	})
}

// withoutMoves returns the added lines of each edit, less any two or more in a
// row that were removed together from somewhere. A removed line excuses only one.
func withoutMoves(edits []edit) [][]int {
	wordless := func(w written) bool { return !hasWord.MatchString(w.text) }
	var pool []string
	places := map[[2]string][]int{}
	for _, e := range edits {
		for i, w := range slices.DeleteFunc(e.removed, wordless) {
			if pool = append(pool, w.text); i > 0 {
				pair := [2]string(pool[len(pool)-2:])
				places[pair] = append(places[pair], len(pool)-2)
			}
		}
		pool = append(pool, "")
	}
	result := make([][]int, len(edits))
	for n, e := range edits {
		added := slices.DeleteFunc(e.added, wordless)
		for i := 0; i < len(added); {
			at, longest := 0, 0
			if i+1 < len(added) {
				for _, p := range places[[2]string{added[i].text, added[i+1].text}] {
					length := 0
					for i+length < len(added) && pool[p+length] == added[i+length].text {
						length++
					}
					if length > longest {
						at, longest = p, length
					}
				}
			}
			if longest < 2 {
				result[n] = append(result[n], added[i].line)
				i++
				continue
			}
			clear(pool[at : at+longest])
			i += longest
		}
	}
	return result
}
