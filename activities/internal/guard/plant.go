package guard

import (
	"bytes"
	"crypto/rand"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// stampPattern matches a stamp: the random word that is in every text that a guard inserts.
var stampPattern = regexp.MustCompile(`tz[A-Z2-7]{12}`)

func newStamp() string { return "tz" + rand.Text()[:12] }

// canHost reports whether a canary, which is a deliberate failure, can be planted in a test.
func canHost(test *code.Function) bool {
	support := test.Language.Guards
	return support.Canary != nil && !test.Inverted() && (support.CanHost == nil || support.CanHost(test))
}

// plant returns the edits that put a canary in each test, and each canary's stamp.
func (g *guards) plant(hosts []*code.Function, place code.Placement) (edits []edit, stamps map[*code.Function]string) {
	splices := map[*code.Source][]code.Splice{}
	stamps = map[*code.Function]string{}
	for _, t := range hosts {
		stamps[t] = newStamp()
		g.stamps[stamps[t]] = true
		splices[t.Source] = append(splices[t.Source], t.Language.Guards.Canary(t, code.Canary{Stamp: stamps[t], Placement: place})...)
	}
	for s, list := range splices {
		edits = append(edits, insert(s, list))
	}
	return edits, stamps
}

// insert returns the edit that makes the splices in a file.
func insert(s *code.Source, splices []code.Splice) edit {
	e := edit{Path: s.Path, Before: []byte(s.Text)}
	slices.SortStableFunc(splices, func(a, b code.Splice) int { return a.At - b.At })
	from := 0
	for _, splice := range splices {
		e.After = append(e.After, s.Text[from:splice.At]+splice.Text...)
		e.Inserted = append(e.Inserted, splice.Text)
		from = splice.At
	}
	e.After = append(e.After, s.Text[from:]...)
	return e
}

// stampFinder is a writer that notes the stamps of the canary messages that are written to it.
type stampFinder struct {
	tail  []byte
	found map[string]bool
}

func (f *stampFinder) Write(p []byte) (int, error) {
	const stampLength = 14
	f.tail = append(f.tail, p...)
	for _, after := range bytes.Split(f.tail, []byte(code.CanaryPrefix))[1:] {
		if stamp := stampPattern.Find(after[:min(len(after), stampLength)]); stamp != nil && len(f.found) < 1<<16 {
			f.found[string(stamp)] = true
		}
	}
	// A message may be split between two writes.
	f.tail = bytes.Clone(f.tail[max(0, len(f.tail)-len(code.CanaryPrefix)-stampLength):])
	return len(p), nil
}
