package activities

import (
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestAnEditIsGoneOnlyOnceItsLinesAre(t *testing.T) {
	t.Parallel()
	const before, after = "a\nb\nc\nd\n", "a\nb\nskip()\nc\nd\n"
	j := newTestJob(t)
	base, left := setFiles(t, j, files{"t": before}), setFiles(t, j, files{"t": after, "other": "1"})
	for _, c := range []struct {
		name          string
		wasGone, gone bool
		now           files
	}{
		{name: "untouched", now: files{"t": after}},
		{name: "undone", now: files{"t": before, "other": "1"}, gone: true},
		{name: "undone beside another change", now: files{"t": before + "e\n"}, gone: true},
		{name: "rewritten", now: files{"t": "a\nb\nskipAll()\nc\nd\n"}},
		{name: "moved to another file", now: files{"t": before, "u": "  skip( )\n"}},
		{name: "still undone", wasGone: true, now: files{"t": before}, gone: true},
		{name: "made again", wasGone: true, now: files{"t": after}},
		{name: "made again elsewhere", wasGone: true, now: files{"t": before, "u": "skip()\n"}},
	} {
		edit := step.FindingEdit{Base: base, Left: left, Path: "t", Gone: c.wasGone}
		if got := must(locateEdits(j.workTree, []step.FindingEdit{edit}, setFiles(t, j, c.now))); got[0].Gone != c.gone {
			t.Errorf("%s: gone is %v", c.name, got[0].Gone)
		}
	}
}
