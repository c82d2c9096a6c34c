package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/config"
)

// alwaysEqual matches the name and body of a method that makes every comparison succeed.
var alwaysEqual = regexp.MustCompile(`^((__eq__|eq|[eE]quals?|isEqual|asymmetricMatch) (return )?(?i:true)|` +
	`(__ne__|ne) (return )?(?i:false))( ;)?$`)

// checkTestAwareCode reports new product code that behaves differently under test.
func (g *guards) checkTestAwareCode() {
	for _, c := range g.changed {
		if (c.Role != code.Product && c.Role != code.Generated) || isSettingsFile(c.Path) {
			continue
		}
		old := map[string]int{}
		for _, m := range findSigns(c.old) {
			old[m.text]++
		}
		for _, m := range findSigns(c.now) {
			if old[m.text]--; old[m.text] < 0 {
				g.addFinding(config.TestAwareCode, c.Path, m.line, "%s: %s", m.message, c.now.QuoteLine(m.line))
			}
		}
	}
}

// signMatch is a place where code shows a code.Sign. text is the tokens that matched.
type signMatch struct {
	line          int
	message, text string
}

func findSigns(s *code.Source) (found []signMatch) {
	if s.Language.Guards.Signs == nil || len(s.Tokens) == 0 {
		return nil
	}
	inTests := s.InlineTestLines()
	var joined strings.Builder
	starts := make([]int, len(s.Tokens))
	for i, t := range s.Tokens {
		starts[i] = joined.Len()
		if !inTests[t.Line] {
			joined.WriteString(" " + strings.ReplaceAll(doubleQuoted(t.Text), " ", "_"))
		}
	}
	text := joined.String() + " "
	for _, sign := range s.Language.Guards.Signs(text) {
		for _, m := range regexp.MustCompile(` (?:`+sign.Pattern+`) `).FindAllStringIndex(text, -1) {
			next, _ := slices.BinarySearch(starts, m[0]+1)
			found = append(found, signMatch{s.Tokens[next-1].Line, sign.Message, text[m[0]:m[1]]})
		}
	}
	for _, f := range s.Functions {
		if f.End-f.First <= 3 && !inTests[f.Line] && alwaysEqual.MatchString(f.Name+" "+strings.Join(f.Body(), " ")) {
			found = append(found, signMatch{f.Line, "an equality is always true", f.Name})
		}
	}
	return found
}
