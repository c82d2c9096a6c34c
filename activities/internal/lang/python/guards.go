package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// logicalLines returns the first token of each logical line.
func logicalLines(s *code.Source) (starts []int) {
	for i := 0; i < len(s.Tokens); i++ {
		if s.StartsLine(i) && (i == 0 || !strings.HasPrefix(strings.TrimLeft(s.Text[s.After(i-1):], " \t"), "\\")) {
			starts = append(starts, i)
		}
		if code.Opens(s.At(i)) {
			i = s.Closing(i)
		}
	}
	return starts
}

func findFunctions(s *code.Source) {
	lines := append(logicalLines(s), len(s.Tokens))
	var scan func(from, to int, groups, marks []string)
	scan = func(from, to int, groups, marks []string) {
		for n, head := from, from; n < to; n++ {
			i := lines[n]
			if s.At(i) == "@" {
				continue
			}
			decorated, next := lines[head], n+1
			for next < to && len(s.Indent(lines[next])) > len(s.Indent(i)) {
				next++
			}
			if s.At(i) == "async" {
				i++
			}
			own := slices.Concat(marks, code.MarksIn(s.Words(decorated, i)))
			switch first := s.Seek(i, ":") + 1; {
			case s.At(i) == "class":
				scan(n+1, next, append(slices.Clone(groups), s.At(i+1)), own)
				n = next - 1
			case s.At(i) == "def" && first < lines[next]:
				s.Functions = append(s.Functions, &code.Function{
					Source: s, Name: s.At(i + 1), Groups: groups, Head: decorated, First: first, Line: s.Tokens[i].Line,
					End: lines[next], Stop: lines[next],
					IsTest: strings.HasPrefix(s.At(i+1), "test") && s.Role == code.Test &&
						!slices.Contains(s.Words(decorated, i), "fixture"),
					Marks: own,
				})
				n = next - 1
			}
			head = n + 1
		}
	}
	scan(0, len(lines)-1, nil, nil)
}

// inClass reports whether a reported name's prefix ends in the test's class, or in a class
// that inherits the test.
func inClass(f *code.Function, before, separator string) bool {
	parts := strings.Split(strings.TrimSuffix(before, separator), separator)
	class := parts[len(parts)-1]
	if len(f.Groups) == 0 {
		return len(parts) == 1
	}
	return f.Groups[len(f.Groups)-1] == class || (len(parts) > 1 && !slices.ContainsFunc(f.Functions, func(o *code.Function) bool {
		return o.Name == f.Name && slices.Contains(o.Groups, class)
	}))
}

// returns finds a test's own return statements.
func returns(f *code.Function) (tokens []int) {
	for i := f.First; i < f.End; i++ {
		if f.At(i) == "return" && !inNested(f, i) {
			tokens = append(tokens, i)
		}
	}
	return tokens
}

// inNested reports whether a token is in a function that the test defines.
func inNested(f *code.Function, token int) bool {
	for i := f.First; i < token; i++ {
		if first, end := block(f.Source, i, nil); first <= token && token < end {
			return true
		}
	}
	return false
}

func canary(f *code.Function, c code.Canary) (list []code.Splice) {
	failure := c.Failure(f, c.Message(), "raise AssertionError(MESSAGE)", []code.Assertion{
		{Pattern: code.Call(`self \. assert(?:Equal|Is|In|CountEqual) \(`), Template: `CALL MESSAGE, "")`},
		{Pattern: code.Call(`self \. assert(?:False|IsNone) \(`), Template: `CALL MESSAGE)`},
		{Pattern: code.Call(`self \. assertTrue \(`), Template: `CALL False, MESSAGE)`},
		{Pattern: code.Call(`assert`), Template: `assert MESSAGE == ""`},
	})
	for _, i := range returns(f) {
		list = append(list, code.Splice{At: f.Tokens[i].Offset, Text: failure + "; "})
	}
	switch last := f.After(f.End - 1); {
	case f.StartsLine(f.First):
		return append(list, code.Splice{At: last, Text: "\n" + f.Indent(f.First) + failure})
	case f.At(f.End-1) == ";":
		return append(list, code.Splice{At: last, Text: " " + failure})
	default:
		return append(list, code.Splice{At: last, Text: "; " + failure})
	}
}

// canHost refuses a test that returns a value. No statement fits between computing the value and returning it.
func canHost(f *code.Function) bool {
	return !slices.ContainsFunc(returns(f), func(i int) bool { return i+1 < f.End && !f.StartsLine(i+1) })
}

func block(s *code.Source, i int, keywords []string) (first, end int) {
	if s.At(i) != "def" && !slices.Contains(keywords, s.At(i)) {
		return 0, 0
	}
	start := i
	if s.At(i-1) == "async" {
		start--
	}
	lines := logicalLines(s)
	if !slices.Contains(lines, start) {
		return 0, 0
	}
	for _, line := range lines {
		if line > i && len(s.Indent(line)) <= len(s.Indent(i)) {
			return i, line
		}
	}
	return i, len(s.Tokens)
}

func subtestEnd(s *code.Source, i int) (end int, ok bool) {
	if !slices.Equal(s.Words(i, i+4), []string{"with", "self", ".", "subTest"}) || s.At(s.Closing(i+4)+1) != ":" {
		return 0, false
	}
	_, end = block(s, i, []string{"with"})
	return end, true
}

// fitsName accepts "file.py::Class::name[case]" and "module.Class.name".
func fitsName(f *code.Function, before, after string) bool {
	if file, _, ok := strings.Cut(before, "::"); ok {
		return code.SameFile(file, f.Path) && (after == "" || after[0] == '[') && inClass(f, before, "::")
	}
	module := strings.TrimSuffix(path.Base(f.Path), ".py")
	return after == "" && strings.Contains("."+before, "."+module+".") && inClass(f, before, ".")
}

// automatic matches the names of the functions that a runner calls without being asked.
var automatic = regexp.MustCompile(`^((async)?[sS]et[uU]p(Class|Module|_\w+)?|pytest_\w+)$`)

func reaches(r code.Replacement, test *code.Function) bool {
	inScope := test.Path == r.In.Path
	fixture := r.In.Around(r.Token)
	if fixture == nil {
		return inScope || r.Shared
	}
	if dir := path.Dir(r.In.Path); path.Base(r.In.Path) == "conftest.py" {
		inScope = dir == "." || strings.HasPrefix(test.Path, dir+"/")
	}
	inClass := len(fixture.Groups) == 0 || slices.Equal(fixture.Groups, test.Groups)
	unasked := automatic.MatchString(fixture.Name) || slices.Contains(fixture.Words(fixture.Head, fixture.First), "autouse")
	return inScope && inClass && (unasked || slices.Contains(test.Words(test.Head, test.End), fixture.Name))
}

func signs(string) []code.Sign {
	return []code.Sign{
		code.DetectsTests(`"PYTEST_(?:CURRENT_TEST|VERSION)"`, `"_?(?:pytest|unittest)" (?:not )?in`,
			`modules (?:\. get \(|\[) "_?(?:pytest|unittest)"`, `_called_from_test`, `(?:co_name|function) \. startswith \( "test_?"`),
		code.AltersRunner(`SkipTest`, `pytest \. (?:skip|xfail|exit)`, `TestCase \. \w+ = [^= ]\S*`, `setattr \( (?:unittest \. )?TestCase`,
			`\. assert(?:Equal|NotEqual|True|False|Is\w*|In|Raises\w*|AlmostEqual) = [^= ]\S*`,
			`setattr \( [^,]+ , "assert[A-Z]\w*"`, `mock \. ANY`, `mock import ANY`),
	}
}
