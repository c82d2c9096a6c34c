package guard

import (
	"cmp"
	"slices"
	"strings"
)

// splice inserts New at an offset.
type splice struct {
	at  int
	New string
}

func spliced(text string, splices []splice) string {
	splices = slices.Clone(splices)
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	from := 0
	for _, s := range splices {
		out.WriteString(text[from:s.at] + s.New)
		from = s.at
	}
	return out.String() + text[from:]
}

// prepend makes a statement the first of a body in braces.
func (f *function) prepend(statement string) splice {
	return splice{at: f.after(f.first - 1), New: " " + statement + ";"}
}

// edits turns splices into edits of their files.
func edits(splices map[*source][]splice) []edit {
	var out []edit
	for s, list := range splices {
		e := edit{Path: s.path, Before: []byte(s.text), After: []byte(spliced(s.text, list))}
		for _, one := range list {
			e.Inserted = append(e.Inserted, one.New)
		}
		if len(list) > 0 {
			out = append(out, e)
		}
	}
	return out
}
