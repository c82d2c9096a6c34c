package rust

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

func words(tokens []token) []string {
	return lo.FilterMap(tokens, func(t token, _ int) (string, bool) { return t.text, t.word() })
}

var (
	standardMacros = set(`print println eprint eprintln format format_args write writeln panic todo unimplemented unreachable
		assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne dbg vec matches`)
	standardCrates = set("std core alloc")
	// A name counts as a whole macro argument if the token before it is in beforeName and the token after
	// it is in afterName.
	beforeName, afterName = set("( [ { , ; >"), set(") ] } , ; = :")
	// libraryMacros are common third-party macros whose arguments are parsed too. They
	// take fields and options as well as a format string.
	libraryMacros = set(`trace debug info warn error log event span trace_span debug_span info_span warn_span error_span
		anyhow bail ensure format_err`)
	libraryCrates = set("log tracing anyhow")
	// formatless macros have no format string. beforeFormat counts the arguments that come before the format string.
	formatless   = set("dbg vec matches span trace_span debug_span info_span warn_span error_span")
	beforeFormat = map[string]int{"write": 1, "writeln": 1, "assert": 1, "debug_assert": 1, "ensure": 1,
		"assert_eq": 2, "assert_ne": 2, "debug_assert_eq": 2, "debug_assert_ne": 2}
	capture = regexp.MustCompile(`\\u\{|\\\\|\{\{|\{([\pL_][\pL\pN_]*)[:}]`)
)

func bindsNothing(name string) bool {
	return standardMacros[name] || libraryMacros[name] || name == "stringify"
}

// knownMacro returns the name of the invoked macro if it is one whose arguments can be parsed, and otherwise "".
func knownMacro(n *syntax.Node) string {
	crate, name, qualified := strings.Cut(strings.TrimPrefix(textOf(n.Field("macro")), "::"), "::")
	if !qualified {
		name = crate
	}
	if standardMacros[name] && (!qualified || standardCrates[crate]) || libraryMacros[name] && (!qualified || libraryCrates[crate]) {
		return name
	}
	return ""
}

// unread records each word in the arguments of an unknown macro, so that a
// failed hint can name the macro as the cause.
func (r *reader) unread(n *syntax.Node) {
	tree, name := n.Child("token_tree"), shortName(n.Field("macro"))
	if name == "include" {
		r.mention(textOf(tree))
	}
	for _, t := range lex([]byte(textOf(tree))) {
		if t.word() {
			r.Uses = append(r.Uses, use{Pos: r.pos(tree.From + t.start), Expr: r.add(expr{Name: t.text}), Unread: name})
		}
	}
}

// plainFields rewrites `target: "x", a = %b, ?c; "d"` as a list of values and assignments.
func plainFields(text []byte) {
	tokens := lex(text)
	pairs := closers(tokens)
	for i, before := 0, ","; i < len(tokens); i = max(i, pairs[i]) + 1 {
		t, next := tokens[i], ""
		if i+1 < len(tokens) {
			next = tokens[i+1].text
		}
		switch {
		case t.text == ";":
			text[t.start], t.text = ',', ","
		case t.text == ":" && before != ":" && (next == "%" || next == "?"),
			(t.text == "%" || t.text == "?") && (before == "," || before == "=" || before == ":"):
			text[t.start] = ' '
		case t.text == ":" && next != ":" && (before == "target" || before == "parent" || before == "name"):
			text[t.start] = '='
		}
		before = t.text
	}
}

// captures records the names that a macro's format string captures, such as x in "{x}".
func (r *reader) captures(name string, arguments []*syntax.Node, at int) {
	arguments = arguments[min(beforeFormat[name], len(arguments)):]
	i := slices.IndexFunc(arguments, func(n *syntax.Node) bool { return strings.HasSuffix(n.Type(), "string_literal") })
	if i < 0 || i > 0 && standardMacros[name] || formatless[name] {
		return
	}
	format := textOf(arguments[i])
	start := arguments[i].To - len(format)
	for _, m := range capture.FindAllStringSubmatchIndex(format, -1) {
		if m[2] < 0 {
			continue
		}
		word := format[m[2]:m[3]]
		if !slices.ContainsFunc(arguments[i:], func(n *syntax.Node) bool {
			return n.Type() == "assignment_expression" && textOf(n.Field("left")) == word
		}) {
			r.Uses = append(r.Uses, use{Pos: r.pos(start + m[2]), Expr: r.add(expr{Op: opName, Name: word, Scope: at}), Space: values, Macros: r.within})
		}
	}
}

