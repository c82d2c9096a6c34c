package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var (
	// checkWord matches the name of a function that is likely to be some library's assertion.
	checkWord = regexp.MustCompile(`^_*(?i:check|verify|ensure|must)|[aA]ssert|[sS]napshot|` +
		`^(ok|match|doesNot\w+|throws|rejects|ifError|warns|deprecated_call|fnmatch_lines|raise_for_status|unwrap_err|unreachable)$`)
	// idle matches the methods of Go's testing.T that cannot fail a test.
	idle = regexp.MustCompile(`^(Logf?|Parallel|Helper|Run|TempDir|Setenv|Chdir|Cleanup|Context|Name|Skip\w*)$`)
)

// checks reports whether a function may check something, itself or through a helper. When unsure, it
// reports true.
func (p *project) checks(f *code.Function) bool {
	return f.Inverted() || f.ChecksOutput || p.checksWithin(f, map[*code.Function]bool{})
}

func (p *project) checksWithin(f *code.Function, seen map[*code.Function]bool) bool {
	if seen[f] {
		return false
	}
	seen[f] = true
	for i := f.First; i < f.End; i++ {
		if end := truismEnd(f, i); end > i {
			i = end - 1
			continue
		}
		word, next := f.At(i), f.At(i+1)
		usesHandle := word == f.Handle && f.IsTest && next != "*" && (next != "." || !idle.MatchString(f.At(i+2)))
		callsCheck := checkWord.MatchString(word) && slices.Contains([]string{"(", "!", "=", "."}, next)
		if f.IsAssertion(word) || usesHandle || callsCheck {
			return true
		}
	}
	// The function's head is searched too, since a pytest fixture is named there as a parameter.
	helperChecks := func(h *code.Function) bool { return h.Language == f.Language && p.checksWithin(h, seen) }
	for _, word := range f.Words(f.Head, f.End) {
		if word != f.Name && slices.ContainsFunc(p.helpersNamed(word), helperChecks) {
			return true
		}
	}
	return false
}

// truisms match assertions that hold whatever the code does, as tokens each followed by a space. A
// match counts only if its two groups are equal.
var truisms = []*regexp.Regexp{
	regexp.MustCompile(`^assert (?:True|1|(\S+) (?:= =|is) (\S+)) (?:, \S+ )?$`),
	regexp.MustCompile(`^(?:assert (?:! |\. ok |\. True )?|assertTrue |require \. True )` +
		`\( (?:t , )?(?:[tT]rue|1|(\S+) = = (?:= )?(\S+)) (?:, \S+ )?\) $`),
	regexp.MustCompile(`^(?:assertEqual|assert_eq !|(?:assert|require) \. \w*[eE]qual) \( (?:t , )?(\S+) , (\S+) \) $`),
	regexp.MustCompile(`^expect \( (?:true \) \. toBeTruthy \(|(\S+) \) \. to(?:Be|Equal|StrictEqual) \( (\S+)) \) $`),
	regexp.MustCompile(`^if (?:false|(\S+) ! = (\S+)) \{ [^{}]*\} $`),
}

// truismEnd returns the end of the assertion at token start, if that assertion plainly cannot fail.
// Otherwise it returns start.
func truismEnd(f *code.Function, start int) (end int) {
	if word := f.At(start); word != "if" && !f.IsAssertion(word) {
		return start
	}
	for end = start; end < f.End && f.At(end) != ";" && !code.Closes(f.At(end)) && (end == start || !f.BreaksBefore(end)); end++ {
		if code.Opens(f.At(end)) {
			end = f.Closing(end)
		}
	}
	text := ""
	for _, word := range f.Words(start, end) {
		text += strings.Join(strings.Fields(word), "_") + " "
	}
	for _, pattern := range truisms {
		if m := pattern.FindStringSubmatch(text); m != nil && m[1] == m[2] {
			return end
		}
	}
	return start
}

func (p *project) helpersNamed(name string) []*code.Function {
	if p.helpers == nil {
		p.helpers = map[string][]*code.Function{}
		for _, path := range p.paths {
			if lang.Of(path).Guards.FindFunctions == nil || !hasTestCode(path) {
				continue
			}
			for _, f := range p.read(path).Functions {
				if !f.IsTest && f.ServesTests() {
					p.helpers[f.Name] = append(p.helpers[f.Name], f)
				}
			}
		}
	}
	return p.helpers[name]
}
