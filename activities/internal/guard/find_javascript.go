package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

var (
	jsTests    = []string{"test", "it", "xit", "xtest", "fit"}
	jsGroups   = []string{"describe", "suite", "xdescribe", "fdescribe"}
	jsKeywords = []string{"if", "for", "while", "switch", "catch", "with", "function", "constructor", "return", "await", "async"}
	jsTestFile = regexp.MustCompile(`[._-](test|spec)\.\w+$|^test[.-]`)
	// jsBlank is a part of a title that is filled in as the test runs.
	jsBlank  = regexp.MustCompile(`\$\{[^}]*\}|%[psdifjoO#$]|\$[\w.#]+`)
	jsEscape = regexp.MustCompile(`\\(.)`)
)

func (s *source) findJavaScript() {
	if change.RoleOf(s.path) != change.Test {
		s.findJSFunctions()
		return
	}
	s.findJSTests(0, len(s.tokens), nil, nil)
	// To node --test, a script that declares no test is one.
	script := &function{source: s, name: s.path, end: len(s.tokens), line: 1, test: true, whole: true}
	if len(s.functions) == 0 && (jsTestFile.MatchString(path.Base(s.path)) || script.asserts()) {
		s.functions = append(s.functions, script)
	}
	s.findJSFunctions()
}

func (s *source) findJSTests(from, to int, groups, marks []string) {
	for i := from; i < to; i++ {
		group := slices.Contains(jsGroups, s.at(i))
		if !group && !slices.Contains(jsTests, s.at(i)) || s.at(i-1) == "." {
			continue
		}
		// Past modifiers such as .skip and .each(table).
		open, own := i+1, slices.Concat(marks, marksIn(s.words(i, i+1)))
		for s.at(open) == "." {
			group = group || s.at(open+1) == "describe"
			own = append(own, marksIn(s.words(open+1, open+2))...)
			if open += 2; s.at(open) == "(" && s.at(s.closing(open)+1) == "(" {
				open = s.closing(open) + 1
			} else if strings.HasPrefix(s.at(open), "`") {
				open++
			}
		}
		if s.at(open) != "(" {
			continue
		}
		comma := s.seek(open+1, ",")
		if s.at(comma) != "," {
			continue
		}
		f := &function{source: s, groups: groups, head: i, line: s.tokens[i].Line, test: true}
		f.name, f.pattern = jsTitle(s.words(open+1, comma), slices.ContainsFunc(s.words(i, open), func(w string) bool { return w == "each" || w == "for" }))
		callback := comma + 1
		if s.at(callback) == "{" {
			own = append(own, marksIn(s.words(callback, s.closing(callback)))...)
			callback = s.closing(callback) + 2
		}
		if f.marks = own; !f.readJSBody(callback) {
			continue
		}
		if group {
			s.findJSTests(f.first, f.end, append(slices.Clone(groups), f.name), own)
		} else {
			s.functions = append(s.functions, f)
		}
		i = max(i, f.end-1)
	}
}

// jsTitle reads a test's first argument.
func jsTitle(words []string, table bool) (string, *regexp.Regexp) {
	if len(words) != 1 || len(words[0]) < 2 || !strings.ContainsAny(words[0][:1], "'\"`") {
		return strings.Join(words, ""), regexp.MustCompile(``)
	}
	title := jsEscape.ReplaceAllString(words[0][1:len(words[0])-1], "$1")
	parts := jsBlank.Split(title, -1)
	if len(parts) < 2 || !table && words[0][0] != '`' {
		return title, nil
	}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(part, ""))
	}
	return title, regexp.MustCompile(`(^|[>›] )` + strings.Join(parts, ".*") + `$`)
}

// readJSBody finds the body of the function or arrow that starts at a token, if one does.
func (f *function) readJSBody(i int) bool {
	if f.at(i) == "async" {
		i++
	}
	arrow := f.at(i) != "function"
	switch {
	case !arrow:
		i = f.seek(i, "{", ";")
	case f.at(i) == "(" && f.at(f.closing(i)+1) == ":":
		i = f.seek(f.closing(i)+1, "=", ";")
	case f.at(i) == "(":
		i = f.closing(i) + 1
	default:
		i++
	}
	if arrow {
		if f.at(i) != "=" || f.at(i+1) != ">" {
			return false
		}
		i += 2
	}
	if f.at(i) == "{" {
		f.first, f.end = i+1, f.closing(i)
		return f.first <= f.end
	}
	f.first, f.end, f.expression = i, i, true
	for limit := f.seek(i, ",", ";"); f.end < limit && (f.end == i || !f.breaksBefore(f.end)); f.end++ {
		if opens(f.at(f.end)) {
			f.end = f.closing(f.end)
		}
	}
	return arrow && f.first < f.end
}

// breaksBefore reports whether a line break ends a statement just before a token.
func (s *source) breaksBefore(i int) bool {
	const operators = "+-*/%&|^<>=.?:"
	operator := func(text string) bool { return len(text) == 1 && strings.Contains(operators, text) }
	last := s.at(i-2) + s.at(i-1)
	return s.startsLine(i) && !operator(s.at(i)) && (!operator(s.at(i-1)) || last == "++" || last == "--")
}

func (s *source) findJSFunctions() {
	for i, t := range s.tokens {
		if !identifier.MatchString(t.Text) || slices.Contains(jsKeywords, t.Text) {
			continue
		}
		f := &function{source: s, name: t.Text, head: i, line: t.Line}
		switch next := s.at(i + 1); {
		case (next == "=" || next == ":") && f.readJSBody(i+2):
		case next == "(" && s.at(i-1) != "." || next == "<" && s.at(i-1) == "function":
			open := s.closing(s.seek(i, "(")) + 1
			if s.at(open) == ":" && s.at(open+1) != "{" && s.at(i-1) != "?" {
				open = s.seek(open, "{", ";", "=")
			}
			if s.at(open) != "{" || s.closing(open) <= open {
				continue
			}
			f.first, f.end = open+1, s.closing(open)
		default:
			continue
		}
		s.functions = append(s.functions, f)
	}
}
