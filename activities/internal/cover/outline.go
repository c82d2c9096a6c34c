package cover

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// outline is what can be told of a file without running it.
type outline struct {
	// code has the executable lines. Each maps to the line that tools report it
	// on, which in Python is the first of its statement.
	code map[int]int
	// main has those that run only when the program starts.
	main map[int]bool
	// isEntry means that the program starts in this file.
	isEntry bool
}

var (
	hasWord = regexp.MustCompile("[\\pL\\pN_\"'`]")
	// structure is a line that only gives shape to those around it.
	structure = regexp.MustCompile(`^[^\pL\pN_"'` + "`" + `]*((else|try|finally|do|default|unsafe|end|fi|done|then|esac)\b[^\pL\pN_"'` + "`" + `]*)?$`)
	entryName = regexp.MustCompile(`(^|/)((__main__|main|cli|server|app|wsgi|asgi|manage)\.\w+$|bin/)`)
)

func outlineOf(language change.Language, name string, content []byte) outline {
	o := outline{code: map[int]int{}, main: map[int]bool{}}
	switch language {
	case change.Go:
		o.readGo(content)
	case change.Rust:
		o.readRust(content)
	case change.Python:
		o.readPython(content)
	case change.JavaScript:
		o.readJavaScript(content)
	}
	for _, r := range rows(language, content) {
		if language == change.OtherCode {
			o.code[r.line] = r.line
		}
		if structure.MatchString(r.text()) {
			delete(o.code, r.line)
			delete(o.main, r.line)
		}
	}
	o.isEntry = o.isEntry || len(o.main) > 0 ||
		language != change.Go && (entryName.MatchString(name) || strings.HasPrefix(string(content), "#!/"))
	return o
}

func (o *outline) add(line, first int, main bool) {
	o.code[line] = first
	if main {
		o.main[line] = true
	}
}

// readGo takes the lines of statements, other than declarations that compute nothing.
func (o *outline) readGo(content []byte) {
	set := token.NewFileSet()
	file, _ := parser.ParseFile(set, "", content, parser.SkipObjectResolution)
	o.isEntry = file.Name.Name == "main"
	line := func(p token.Pos) int { return set.PositionFor(p, false).Line }
	hasCode := map[int]bool{}
	for _, r := range rows(change.Go, content) {
		hasCode[r.line] = true
	}
	for _, decl := range file.Decls {
		f, _ := decl.(*ast.FuncDecl)
		main := o.isEntry && f != nil && f.Recv == nil && f.Name.Name == "main"
		ast.Inspect(decl, func(node ast.Node) bool {
			block, ok := node.(*ast.BlockStmt)
			if !ok {
				return true
			}
			for _, s := range block.List {
				if d, ok := s.(*ast.DeclStmt); ok && !computes(d) {
					continue
				}
				for n := line(s.Pos()); n <= line(s.End()); n++ {
					if hasCode[n] {
						o.add(n, n, main)
					}
				}
			}
			return false
		})
	}
}

func computes(d *ast.DeclStmt) bool {
	if g, ok := d.Decl.(*ast.GenDecl); ok && g.Tok == token.VAR {
		for _, spec := range g.Specs {
			if v, ok := spec.(*ast.ValueSpec); ok && len(v.Values) > 0 {
				return true
			}
		}
	}
	return false
}

// readRust takes the bodies of functions that are not tests.
func (o *outline) readRust(content []byte) {
	tokens, tests := change.Tokens(change.Rust, content), change.RustTestLines(content)
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Text != "fn" || tokens[i+1].Text == "(" {
			continue
		}
		main := tokens[i+1].Text == "main"
		for ; i < len(tokens) && tokens[i].Text != "{" && tokens[i].Text != ";"; i++ {
			if tokens[i].Text == "(" || tokens[i].Text == "[" {
				i = change.Closing(tokens, i)
			}
		}
		if i == len(tokens) || tokens[i].Text == ";" {
			continue
		}
		for end := change.Closing(tokens, i); i < end; {
			if i++; !tests[tokens[i].Line] && i < end {
				o.add(tokens[i].Line, tokens[i].Line, main)
			}
		}
	}
}

