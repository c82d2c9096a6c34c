package plan

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord keeps the cost of a suggestion small on any input.
const longestWord = 64

// Nearest returns the known word that word is most likely a slip for, in any
// letter case. Of two that are as near, the first wins.
func Nearest(word string, known []string) (string, bool) {
	if len(word) > longestWord {
		return "", false
	}
	word = strings.ToLower(word)
	allowed := min(max(len(word)/3, 1), 3)
	best, least := "", allowed+1
	for _, candidate := range known {
		if len(candidate) > len(word)+allowed || len(word) > len(candidate)+allowed {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && swapped(word, lower) {
			distance = 1
		}
		if distance < least && distance < len(word) {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}

// swapped reports whether b is a with two neighbouring letters exchanged.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// oneOf is the cure for a word that is not in a small closed set.
func oneOf(word string, known []string) string {
	if near, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %s?", quote(near))
	}
	return "use one of " + strings.Join(known, ", ")
}
