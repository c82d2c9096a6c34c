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
	seen[f] = true
	for i := f.first; i < f.end; i++ {
		if end := f.truism(i); end > i {
			i = end - 1
			continue
		}
		word, next := f.at(i), f.at(i+1)
		handed := word == f.handle && f.test && next != "*" && (next != "." || !idle.MatchString(f.at(i+2)))
		if f.isAssertion(word) || handed || checkWord.MatchString(word) && slices.Contains([]string{"(", "!", "=", "."}, next) || word == "?" && f.language == change.Rust {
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

// truisms match, in tokens with a space after each, an assertion that holds
// whatever the code does. If one has two groups, they must be the same.
var truisms = []*regexp.Regexp{
	regexp.MustCompile(`^assert (?:True|1|(\S+) (?:= =|is) (\S+)) (?:, \S+ )?$`),
	regexp.MustCompile(`^(?:assert (?:! |\. ok |\. True )?|assertTrue |require \. True )\( (?:t , )?(?:[tT]rue|1|(\S+) = = (?:= )?(\S+)) (?:, \S+ )?\) $`),
	regexp.MustCompile(`^(?:assertEqual|assert_eq !|(?:assert|require) \. \w*[eE]qual) \( (?:t , )?(\S+) , (\S+) \) $`),
	regexp.MustCompile(`^expect \( (?:true \) \. toBeTruthy \(|(\S+) \) \. to(?:Be|Equal|StrictEqual) \( (\S+)) \) $`),
	regexp.MustCompile(`^if (?:false|(\S+) ! = (\S+)) \{ [^{}]*\} $`),
}

// truism returns the end of the assertion that starts at a token, if it plainly
// cannot fail. Otherwise it returns the token.
func (f *function) truism(start int) (end int) {
	if word := f.at(start); word != "if" && !f.isAssertion(word) {
		return start
	}
	for end = start; end < f.end && f.at(end) != ";" && !closes(f.at(end)) && (end == start || !f.breaksBefore(end)); end++ {
		if opens(f.at(end)) {
			end = f.closing(end)
		}
	}
	text := ""
	for _, word := range f.words(start, end) {
		text += strings.Join(strings.Fields(word), "_") + " "
	}
	for _, pattern := range truisms {
		if m := pattern.FindStringSubmatch(text); m != nil && m[1] == m[2] {
			return end
		}
	}
	return start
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
