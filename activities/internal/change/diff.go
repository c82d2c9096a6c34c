package change

import (
	"strings"
)

// maxEdits bounds the memory of a diff, which grows with its square.
const maxEdits = 4000

// Split returns the lines of a text without their endings, so that line n is at n-1.
func Split(content []byte) []string {
	var lines []string
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// Diff returns the places, from 1 and in order, of the items added to now and of
// those removed from old. The items may be lines or tokens.
func Diff(old, now []string) (added, removed []int) {
	// What only one side has is changed for certain, and need not be searched.
	a, placesA := shared(old, now)
	b, placesB := shared(now, old)
	keptOld, keptNow := make([]bool, len(old)), make([]bool, len(now))
	common(a, b, func(x, y int) { keptOld[placesA[x]], keptNow[placesB[y]] = true, true })
	return missing(keptNow), missing(keptOld)
}

func shared(items, other []string) (kept []string, places []int) {
	in := make(map[string]bool, len(other))
	for _, item := range other {
		in[item] = true
	}
	for i, item := range items {
		if in[item] {
			kept, places = append(kept, item), append(places, i)
		}
	}
	return kept, places
}

func missing(kept []bool) (places []int) {
	for i, ok := range kept {
		if !ok {
			places = append(places, i+1)
		}
	}
	return places
}

// common calls keep for each pair of a longest common subsequence, found by
// Myers's algorithm. Past maxEdits it pairs equal items regardless of order.
func common(a, b []string, keep func(x, y int)) {
	// trace[d][i] is the furthest x after d edits, on the diagonal x-y = 2i-d.
	var trace [][]int32
	from := func(d, i int) (previous, x int) {
		if d == 0 {
			return 0, 0
		}
		if row := trace[d-1]; i == 0 || i < d && row[i-1] < row[i] {
			return i, int(row[i])
		}
		return i - 1, int(trace[d-1][i-1]) + 1
	}
	for d := 0; d <= maxEdits; d++ {
		trace = append(trace, make([]int32, d+1))
		for i := 0; i <= d; i++ {
			_, x := from(d, i)
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			trace[d][i] = int32(x)
			if x < len(a) || y < len(b) {
				continue
			}
			for ; d >= 0; d-- {
				previous, x := from(d, i)
				for ; x < int(trace[d][i]); x++ {
					keep(x, x-(2*i-d))
				}
				i = previous
			}
			return
		}
	}
	places := map[string][]int{}
	for x, item := range a {
		places[item] = append(places[item], x)
	}
	for y, item := range b {
		if xs := places[item]; len(xs) > 0 {
			keep(xs[0], y)
			places[item] = xs[1:]
		}
	}
}
