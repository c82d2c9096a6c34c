package rust

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var marksTest = regexp.MustCompile(`^(\w+::)*(test|rstest|test_case)($|\()`)

// findFunctions reads the tokens of one module. groups and marks are those of the enclosing
// modules.
func findFunctions(s *code.Source, from, to int, groups, marks []string) {
	// These describe the item being read. head is its first token, test says whether it is a test, and own
	// holds the attributes that skip it or invert its result.
	head, test := from, false
	own := marks
	for i := from; i < to; i++ {
		switch text := s.At(i); {
		case text == "#" && (s.At(i+1) == "[" || s.At(i+1) == "!"):
			inner, open := s.At(i+1) == "!", s.Seek(i, "[")
			i = s.Closing(open)
			words := s.Words(open+1, i)
			attribute := strings.Join(words, "")
			test = test || marksTest.MatchString(attribute)
			if len(words) > 0 && attribute != "cfg(test)" {
				own = slices.Concat(own, code.MarksIn(words[:1]))
			}
			if inner {
				marks = own
			}
			continue
		case text == "fn" && code.IsIdentifier(s.At(i+1)):
			open := s.Seek(i, "{", ";")
			if s.At(open) != "{" {
				i = open
				break
			}
			f := &code.Function{
				Source: s, Name: s.At(i + 1), Groups: groups, Head: head, First: open + 1, End: s.Closing(open),
				Line: s.Tokens[i].Line, IsTest: test, Marks: own,
				InTestModule: strings.Contains(strings.Join(groups, " "), "test"),
			}
			f.Stop = f.End + 1
			s.Functions = append(s.Functions, f)
			i = f.End
		case text == "{" && s.At(i-2) == "mod":
			findFunctions(s, i+1, s.Closing(i), append(slices.Clone(groups), s.At(i-1)), own)
			i = s.Closing(i)
		case text != ";" && text != "{" && text != "}":
			continue
		}
		head, test = i+1, false
		own = marks
	}
}

// fitsName accepts "module::name", and rstest's "module::name::case_1".
func fitsName(f *code.Function, before, after string) bool {
	inModule := len(f.Groups) == 0 || strings.HasSuffix("::"+before, "::"+strings.Join(f.Groups, "::")+"::")
	return inModule && (before == "" || strings.HasSuffix(before, "::")) && (after == "" || strings.HasPrefix(after, "::case"))
}

func canary(f *code.Function, c code.Canary) []code.Splice {
	message := fmt.Sprintf("concat!(%q, %q)", code.CanaryPrefix, c.Stamp)
	failure := c.Failure(f, message, `if true { ::core::panic!("{}", MESSAGE) }`, []code.Assertion{
		{Pattern: code.Call(`assert_eq ! \(`), Template: `CALL MESSAGE, "")`},
		{Pattern: code.Call(`assert_ne ! \(`), Template: `CALL MESSAGE, MESSAGE)`},
		{Pattern: code.Call(`assert ! \(`), Template: `CALL MESSAGE.is_empty(), "{}", MESSAGE)`},
	})
	last := f.After(f.End - 1)
	switch {
	case c.Placement != code.AtEnd:
		// The first value that a function declares is the last to be dropped.
		const onDrop = "struct Canary; impl Drop for Canary { fn drop(&mut self) { if !::std::thread::panicking() { %s; } } } " +
			"let _canary = Canary"
		return []code.Splice{f.Prepend(fmt.Sprintf(onDrop, failure))}
	case strings.Join(f.Words(f.End-5, f.End), "") == "Ok(())":
		return []code.Splice{{At: f.Tokens[f.End-5].Offset, Text: failure + "; "}}
	case f.At(f.End-1) == ";" || f.First == f.End:
		return []code.Splice{{At: last, Text: " " + failure + ";"}}
	}
	return []code.Splice{{At: last, Text: "; " + failure + ";"}}
}

// splitTests cuts a file before the #[cfg(test)] module that ends it, if one does.
func splitTests(s *code.Source) (product, tests string) {
	for i, t := range s.Tokens {
		if slices.Equal(s.Words(i, i+8), []string{"#", "[", "cfg", "(", "test", ")", "]", "mod"}) &&
			s.At(i+9) == "{" && s.Closing(i+9) == len(s.Tokens)-1 {
			return s.Text[:t.Offset], s.Text[t.Offset:]
		}
	}
	return s.Text, ""
}

func signs(string) []code.Sign {
	return []code.Sign{
		code.DetectsTests(`cfg ! \( (?:\w+ \( )?test`, `not \( test \)`, `"RUST_TEST_\w+"`),
		code.AltersRunner(`macro_rules ! assert(?:_eq|_ne)?`),
	}
}
