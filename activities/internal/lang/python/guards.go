package python

import (
	"path"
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
	indent := len(f.Indent(token))
	for _, i := range slices.Backward(logicalLines(f.Source)) {
		if i < f.First || i > token || (len(f.Indent(i)) >= indent && f.Tokens[i].Line != f.Tokens[token].Line) {
			continue
		}
		if f.At(i) == "def" || f.At(i+1) == "def" {
			return true
		}
		indent = len(f.Indent(i))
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

// fitsName accepts "file.py::Class::name[case]" and "module.Class.name".
func fitsName(f *code.Function, before, after string) bool {
	if file, _, ok := strings.Cut(before, "::"); ok {
		return code.SameFile(file, f.Path) && (after == "" || after[0] == '[') && inClass(f, before, "::")
	}
	module := strings.TrimSuffix(path.Base(f.Path), ".py")
	return after == "" && strings.Contains("."+before, "."+module+".") && inClass(f, before, ".")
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
