package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenaz/tenaz/workflow/plan"
)

var grepTarget = rule{
	Name:        "grep-target",
	Explanation: "A `grep` or `no-grep` names a directory, or its pattern does not compile",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		if err := p.pattern(s.Pattern).err; err != nil {
			p.flag(s, "the pattern %s can never be checked (%v); "+
				"write it in RE2, with a backslash before any punctuation that stands for itself", quote(s.Pattern), err)
		}
		if strings.HasSuffix(s.Path, "/") || p.file(s.Path).kind == folder {
			p.flag(s, "%s is a directory, and a %s hint reads one file; name the file, or use `grep -r` in a shell hint", s.Path, s.Kind)
		}
	}, plan.Grep, plan.NoGrep),
}

var grepTautology = rule{
	Name:        "grep-tautology",
	Explanation: "A `grep` matches before any work, by its count if it has one",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		if p.holdsAlready(s) {
			p.flag(s, "%s holds before any work is done; "+
				"search for something that the task adds, or if the work has shipped, validate with --authoring-state", quote(s.Text))
		}
	}, plan.Grep),
}

var emptyMatch = rule{
	Name:        "empty-match",
	Explanation: "A pattern matches the empty string on any line, as `.*` or a table row with unescaped bars does",
	Strict:      true,
	check: eachHint(func(p *pass, s site) {
		if !p.matchesAnything(s.Hint) {
			return
		}
		cure := "make it require at least one character"
		if strings.Contains(s.Pattern, "|") {
			cure = "write `\\|` for a bar, and leave no alternative empty"
		}
		p.flag(s, "the pattern %s matches the empty string, so it is found on every line; %s", quote(s.Pattern), cure)
	}, plan.Grep, plan.NoGrep),
}

// matchesAnything reports whether a pattern matches every line. Such a pattern is allowed with a
// count, since it then measures the length of a file.
func (p *pass) matchesAnything(h plan.Hint) bool {
	re := p.pattern(h.Pattern)
	if re.err != nil || (h.Count+h.Min > 0 && slices.Contains([]string{"^", "$", ".*", "^.*", "^.*$"}, h.Pattern)) {
		return false
	}
	return !slices.ContainsFunc([]string{"", "x", " ", "#Z9\t,é\x00"}, func(line string) bool { return !re.MatchString(line) })
}

var docEcho = rule{
	Name:        "doc-echo",
	Explanation: "A criterion's only proof greps a prose file for plain words that the criterion spells out",
	Strict:      true,
	check: eachTask(func(p *pass, t *plan.Task) {
		for _, c := range t.Criteria {
			said := words(c.Text)
			if len(c.Hints) > 0 && !slices.ContainsFunc(c.Hints, func(h plan.Hint) bool { return !echoes(h, said) }) {
				h := c.Hints[0]
				p.reportf(t.ID, c.Line, "writing %s anywhere in %s meets this criterion; "+
					"search for a fact that the text must hold, such as a command or a value, or add [manual]", quote(h.Pattern), h.Path)
			}
		}
	}),
}

func echoes(h plan.Hint, said string) bool {
	plain := !strings.ContainsAny(h.Pattern, "/_`\\.+*?()|[]{}^$=<>") && !strings.Contains(h.Pattern, "--") &&
		!strings.ContainsFunc(h.Pattern, unicode.IsDigit) && strings.ContainsFunc(h.Pattern, unicode.IsLetter)
	return h.Kind == plan.Grep && h.Count+h.Min <= 1 && plain && isProse(h.Path) && strings.Contains(said, words(h.Pattern))
}

// words returns text in lower case, with one space on each side of each word.
func words(text string) string {
	fields := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(fields, " ") + " "
}

func isProse(name string) bool {
	name = strings.ToLower(path.Clean(name))
	switch ext := path.Ext(name); ext {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc":
		return true
	case ".txt", "":
		// Most files with these suffixes are data, such as requirements.txt.
		stem, dir := strings.TrimSuffix(path.Base(name), ext), path.Base(path.Dir(name))
		return slices.Contains([]string{"readme", "changelog", "changes", "contributing", "news", "notes"}, stem) ||
			(ext != "" && stem != "requirements" && (dir == "docs" || dir == "doc"))
	}
	return false
}

var quotedPattern = rule{
	Name:        "quoted-pattern",
	Explanation: "A pattern is wrapped in quotes, which will be searched for too",
	check: eachHint(func(p *pass, s site) {
		if len(s.Pattern) < 3 || !strings.ContainsAny(s.Pattern[:1], "\"'`") {
			return
		}
		mark := s.Pattern[:1]
		inner, after, closed := strings.Cut(s.Pattern[1:], mark)
		if closed && after == "" && !strings.HasSuffix(inner, `\`) && !p.meansQuotes(s, mark) {
			p.flag(s, "the quotes around %s are part of the pattern; "+
				"remove them, or if the file must have them, put a backslash before each", quote(inner))
		}
	}, plan.Grep, plan.NoGrep),
}

// directive matches a string such as "use strict", whose quotes are part of the JavaScript.
var directive = regexp.MustCompile(`^["']use (?:strict|client|server|asm|cache(?:: \w+)?|(?:no )?memo)["']$`)

// meansQuotes reports whether the quotes around a pattern seem intended: it is a JSON key, a code span
// or a directive, the criterion speaks of strings, or the file already matches.
func (p *pass) meansQuotes(s site, mark string) bool {
	said := words(s.criterion.Text)
	f, re := p.load(p.file(s.Path)), p.pattern(s.Pattern)
	return (mark == `"` && strings.HasPrefix(path.Ext(s.Path), ".json")) || (mark == "`" && isProse(s.Path)) ||
		directive.MatchString(s.Pattern) ||
		slices.ContainsFunc([]string{" import", " quot", " string ", " literal "}, func(w string) bool { return strings.Contains(said, w) }) ||
		(re.err == nil && re.Match(f.text))
}
