package plan

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Family groups problems by the kind of rule that they break.
type Family string

// The families that Parse reports.
const (
	Grammar   Family = "grammar"
	badGraph  Family = "graph"
	overLimit Family = "limit"
)

// Problem is a mistake in a PRD. Message says how to mend it.
type Problem struct {
	Family Family
	// Line counts from 1. A problem of the whole file is on line 1.
	Line int
	// Task is empty outside a task.
	Task    TaskID
	Message string
}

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

// quote makes the author's text short and safe enough to print.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return fmt.Sprintf("%q", text)
}
