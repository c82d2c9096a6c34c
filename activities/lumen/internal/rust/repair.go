package rust

import (
	"slices"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

// blankNewSyntax overwrites with spaces the keywords that are too new for the parser. None affects what a name
// refers to.
func blankNewSyntax(source []byte, tokens []token) {
	at := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i].text
	}
	for i, t := range tokens {
		switch next := at(i + 1); {
		case t.text == "unsafe" && next == "extern" && (at(i+2) == "{" || at(i+3) == "{"),
			t.text == "~",
			t.text == "safe" && (next == "fn" || next == "static"),
			t.text == "unsafe" && next == "static",
			t.text == "async" && (next == "|" || next == "move" && at(i+2) == "|"):
			code.Blank(source[t.start:t.end])
		case t.text == "raw" && at(i-1) == "&" && (next == "const" || next == "mut"):
			code.Blank(source[t.start:tokens[i+1].end])
		}
	}
}

// gap is text that was blanked because it does not parse, with the names that it may have defined.
type gap struct {
	start int
	names []string
}

// repairer blanks each item or statement that cannot be parsed by itself. Tree-sitter's own
// recovery is not used, as it moves code from one scope to another.
type repairer struct {
	source []byte
	gaps   []gap
}

var (
	startsItem = set("# pub fn impl struct enum union trait mod use const static type unsafe async extern macro_rules let")
	hasItems   = set("impl trait mod extern")
	definers   = set("fn struct enum union trait mod const static type let mut ref as")
)

func parses(before string, text []byte, after string) bool {
	return syntax.Valid(syntax.Rust, slices.Concat([]byte(before), text, []byte(after)))
}

// repair splits tokens into items or statements, and repairs each. After an unclosed
// bracket, indentation decides where the next one begins.
func (m *repairer) repair(tokens []token, inFunction bool, depth int) {
	pairs := closers(tokens)
	for from, i, attribute := 0, 0, false; i < len(tokens); {
		if tokens[i].first || i == from {
			attribute = tokens[i].text == "#"
		}
		attribute = attribute && !hasItems[tokens[i].text] && !definers[tokens[i].text]
		i = max(i, pairs[i]) + 1
		if i < len(tokens) {
			last, next, margin := tokens[i-1], tokens[i], tokens[from].indent
			ended := (last.text == ";" || last.text == "}") && last.indent <= margin && next.text != "else"
			if !next.first || next.indent > margin || !ended && (attribute || !startsItem[next.text]) {
				continue
			}
		}
		m.item(tokens[from:i], inFunction, depth)
		from = i
	}
}

func (m *repairer) item(tokens []token, inFunction bool, depth int) {
	start, last := tokens[0].start, tokens[len(tokens)-1]
	before, after := "", "\n"
	if inFunction {
		before, after = "fn f(){", "\n}"
	}
	if parses(before, m.source[start:last.end], after) {
		return
	}
	open := slices.IndexFunc(tokens, func(t token) bool { return t.text == "{" })
	if open > 0 && depth < 8 && last.text == "}" && parses(before, m.source[start:tokens[open].end], "}"+after) {
		header, body := tokens[:open], tokens[open+1:len(tokens)-1]
		isFunction := slices.ContainsFunc(header, func(t token) bool { return t.text == "fn" })
		isList := !isFunction && slices.ContainsFunc(header, func(t token) bool { return hasItems[t.text] })
		if closers(tokens)[open] == len(tokens)-1 && (isFunction || isList) || isList && last.first && last.indent == tokens[0].indent {
			if m.repair(body, isFunction, depth+1); parses(before, m.source[start:last.end], after) {
				return
			}
		}
	}
	code.Blank(m.source[start:last.end])
	m.gaps = append(m.gaps, gap{start, defined(tokens)})
}

// defined guesses which names some unparsed tokens define, from the keywords before them.
func defined(tokens []token) (names []string) {
	until := ""
	for i, t := range tokens {
		inType := i > 1 && slices.Contains([]string{"&", "'", "*"}, tokens[i-2].text)
		if t.word() && (until != "" || i > 0 && definers[tokens[i-1].text] && !inType) {
			names = append(names, t.text)
		}
		switch t.text {
		case "use":
			until = ";"
		case "let":
			until = "="
		case until, ";":
			until = ""
		}
	}
	return names
}
