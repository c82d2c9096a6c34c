package guard

import (
	"regexp"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// index finds tests by the names under which a runner reports them.
type index struct {
	byName map[string][]*code.Function
	// computed are the tests whose titles are computed, and the files that count as one test.
	computed []*code.Function
}

func newIndex(tests []*code.Function) index {
	x := index{byName: map[string][]*code.Function{}}
	for _, t := range tests {
		if t.Pattern != nil || t.WholeFile {
			x.computed = append(x.computed, t)
		} else {
			x.byName[t.Name] = append(x.byName[t.Name], t)
		}
	}
	return x
}

var separators = regexp.MustCompile(`::| > | › |[/.\[]`)

// locate returns the tests that a reported name may stand for. part means that the name is that of one
// case or subtest, which the source does not spell out.
func (x index) locate(name string) (tests []*code.Function, part bool) {
	starts, ends := []int{0}, []int{len(name)}
	for _, m := range separators.FindAllStringIndex(name, 32) {
		starts, ends = append(starts, m[1]), append(ends, m[0])
	}
	// Try each run of the name's parts as a test's title, beginning with the whole name.
	for _, end := range ends {
		for _, from := range starts {
			if from >= end {
				break
			}
			for _, t := range x.byName[name[from:end]] {
				if t.Language.Guards.FitsName(t, name[:from], name[end:]) {
					tests = append(tests, t)
				}
			}
			if len(tests) > 0 {
				return tests, end < len(name)
			}
		}
	}
	for _, t := range x.computed {
		if t.WholeFile && code.SameFile(name, t.Path) {
			return []*code.Function{t}, false
		}
		if t.Pattern != nil && t.Pattern.MatchString(name) && !code.IsFileName(name) {
			tests = append(tests, t)
		}
	}
	return tests, true
}
