package guard

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

var goTestName = regexp.MustCompile(`^(Test|Fuzz|Example)($|[^a-z])`)

func (s *source) findGo() {
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", s.text, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	offset := func(p token.Pos) int { return set.PositionFor(p, false).Offset }
	index := func(p token.Pos) int {
		i, _ := slices.BinarySearch(s.offsets, offset(p))
		return i
	}
	var marks []string
	for line := range strings.Lines(s.text[:offset(file.Package)]) {
		if line = strings.TrimSpace(line); constraint.IsGoBuild(line) || constraint.IsPlusBuild(line) {
			marks = append(marks, line)
		}
	}
	for _, decl := range file.Decls {
		d, ok := decl.(*ast.FuncDecl)
		if !ok || d.Body == nil {
			continue
		}
		f := &function{
			source: s, name: d.Name.Name, head: index(d.Pos()), first: index(d.Body.Lbrace) + 1, end: index(d.Body.Rbrace),
			line: set.PositionFor(d.Pos(), false).Line, marks: marks,
		}
		f.test = strings.HasSuffix(s.path, "_test.go") && d.Recv == nil && f.name != "TestMain" && goTestName.MatchString(f.name)
		if params := d.Type.Params.List; len(params) == 1 && len(params[0].Names) == 1 && params[0].Names[0].Name != "_" {
			f.handle = params[0].Names[0].Name
		}
		s.functions = append(s.functions, f)
	}
}

// logicalLines returns the first token of each Python statement line.
func (s *source) logicalLines() (starts []int) {
	for i := 0; i < len(s.tokens); i++ {
		if s.startsLine(i) && (i == 0 || !strings.HasPrefix(strings.TrimLeft(s.text[s.after(i-1):], " \t"), "\\")) {
			starts = append(starts, i)
		}
		if opens(s.at(i)) {
			i = s.closing(i)
		}
	}
	return starts
}

func (s *source) findPython() {
	lines := append(s.logicalLines(), len(s.tokens))
	var scan func(from, to int, groups, marks []string)
	scan = func(from, to int, groups, marks []string) {
		for n, head := from, from; n < to; n++ {
			i := lines[n]
			if s.at(i) == "@" {
				continue
			}
			decorated, next := lines[head], n+1
			for next < to && len(s.indent(lines[next])) > len(s.indent(i)) {
				next++
			}
			if s.at(i) == "async" {
				i++
			}
			own := slices.Concat(marks, marksIn(s.words(decorated, i)))
			switch first := s.seek(i, ":") + 1; {
			case s.at(i) == "class":
				scan(n+1, next, append(slices.Clone(groups), s.at(i+1)), own)
				n = next - 1
			case s.at(i) == "def" && first < lines[next]:
				s.functions = append(s.functions, &function{
					source: s, name: s.at(i + 1), groups: groups, head: decorated, first: first, end: lines[next], line: s.tokens[i].Line,
					test: strings.HasPrefix(s.at(i+1), "test") && change.RoleOf(s.path) == change.Test &&
						!slices.Contains(s.words(decorated, i), "fixture"),
					marks: own,
				})
				n = next - 1
			}
			head = n + 1
		}
	}
	scan(0, len(lines)-1, nil, nil)
}

var rustTest = regexp.MustCompile(`^(\w+::)*(test|rstest|test_case)($|\()`)

func (s *source) findRust(from, to int, groups, marks []string) {
	head, test, own := from, false, marks
	for i := from; i < to; i++ {
		switch text := s.at(i); {
		case text == "#" && (s.at(i+1) == "[" || s.at(i+1) == "!"):
			inner, open := s.at(i+1) == "!", s.seek(i, "[")
			i = s.closing(open)
			words := s.words(open+1, i)
			attribute := strings.Join(words, "")
			test = test || rustTest.MatchString(attribute)
			if len(words) > 0 && attribute != "cfg(test)" {
				own = slices.Concat(own, marksIn(words[:1]))
			}
			if inner {
				marks = own
			}
			continue
		case text == "fn" && identifier.MatchString(s.at(i+1)):
			open := s.seek(i, "{", ";")
			if s.at(open) != "{" {
				i = open
				break
			}
			f := &function{
				source: s, name: s.at(i + 1), groups: groups, head: head, first: open + 1, end: s.closing(open),
				line: s.tokens[i].Line, test: test, marks: own,
			}
			s.functions = append(s.functions, f)
			i = f.end
		case text == "{" && s.at(i-2) == "mod":
			s.findRust(i+1, s.closing(i), append(slices.Clone(groups), s.at(i-1)), own)
			i = s.closing(i)
		case text != ";" && text != "{" && text != "}":
			continue
		}
		head, test, own = i+1, false, marks
	}
}
