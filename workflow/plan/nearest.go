package plan

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord is the longest word for which Nearest looks for a match, to keep it fast on any input.
const longestWord = 64

// Nearest returns the known word of which word is most likely a misspelling, ignoring case. The first
// wins a tie.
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

// Suggest returns advice for a word that is not among the known ones: the nearest, or else all of
// them.
func Suggest(word string, known []string) string {
	if near, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %s?", quote(near))
	}
	return "use one of " + strings.Join(known, ", ")
}
