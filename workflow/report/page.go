package report

import (
	"fmt"
	"strings"
	"unicode"
)

type page struct{ strings.Builder }

type row []any

func section[T any](p *page, title string, items []T, columns string, cells func(T) row) {
	p.table(title, columns, each(items, cells))
}

// table writes a titled markdown table, or nothing if there are no rows.
func (p *page) table(title, columns string, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "\n## %s\n\n| %s |\n%s|\n", title,
		strings.ReplaceAll(columns, "|", " | "), strings.Repeat("|---", strings.Count(columns, "|")+1))
	for _, r := range rows {
		fmt.Fprintf(p, "| %s |\n", strings.Join(each(r, func(cell any) string { return escapeMarkdown(fmt.Sprint(cell)) }), " | "))
	}
}

// escapeMarkdown keeps text from a PRD, an agent or a check from being read as markup.
func escapeMarkdown(text string) string {
	var b strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		switch {
		case unicode.IsControl(r):
			b.WriteByte(' ')
		case r == '<':
			b.WriteString("&lt;")
		case r == '_' && i > 0 && i+1 < len(runes) && unicode.IsLetter(runes[i-1]) && unicode.IsLetter(runes[i+1]):
			b.WriteRune(r) // an underscore inside a word is not read as emphasis
		case strings.ContainsRune("\\`*_[]|~&", r):
			b.WriteByte('\\')
			b.WriteRune(r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
