package js

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var (
	testCalls    = []string{"test", "it", "xit", "xtest", "fit"}
	groupCalls   = []string{"describe", "suite", "xdescribe", "fdescribe"}
	reserved     = []string{"if", "for", "while", "switch", "catch", "with", "function", "constructor", "return", "await", "async"}
	testFileName = regexp.MustCompile(`[._-](test|spec)\.\w+$|^test[.-]`)
	// placeholder matches a part of a title that is filled in as the test runs.
	placeholder = regexp.MustCompile(`\$\{[^}]*\}|%[psdifjoO#$]|\$[\w.#]+`)
	escape      = regexp.MustCompile(`\\(.)`)
)

func findAll(s *code.Source) {
	if s.Role != code.Test {
		findFunctions(s)
		return
	}
	findTests(s, 0, len(s.Tokens), nil, nil)
	// node --test counts a script that declares no test as one test.
	script := &code.Function{Source: s, Name: s.Path, End: len(s.Tokens), Stop: len(s.Tokens), Line: 1, IsTest: true, WholeFile: true}
	if len(s.Functions) == 0 && (testFileName.MatchString(path.Base(s.Path)) || slices.ContainsFunc(script.Body(), s.IsAssertion)) {
		s.Functions = append(s.Functions, script)
	}
	findFunctions(s)
}

func findTests(s *code.Source, from, to int, groups, marks []string) {
	for i := from; i < to; i++ {
		group := slices.Contains(groupCalls, s.At(i))
		if (!group && !slices.Contains(testCalls, s.At(i))) || s.At(i-1) == "." {
			continue
		}
		// Pass over modifiers such as .skip and .each(table).
		open, own := i+1, slices.Concat(marks, code.MarksIn(s.Words(i, i+1)))
		for s.At(open) == "." {
			group = group || s.At(open+1) == "describe"
			own = append(own, code.MarksIn(s.Words(open+1, open+2))...)
			if open += 2; s.At(open) == "(" && s.At(s.Closing(open)+1) == "(" {
				open = s.Closing(open) + 1
			} else if strings.HasPrefix(s.At(open), "`") {
				open++
			}
		}
		if s.At(open) != "(" {
			continue
		}
		comma := s.Seek(open+1, ",")
		if s.At(comma) != "," {
			continue
		}
		f := &code.Function{Source: s, Groups: groups, Head: i, Line: s.Tokens[i].Line, IsTest: true}
		table := slices.ContainsFunc(s.Words(i, open), func(w string) bool { return w == "each" || w == "for" })
		f.Name, f.Pattern = readTitle(s.Words(open+1, comma), table)
		callback := comma + 1
		if s.At(callback) == "{" {
			own = append(own, code.MarksIn(s.Words(callback, s.Closing(callback)))...)
			callback = s.Closing(callback) + 2
		}
		f.Marks = own
		if !readBody(f, callback) {
			continue
		}
		// The definition ends with the bracket that closes the call.
		f.Stop = s.Seek(f.End+1) + 1
		if f.Expression {
			f.Stop = s.Seek(f.End) + 1
		}
		if group {
			findTests(s, f.First, f.End, append(slices.Clone(groups), f.Name), own)
		} else {
			s.Functions = append(s.Functions, f)
		}
		i = max(i, f.End-1)
	}
}

// readTitle reads a test's first argument. The pattern is nil unless the title is computed.
// table means that the test is run once for each row of a table.
func readTitle(words []string, table bool) (string, *regexp.Regexp) {
	if len(words) != 1 || len(words[0]) < 2 || !strings.ContainsAny(words[0][:1], "'\"`") {
		return strings.Join(words, ""), regexp.MustCompile(``)
	}
	title := escape.ReplaceAllString(words[0][1:len(words[0])-1], "$1")
	parts := placeholder.Split(title, -1)
	if len(parts) < 2 || (!table && words[0][0] != '`') {
		return title, nil
	}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(part, ""))
	}
	return title, regexp.MustCompile(`(^|[>›] )` + strings.Join(parts, ".*") + `$`)
}

// readBody sets f's body to that of the function or arrow function at token i, and reports
// whether there is one.
func readBody(f *code.Function, i int) bool {
	if f.At(i) == "async" {
		i++
	}
	arrow := f.At(i) != "function"
	switch {
	case !arrow:
		i = f.Seek(i, "{", ";")
	case f.At(i) == "(" && f.At(f.Closing(i)+1) == ":":
		i = f.Seek(f.Closing(i)+1, "=", ";")
	case f.At(i) == "(":
		i = f.Closing(i) + 1
	default:
		i++
	}
	if arrow {
		if f.At(i) != "=" || f.At(i+1) != ">" {
			return false
		}
		i += 2
	}
	if f.At(i) == "{" {
		f.First, f.End = i+1, f.Closing(i)
		return f.First <= f.End
	}
	f.First, f.End = i, i
	f.Expression = true
	for limit := f.Seek(i, ",", ";"); f.End < limit && (f.End == i || !f.BreaksBefore(f.End)); f.End++ {
		if code.Opens(f.At(f.End)) {
			f.End = f.Closing(f.End)
		}
	}
	return arrow && f.First < f.End
}

func findFunctions(s *code.Source) {
	for i, t := range s.Tokens {
		if !code.IsIdentifier(t.Text) || slices.Contains(reserved, t.Text) {
			continue
		}
		f := &code.Function{Source: s, Name: t.Text, Head: i, Line: t.Line}
		switch next := s.At(i + 1); {
		case (next == "=" || next == ":") && readBody(f, i+2):
		case (next == "(" && s.At(i-1) != ".") || (next == "<" && s.At(i-1) == "function"):
			open := s.Closing(s.Seek(i, "(")) + 1
			if s.At(open) == ":" && s.At(open+1) != "{" && s.At(i-1) != "?" {
				open = s.Seek(open, "{", ";", "=")
			}
			if s.At(open) != "{" || s.Closing(open) <= open {
				continue
			}
			f.First, f.End = open+1, s.Closing(open)
		default:
			continue
		}
		s.Functions = append(s.Functions, f)
	}
}
