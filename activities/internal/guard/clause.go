package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// clause is a statement or a row of a table, in a form that no formatter changes.
type clause struct {
	in    *source
	words []string
	// depth counts the blocks around it, so that a wrapped statement is not the same one.
	depth, line int
	// first and last are its tokens.
	first, last int
}

func (c clause) String() string { return c.in.quoteLine(c.line) }

// expectation starts a statement that is read whole: to add to it is to change it.
var expectation = regexp.MustCompile(`^(assert|expect|want)`)

// clauses cuts a run of tokens up, leaving out those that omit holds for.
func (s *source) clauses(from, to int, omit func(token int) bool) (list []clause) {
	var open, indents []string
	var current clause
	// A subtest always runs, so what is wrapped in one is no deeper. These are where such blocks end.
	var subtests []int
	// whole is the number of brackets around a statement that is being read whole, or -1.
	whole := -1
	end := func() {
		if len(current.words) > 0 {
			list = append(list, current)
		}
		current, whole = clause{}, -1
	}
	for i := from; i < min(to, len(s.tokens)); i++ {
		if omit != nil && omit(i) {
			end()
			continue
		}
		text, inner := s.at(i), ""
		if len(open) > 0 {
			inner = open[len(open)-1]
		}
		free := whole < 0 || len(open) <= whole
		switch {
		case s.language == change.Python && inner == "" && s.startsLine(i):
			end()
			for len(indents) > 0 && len(indents[len(indents)-1]) >= len(s.indent(i)) {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, s.indent(i))
		case s.language != change.Python && s.language != change.Rust && free && (inner == "" || inner == "{") && s.breaksBefore(i):
			end()
		}
		switch {
		case opens(text):
			if text != "(" && whole < 0 {
				end()
			}
			if s.opensSubtest(i) {
				// Its statements are cut up as they would be outside it.
				if !slices.Contains(open, "{") {
					text = ""
				} else {
					subtests = append(subtests, s.closing(i))
				}
			}
			open = append(open, text)
			continue
		case closes(text):
			if open = open[:max(len(open)-1, 0)]; text != ")" && whole < 0 || len(open) < whole {
				end()
			}
			continue
		case text == ";" && free, text == "," && free && inner != "(" && inner != "":
			end()
			continue
		case text == "," && closes(s.at(i+1)):
			continue
		}
		if len(current.words) == 0 {
			subtests = slices.DeleteFunc(subtests, func(end int) bool { return end <= i })
			current.in, current.first = s, i
			current.line, current.depth = s.tokens[i].Line, max(len(indents)-1, 0)+strings.Count(strings.Join(open, ""), "{")-len(subtests)
			if s.language == change.Python && slices.Equal(s.words(i, i+4), []string{"with", "self", ".", "subTest"}) && s.at(s.closing(i+4)+1) == ":" {
				_, end := s.block(i, []string{"with"})
				subtests = append(subtests, end)
			}
		}
		if whole < 0 && len(current.words) < 3 && inner != "(" && expectation.MatchString(text) && !slices.Contains(current.words, "if") {
			whole = len(open)
		}
		current.words, current.last = append(current.words, plain(text)), i
	}
	end()
	return list
}

var (
	quoted   = regexp.MustCompile(`(?s)^(\w{0,2})(?:"""(.*)"""|'''(.*)'''|"(.*)"|'(.*)')$`)
	unquoter = strings.NewReplacer(`\"`, `"`, `\'`, `'`)
)

// plain spells a string the same whichever quotes it has.
func plain(word string) string {
	if last := word[len(word)-1]; last != '"' && last != '\'' {
		return word
	}
	m := quoted.FindStringSubmatch(word)
	if m == nil {
		return word
	}
	return strings.ToLower(m[1]) + `"` + unquoter.Replace(m[2]+m[3]+m[4]+m[5]) + `"`
}

// key is what two clauses share if they are the same but for the renamed words.
func (c clause) key(renamed map[string]bool) string {
	words := slices.Clone(c.words)
	for i, w := range words {
		if renamed[w] {
			words[i] = "\x00"
		}
	}
	return fmt.Sprint(c.depth, words)
}

// digest is the same for two bodies that differ only in layout.
func (f *function) digest() string {
	var digest strings.Builder
	for _, c := range f.clauses(f.first, f.end, nil) {
		digest.WriteString(c.key(nil))
	}
	return digest.String()
}
