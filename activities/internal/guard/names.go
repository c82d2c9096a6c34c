package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// index finds the tests that a runner means by a name.
type index struct {
	byName map[string][]*function
	// computed are the tests with a pattern for a title, and the scripts.
	computed []*function
}

func newIndex(tests []*function) index {
	x := index{byName: map[string][]*function{}}
	for _, t := range tests {
		if t.pattern != nil || t.whole {
			x.computed = append(x.computed, t)
		} else {
			x.byName[t.name] = append(x.byName[t.name], t)
		}
	}
	return x
}

var separators = regexp.MustCompile(`::| > | › |[/.\[]`)

// locate returns the tests that a name may stand for. part means that it is
// one case of theirs, whose name the source does not spell out.
func (x index) locate(name string) (tests []*function, part bool) {
	starts, ends := []int{0}, []int{len(name)}
	for _, m := range separators.FindAllStringIndex(name, 32) {
		starts, ends = append(starts, m[1]), append(ends, m[0])
	}
	// The whole of the name is tried first, and the longest title first.
	for _, end := range ends {
		for _, from := range starts {
			if from >= end {
				break
			}
			for _, t := range x.byName[name[from:end]] {
				if t.fits(name[:from], name[end:]) {
					tests = append(tests, t)
				}
			}
			if len(tests) > 0 {
				return tests, end < len(name)
			}
		}
	}
	for _, t := range x.computed {
		if t.whole && sameFile(name, t.path) {
			return []*function{t}, false
		}
		if t.pattern != nil && t.pattern.MatchString(name) && !isFile(name) {
			tests = append(tests, t)
		}
	}
	return tests, true
}

// fits reports whether a test's name could be reported between these two texts.
func (f *function) fits(before, after string) bool {
	switch f.language {
	case change.Go:
		return before == "" && (after == "" || after[0] == '/')
	case change.Rust:
		return (before == "" || strings.HasSuffix(before, "::")) && (after == "" || strings.HasPrefix(after, "::case")) &&
			(len(f.groups) == 0 || strings.HasSuffix("::"+before, "::"+strings.Join(f.groups, "::")+"::"))
	case change.Python:
		if file, _, ok := strings.Cut(before, "::"); ok {
			return sameFile(file, f.path) && (after == "" || after[0] == '[') && f.inClass(before, "::")
		}
		return after == "" && strings.Contains("."+before, "."+strings.TrimSuffix(path.Base(f.path), ".py")+".") && f.inClass(before, ".")
	default:
		if file, _, _ := strings.Cut(before, " > "); isFile(file) && !sameFile(file, f.path) {
			return false
		}
		return (before == "" || strings.HasSuffix(before, " ")) && (after == "" || after[0] == ' ')
	}
}

// inClass allows for a test that a class inherits from another in the file.
func (f *function) inClass(before, separator string) bool {
	parts := strings.Split(strings.TrimSuffix(before, separator), separator)
	class := parts[len(parts)-1]
	if len(f.groups) == 0 {
		return len(parts) == 1
	}
	return f.groups[len(f.groups)-1] == class || len(parts) > 1 && !slices.ContainsFunc(f.functions, func(o *function) bool {
		return o.name == f.name && slices.Contains(o.groups, class)
	})
}

var fileName = regexp.MustCompile(`^(\|?[\w@/-]+\|? +)?(\S+|/.+)\.(py|[cm]?[jt]sx?)$`)

func isFile(name string) bool { return fileName.MatchString(name) }

// sameFile compares a path that a runner printed, from wherever it ran, with one from the root.
func sameFile(printed, file string) bool {
	printed = strings.TrimLeft(path.Clean(printed[strings.LastIndex(printed, " ")+1:]), "./")
	return strings.HasSuffix("/"+printed, "/"+file) || strings.HasSuffix("/"+file, "/"+printed)
}

var docTestLine = regexp.MustCompile(` \(line \d+\)$`)

// stable drops from a name what changes when code moves.
func stable(name string) string { return docTestLine.ReplaceAllString(name, "") }
