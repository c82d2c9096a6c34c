// Package prompt writes the prompts for models, and parses the parts of their replies that Tenaz acts
// on.
package prompt

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/secret"
)

// page is a prompt being written.
type page struct{ strings.Builder }

func (p *page) heading(title string) { p.paragraph("# %s", title) }

func (p *page) paragraph(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), "\n") + "\n")
}

// bullets lists at most a hundred items.
func (p *page) bullets(items []string) {
	const most = 100
	if more := len(items) - most; more > 0 {
		items = append(items[:most:most], fmt.Sprintf("and %d more", more))
	}
	p.paragraph("- %s", strings.Join(items, "\n- "))
}

// bullets is page.bullets for items that are not strings yet.
func bullets[T any](p *page, items []T, describe func(T) string) {
	p.bullets(lo.Map(items, func(item T, _ int) string { return describe(item) }))
}

// quote is like fence, but removes colour codes and masks secrets. Use it for all text except the PRD's own.
func (p *page) quote(label, text string) { p.fence(label, secret.Mask(ansi.Strip(text))) }

// fence writes a label and a code block, with a fence that is longer than any run of backticks in
// text.
func (p *page) fence(label, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	p.paragraph("%s\n%s\n%s\n%s", label, fence, strings.TrimRight(text, "\n"), fence)
}

// head returns at most the first n bytes of text, with a note if it was cut.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(secret.MaskRange(text, 0, n), "") + "\n[the rest is cut]"
}