// arguments reads the arguments of a known macro. The grammar leaves them as
// tokens, so they are parsed again as an array.
func (r *reader) arguments(n *syntax.Node, at int) {
	name, tree := knownMacro(n), n.Child("token_tree")
	if name == "" || tree == nil || len(r.within) >= 16 {
		r.unread(n)
		return
	}
	start := tree.From + 1
	before, text, after := "const _:()=[", slices.Clone(r.source[start:tree.To-1]), "\n];"
	if libraryMacros[name] {
		plainFields(text)
	}
	if name == "matches" {
		tokens := lex(text)
		pairs, i := closers(tokens), 0
		for i < len(tokens) && tokens[i].text != "," {
			i = max(i, pairs[i]) + 1
		}
		if i == len(tokens) {
			return
		}
		if last := tokens[len(tokens)-1]; last.text == "," {
			text[last.start] = ' '
		}
		before, text[tokens[i].start], after = before+"match ", '{', "\n=>()}];"
	}
	root := syntax.ParsePiece(syntax.Rust, slices.Concat([]byte(before), text, []byte(after)), start-len(before), 0)
	if root.HasError {
		r.unread(n)
		return
	}
	defer func(within []string) { r.within = within }(r.within)
	r.within = append(slices.Clip(r.within), textOf(n.Field("macro")))
	arguments := root.FirstNamed().Field("value").Parts()
	r.captures(name, arguments, at)
	for _, argument := range arguments {
		if argument.Type() == "assignment_expression" {
			argument = argument.Field("right")
		}
		r.value(argument, at)
	}
}

// invocation returns the macro invocation that a statement consists of, or nil.
func invocation(n *syntax.Node) *syntax.Node {
	if n.Type() == "expression_statement" {
		n = n.FirstNamed()
	}
	if n.Type() != "macro_invocation" {
		return nil
	}
	return n
}

// macroStatement records the names that a macro invocation might define, so that uses of them count as
// uncertain. It returns the scope for the statements that follow.
func (r *reader) macroStatement(n *syntax.Node, home, at int, inBlock bool) int {
	name := shortName(n.Field("macro"))
	rules, known := r.rules[name]
	if !known && (knownMacro(n) != "" || !standardMacros[name] && bindsNothing(name)) {
		r.arguments(n, at)
		return at
	}
	text := textOf(n.Child("token_tree"))
	tokens := lex([]byte(text))
	if r.unread(n); !inBlock {
		r.mention(text)
	}
	names := append(defined(tokens), defined(slices.DeleteFunc(slices.Clone(rules), func(t token) bool { return t.text == "let" }))...)
	// A macro in a block may define any name that is passed to it, unless its
	// macro_rules are in this file and show otherwise.
	takesName := inBlock && !known
	for i, t := range rules {
		handsOn := inBlock && i > 1 && t.text == "!" && rules[i-1].word() && !bindsNothing(rules[i-1].text)
		takesName = takesName || handsOn || i > 0 && t.text == "$" && definers[rules[i-1].text]
	}
	for i, t := range tokens {
		wholeArgument := i > 0 && i+1 < len(tokens) && beforeName[tokens[i-1].text] && afterName[tokens[i+1].text]
		if takesName && t.word() && wholeArgument && !strings.HasPrefix(text[t.end:], "::") {
			names = append(names, t.text)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return keywords[name] || name == "Self" })
	if !inBlock {
		r.hide(home, names)
		return at
	}
	at = r.open(at)
	r.hide(at, names)
	return at
}
