package change

import (
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A diff of more than largeDiff items gets a time limit, since the time can grow with the
// square of the size. When the time runs out, whatever is still unmatched counts as changed.
const (
	largeDiff     = 20_000
	largeDiffTime = 5 * time.Second
)

// Diff returns the positions, from 1 and in order, of the items added to now and of
// those removed from old. The items may be lines or statements.
func Diff(old, now []string) (added, removed []int) {
	// The diff library compares characters, so map each distinct item to one. The characters start above the
	// UTF-16 surrogates, which are not valid runes.
	const first = 0xE000
	characters := map[string]rune{}
	encode := func(items []string) (text []rune) {
		for _, item := range items {
			if characters[item] == 0 {
				characters[item] = first + rune(len(characters)%(utf8.MaxRune-first))
			}
			text = append(text, characters[item])
		}
		return text
	}
	var differ diffmatchpatch.DiffMatchPatch
	if len(old)+len(now) > largeDiff {
		differ.DiffTimeout = largeDiffTime
	}
	inOld, inNow := 0, 0
	for _, d := range differ.DiffMainRunes(encode(old), encode(now), false) {
		for range utf8.RuneCountInString(d.Text) {
			switch d.Type {
			case diffmatchpatch.DiffEqual:
				inOld, inNow = inOld+1, inNow+1
			case diffmatchpatch.DiffDelete:
				inOld++
				removed = append(removed, inOld)
			case diffmatchpatch.DiffInsert:
				inNow++
				added = append(added, inNow)
			}
		}
	}
	return added, removed
}
