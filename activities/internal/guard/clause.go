package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// clause is a statement, or a row of a table of cases, in a form that reformatting does not change.
type clause struct {
	in    *code.Source
	words []string
	// depth counts the blocks around the clause, so that wrapping it in an if counts as a change.
	depth, line int
	// first and last are the indexes of its first and last tokens.
	first, last int
}

func (c clause) String() string { return c.in.QuoteLine(c.line) }

// expectation matches the first word of an assertion. An assertion is never cut into smaller clauses,
// so adding anything inside it counts as a change.
var expectation = regexp.MustCompile(`^(assert|expect|want)`)

// clauses cuts a range of tokens into clauses. If omit is set, it says which tokens to leave out.
func clauses(s *code.Source, from, to int, omit func(token int) bool) (list []clause) {
	syntax := s.Language.Guards
	var open, indents []string
	var current clause
	// subtests holds the tokens at which the enclosing subtests end. A subtest always runs, so its
	// block does not add to the depth.
	var subtests []int
	// whole is the number of brackets around the assertion that is being read, or -1 outside one.
	whole := -1
	end := func() {
		if len(current.words) > 0 {
			list = append(list, current)
		}
		current, whole = clause{}, -1
	}
	for i := from; i < min(to, len(s.Tokens)); i++ {
		if omit != nil && omit(i) {
			end()
			continue
		}
		text, inner := s.At(i), ""
		if len(open) > 0 {
			inner = open[len(open)-1]
		}
		free := whole < 0 || len(open) <= whole
		switch {
		case syntax.Statements == code.EndAtLogicalLine && inner == "" && s.StartsLine(i):
			end()
			for len(indents) > 0 && len(indents[len(indents)-1]) >= len(s.Indent(i)) {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, s.Indent(i))
		case syntax.Statements == code.EndAtLineBreak && free && (inner == "" || inner == "{") && s.BreaksBefore(i):
			end()
		}
		switch {
		case code.Opens(text):
			if text != "(" && whole < 0 {
				end()
			}
			if syntax.OpensSubtest != nil && syntax.OpensSubtest(s, i) {
				// Cut the subtest's statements as if they stood outside it.
				if !slices.Contains(open, "{") {
					text = ""
				} else {
					subtests = append(subtests, s.Closing(i))
				}
			}
			open = append(open, text)
			continue
		case code.Closes(text):
			open = open[:max(len(open)-1, 0)]
			if (text != ")" && whole < 0) || len(open) < whole {
				end()
			}
			continue
		case text == ";" && free, text == "," && free && inner != "(" && inner != "":
			end()
			continue
		case text == "," && code.Closes(s.At(i+1)):
			continue
		}
		if len(current.words) == 0 {
			subtests = slices.DeleteFunc(subtests, func(end int) bool { return end <= i })
			depth := max(len(indents)-1, 0) + strings.Count(strings.Join(open, ""), "{") - len(subtests)
			current = clause{in: s, first: i, line: s.Tokens[i].Line, depth: depth}
			if syntax.SubtestEnd != nil {
				if end, ok := syntax.SubtestEnd(s, i); ok {
					subtests = append(subtests, end)
				}
			}
		}
		if whole < 0 && len(current.words) < 3 && inner != "(" && expectation.MatchString(text) && !slices.Contains(current.words, "if") {
			whole = len(open)
		}
		current.words = append(current.words, doubleQuoted(text))
		current.last = i
	}
	end()
	return list
}

var (
	quoted   = regexp.MustCompile(`(?s)^(\w{0,2})(?:"""(.*)"""|'''(.*)'''|"(.*)"|'(.*)')$`)
	unquoter = strings.NewReplacer(`\"`, `"`, `\'`, `'`)
)

// doubleQuoted rewrites a string literal in double quotes, so that a change of quotes is no change. Other
// tokens stay as they are.
func doubleQuoted(word string) string {
	if last := word[len(word)-1]; last != '"' && last != '\'' {
		return word
	}
	m := quoted.FindStringSubmatch(word)
	if m == nil {
		return word
	}
	return strings.ToLower(m[1]) + `"` + unquoter.Replace(m[2]+m[3]+m[4]+m[5]) + `"`
}

// key returns a text that is equal for two clauses if they differ only in the renamed words.
func (c clause) key(renamed map[string]bool) string {
	words := slices.Clone(c.words)
	for i, w := range words {
		if renamed[w] {
			words[i] = "\x00"
		}
	}
	return fmt.Sprint(c.depth, words)
}

// digest returns a text that is equal for two function bodies if they differ only in layout.
func digest(f *code.Function) string {
	var keys strings.Builder
	for _, c := range clauses(f.Source, f.First, f.End, nil) {
		keys.WriteString(c.key(nil))
	}
	return keys.String()
}