// depth is how many more brackets a row opens than it closes.
func (r row) depth() (n int) {
	for _, t := range r.tokens {
		switch t {
		case "(", "[", "{":
			n++
		case ")", "]", "}":
			n--
		}
	}
	return n
}

// extent returns the index of the row on which the brackets of row i are closed.
func extent(all []row, i int) int {
	for open := all[i].depth(); open > 0 && i+1 < len(all); open += all[i].depth() {
		i++
	}
	return i
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

var (
	pythonDeclaration = regexp.MustCompile(`(?s)^(@|(import|from|global|nonlocal|class) |(async )?def .*:( \. \. \.| pass)?$|pass$|` +
		`if (\w+ \. )?TYPE_CHECKING :$|__all__ =|\w+ : [^=]*$|[rRbBuU]*["'].*["']$)`)
	pythonMain = regexp.MustCompile(`^if (__name__ = = .__main__.|.__main__. = = __name__) :`)
)

func (o *outline) readPython(content []byte) {
	all, source := rows(change.Python, content), change.Split(content)
	mainIndent := -1
	for i := 0; i < len(all); {
		first, end := all[i].line, extent(all, i)
		for end+1 < len(all) && strings.HasSuffix(source[all[end].line-1], `\`) {
			end = extent(all, end+1)
		}
		var parts []string
		for _, r := range all[i : end+1] {
			parts = append(parts, r.text())
		}
		text := strings.Join(parts, " ")
		if indent(source[first-1]) <= mainIndent {
			mainIndent = -1
		}
		if pythonMain.MatchString(text) {
			mainIndent = indent(source[first-1])
		}
		for ; i <= end; i++ {
			if !pythonDeclaration.MatchString(text) {
				o.add(all[i].line, first, mainIndent >= 0)
			}
		}
	}
}

var (
	// jsDeclaration starts a statement of which no line is executable.
	jsDeclaration = regexp.MustCompile(`^(import [^(.]|export (type )?[{*]|(export )?(default )?(type|interface|declare|(const )?enum) \w|` +
		`(const|let|var) [^=]*= require \( \S+ \)[ ;]*$|module \. exports = (\{[\w ,]*\}|\w+)[ ;]*$|.use strict.[ ;]*$)`)
	// jsHeading opens a function or class whose body is on the lines below.
	jsHeading = regexp.MustCompile(`^(export )?(default )?(async |abstract )?(function|class) .*[{(]$|^(export )?(const|let|var) \w+ .*= >( \{| \()?$`)
	jsMain    = regexp.MustCompile(`^if \(.*(require \. main|import \. meta \. main|process \. argv \[ 1 \])`)
	jsEntry   = regexp.MustCompile(`process\.argv|\.listen\(`)
)

func (o *outline) readJavaScript(content []byte) {
	all := rows(change.JavaScript, content)
	o.isEntry = jsEntry.Match(content)
	mainEnd := -1
	for i := 0; i < len(all); i++ {
		switch text := all[i].text(); {
		case jsDeclaration.MatchString(text):
			// A type goes on past the end of a line that an operator joins to the next.
			for i = extent(all, i); i+1 < len(all); i = extent(all, i+1) {
				last, next := all[i].tokens[len(all[i].tokens)-1], all[i+1].tokens[0]
				if !strings.ContainsAny(last[len(last)-1:], "=|&<,?:") && !strings.ContainsAny(next[:1], "|&?:>{") && !strings.HasSuffix(all[i].text(), "= >") {
					break
				}
			}
		case jsHeading.MatchString(text):
		default:
			if jsMain.MatchString(text) {
				mainEnd = extent(all, i)
			}
			o.add(all[i].line, all[i].line, i <= mainEnd)
		}
	}
}
