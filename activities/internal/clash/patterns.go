package clash

import (
	"bytes"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
)

// spelled is text that every match of a pattern holds, with the least
// convenient neighbours that the pattern allows it.
type spelled struct{ before, text, after string }

func spellings(pattern string) (found []spelled) {
	re, err := syntax.Parse("(?m)"+pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	parts := []*syntax.Regexp{re}
	if re.Op == syntax.OpConcat {
		parts = re.Sub
	}
	neighbour := func(i int) string {
		if i < 0 || i == len(parts) {
			return "x"
		}
		switch parts[i].Op {
		case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText:
			return ""
		case syntax.OpWordBoundary:
			return " "
		}
		return "x"
	}
	for i, part := range parts {
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 {
			found = append(found, spelled{neighbour(i - 1), string(part.Rune), neighbour(i + 1)})
		}
	}
	return found
}

// judgedBySample reports whether one neighbour on each side shows if a pattern
// matches among any: it looks at none, or is plain text between ^, $ and \b.
func judgedBySample(pattern string) bool {
	re, err := syntax.Parse("(?m)"+pattern, syntax.Perl)
	if err != nil {
		return false
	}
	plain := []syntax.Op{syntax.OpLiteral, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary}
	return !looksAround(re) || re.Op == syntax.OpConcat &&
		!slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !slices.Contains(plain, part.Op) })
}

func looksAround(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(re.Sub, looksAround)
}

// implies reports whether any text that matches wanted matches banned.
func implies(wanted, banned string) bool {
	ban, err := regexp.Compile("(?m)" + banned)
	return wanted == banned || err == nil && judgedBySample(banned) && slices.ContainsFunc(spellings(wanted), func(s spelled) bool {
		return ban.MatchString(s.text) && ban.MatchString(s.before+s.text+s.after)
	})
}

// bans reports whether banned matches text that wanted spells out, and does so
// inside each of wanted's matches in content, as when a name is retired.
func bans(banned, wanted string, content []byte) bool {
	ban, banErr := regexp.Compile("(?m)" + banned)
	want, wantErr := regexp.Compile("(?m)" + wanted)
	if banErr != nil || wantErr != nil || !slices.ContainsFunc(spellings(wanted), func(s spelled) bool { return ban.MatchString(s.text) }) {
		return false
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	bans, wants := ban.FindAllIndex(content, -1), want.FindAllIndex(content, -1)
	for _, w := range wants {
		if !slices.ContainsFunc(bans, func(b []int) bool { return w[0] <= b[0] && b[1] <= w[1] }) {
			return false
		}
	}
	return len(wants) > 0
}

// accountsFor reports whether each text that banned matches in content is, in
// one place at least, part of a match of wanted. Lifting the ban on one name
// lifts it on no other that the same pattern covers.
func accountsFor(wanted, banned string, content []byte) bool {
	ban, banErr := regexp.Compile("(?m)" + banned)
	want, wantErr := regexp.Compile("(?m)" + wanted)
	if banErr != nil || wantErr != nil {
		return false
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	wants := want.FindAllIndex(content, -1)
	demanded := map[string]bool{}
	for _, b := range ban.FindAllIndex(content, -1) {
		text := string(content[b[0]:b[1]])
		demanded[text] = demanded[text] || slices.ContainsFunc(wants, func(w []int) bool { return w[0] < b[1] && b[0] < w[1] })
	}
	return !slices.Contains(slices.Collect(maps.Values(demanded)), false)
}
