package code

import "slices"

// Mutation is a way to break a function, in order to see whether a test notices.
type Mutation int

// The mutations.
const (
	// ReturnZero makes the function return at once, with zero values or with nothing.
	ReturnZero Mutation = iota
	// ReturnNonZero makes it return some other value at once, for tests that expect a zero.
	ReturnNonZero
	// NegateCondition reverses its first if statement.
	NegateCondition
)

// NegateFirstIf returns the splices that put prefix and a pair of brackets around a function's first
// condition. condition returns the tokens that an "if" token tests, or an empty range to pass over it.
func (f *Function) NegateFirstIf(prefix string, condition func(keyword int) (first, end int)) []Splice {
	for i := f.First; i < f.End; i++ {
		if f.At(i) != "if" {
			continue
		}
		if first, end := condition(i); first < end && end <= f.End {
			return []Splice{{At: f.Tokens[first].Offset, Text: prefix + "("}, {At: f.After(end - 1), Text: ")"}}
		}
	}
	return nil
}

// ConditionBeforeBrace returns the tokens between an "if" and its opening brace. The range is empty if
// they declare a variable.
func (s *Source) ConditionBeforeBrace(keyword int) (first, end int) {
	end = s.Seek(keyword+1, "{", ";")
	if s.At(end) != "{" || slices.Contains(s.Words(keyword, end), "let") {
		return 0, 0
	}
	return keyword + 1, end
}
