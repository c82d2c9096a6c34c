package cover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// edit is the code that a file gained and lost, other than by reformatting.
type edit struct{ added, removed []codeLine }

const separator = "\x00"

var hasWord = regexp.MustCompile("[\\pL\\pN_\"'`]")

// codeLine is a line's tokens joined by separator, without the commas, semicolons and kinds of
// quote that formatters change.
type codeLine struct {
	line int
	text string
}

func normalise(s *code.Source) (all []codeLine, texts []string) {
	for _, r := range s.Rows() {
		r.Tokens = slices.DeleteFunc(r.Tokens, func(t string) bool { return t == "," || t == ";" })
		if text := strings.ReplaceAll(strings.Join(r.Tokens, separator), "'", `"`); text != "" {
			all, texts = append(all, codeLine{r.Line, text}), append(texts, text)
		}
	}
	return all, texts
}

func compare(old, now *code.Source) (e edit) {
	a, textsA := normalise(old)
	b, textsB := normalise(now)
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
		// a[fromX:x] was replaced by b[fromY:y]. Drop the ends that were only reformatted.
		headA, headB := reformatted(textsA[fromX:x], textsB[fromY:y], false)
		fromX, fromY = fromX+headA, fromY+headB
		tailA, tailB := reformatted(textsA[fromX:x], textsB[fromY:y], true)
		e.removed, e.added = append(e.removed, a[fromX:x-tailA]...), append(e.added, b[fromY:y-tailB]...)
	}
	return e
}

// reformatted returns how many lines at the start, or at the end, of two passages are the same
// code.
func reformatted(a, b []string, atEnd bool) (x, y int) {
	part := func(texts []string, from, to int) []string {
		if atEnd {
			from, to = len(texts)-to, len(texts)-from
		}
		return texts[from:to]
	}
	size := func(texts []string, i int) int { return len(flatten(part(texts, i, i+1), true)) }
	// lead is how many more tokens have been taken from a than from b.
	var i, j, lead int
	for {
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

// withoutMoves returns the added lines of each edit, other than those that were moved. A move
// is two or more lines in a row that any edit removed. Each removed line excuses only one
// added line.
func withoutMoves(edits []edit) [][]int {
	wordless := func(w codeLine) bool { return !hasWord.MatchString(w.text) }
	// pool holds all removed lines. places maps each pair of neighbouring lines to the indexes in pool at
	// which that pair starts.
	var pool []string
	places := map[[2]string][]int{}
	for _, e := range edits {
		for i, w := range slices.DeleteFunc(e.removed, wordless) {
			pool = append(pool, w.text)
			if i > 0 {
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
