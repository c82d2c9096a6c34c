// Package secret masks secrets in text that is about to be kept or shown.
// Checks always judge the raw output, before it is masked.
//
// The set of known secrets is global to the process and only grows. So no caller can
// forget to pass it, and a value stays masked after the file that held it is deleted.
package secret

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

const (
	// mark is the text that replaces a secret.
	mark = "[masked]"
	// Reach is how many bytes of context MaskRange needs on each side of a range, to recognise a secret that
	// crosses the range's edge.
	Reach = 8 << 10
)

var known struct {
	sync.Mutex
	// spellings holds each secret in every encoding that is masked. It is copied on write, so a reader may use
	// the map after unlocking.
	spellings map[string]bool
	environ   sync.Once
}

func learn(values []string) {
	known.Lock()
	defer known.Unlock()
	all := map[string]bool{}
	maps.Copy(all, known.spellings)
	for _, value := range values {
		for _, s := range spellings(value) {
			all[s] = true
		}
	}
	known.spellings = all
}

func knownSpellings() map[string]bool {
	known.environ.Do(func() { learn(inEnviron(os.Environ())) })
	known.Lock()
	defer known.Unlock()
	return known.spellings
}

// Mask returns text with a mark in the place of each secret.
func Mask(text string) string { return MaskRange(text, 0, len(text)) }

// MaskRange is Mask for text[from:to]. It also masks the part of a secret that
// either end cuts through.
func MaskRange(text string, from, to int) string {
	start := max(0, from-Reach)
	text = text[start:min(len(text), to+Reach)]
	from, to = from-start, to-start
	var out strings.Builder
	for _, s := range find(text) {
		if s.to > from && s.from < to {
			out.WriteString(text[from:max(from, s.from)] + mark)
			from = min(s.to, to)
		}
	}
	out.WriteString(text[from:to])
	return out.String()
}

// span is a range of bytes.
type span struct{ from, to int }

// find returns the byte ranges of the secrets in text, in order, merging those that touch or overlap.
func find(text string) []span {
	spans := slices.Concat(findTokens(text), findPrivateKeys(text))
	for value := range knownSpellings() {
		for at := 0; ; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			spans = append(spans, span{at + i, at + i + len(value)})
			at += i + len(value)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var joined []span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
