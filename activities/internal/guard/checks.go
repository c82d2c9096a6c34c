package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

var (
	// checkWord is a call that is likely to be some library's assertion.
	checkWord = regexp.MustCompile(`^_*(?i:check|verify|ensure|must)|[aA]ssert|[sS]napshot|^(ok|match|doesNot\w+|throws|rejects|ifError|warns|deprecated_call|fnmatch_lines|raise_for_status|unwrap_err|unreachable)$`)
	// idle are the methods of testing.T that cannot fail a test.
	idle = regexp.MustCompile(`^(Logf?|Parallel|Helper|Run|TempDir|Setenv|Chdir|Cleanup|Context|Name|Skip\w*)$`)
)

// checks reports whether a function may check something, itself or through a helper. In doubt, it does.
func (p *project) checks(f *function) bool {
	return f.inverted() || f.test && strings.HasPrefix(f.name, "Example") || p.checksWithin(f, map[*function]bool{})
}

func (p *project) checksWithin(f *function, seen map[*function]bool) bool {
	if seen[f] {
		return false
	}
	if seen[f] = true; f.asserts() {
		return true
	}
	for i := f.first; i < f.end; i++ {
		word, next := f.at(i), f.at(i+1)
		handed := word == f.handle && f.test && next != "*" && (next != "." || !idle.MatchString(f.at(i+2)))
		if handed || checkWord.MatchString(word) && slices.Contains([]string{"(", "!", "=", "."}, next) || word == "?" && f.language == change.Rust {
			return true
		}
	}
	// A fixture is named in the head.
	for _, word := range f.words(f.head, f.end) {
		if word != f.name && slices.ContainsFunc(p.helpersNamed(word), func(h *function) bool { return h.language == f.language && p.checksWithin(h, seen) }) {
			return true
		}
	}
	return false
}

func (p *project) helpersNamed(name string) []*function {
	if p.helpers == nil {
		p.helpers = map[string][]*function{}
		for _, path := range p.paths {
			if !slices.Contains(allLanguages, change.LanguageOf(path)) || !holdsTests(path) && change.RoleOf(path) != change.Support {
				continue
			}
			for _, f := range p.read(path).functions {
				if !f.test && f.serves() {
					p.helpers[f.name] = append(p.helpers[f.name], f)
				}
			}
		}
	}
	return p.helpers[name]
}
