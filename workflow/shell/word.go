package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote returns a word that the shell reads as exactly text.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// unquote returns a word without its quotes and escapes. Whatever the shell would
// substitute stands as text that starts with "$".
func (p *process) unquote(word *syntax.Word) string { return p.unquoteParts(word.Parts, false) }

func (p *process) unquoteParts(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(p.unquoteParts(part.Parts, true))
		case *syntax.ParamExp:
			text.WriteString("$")
			if part.Param != nil {
				text.WriteString(part.Param.Value)
			}
		case *syntax.CmdSubst:
			text.WriteString("$(" + strings.TrimPrefix(strings.Trim(p.text(part), "`)"), "$(") + ")")
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}

var (
	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func unescape(text string, quoted bool) string {
	if quoted {
		return quotedEscape.ReplaceAllString(text, "$1")
	}
	return bareEscape.ReplaceAllString(text, "$1")
}

// expansion matches a glob, a brace list or a "~" for a home folder. It does not match the tilde in HEAD~1.
var expansion = regexp.MustCompile(`[*?\[{]|(^|[=:])~`)

func isLiteral(parts []syntax.WordPart, quoted bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return !quoted && part.Value != "[" && expansion.MatchString(part.Value)
		case *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !isLiteral(part.Parts, true)
		}
		return true
	})
}
