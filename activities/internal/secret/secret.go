// Package secret masks secrets in text that is about to be kept or shown.
// Verdicts are always reached on the raw bytes, before any of this.
//
// What is known belongs to the whole process and only grows. So no capture of
// output can be left without it, and a value stays masked once its file is gone.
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
	// mark stands in the place of a secret.
	mark = "[masked]"
	// Reach is how much text must be kept on each side of a cut, for a secret
	// that the cut goes through to be recognised.
	Reach = 8 << 10
)

var known struct {
	sync.Mutex
	// spellings is replaced and never changed, so a reader needs no lock.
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
	text, from, to = text[start:min(len(text), to+Reach)], from-start, to-start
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

// find returns where the secrets are, in order, with those that touch joined.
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
