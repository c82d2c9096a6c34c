package guard

import (
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// scopeEnd returns the token that ends the innermost function around a token,
// or the innermost block that starts with one of the keywords. It looks no
// further back than from.
func (s *source) scopeEnd(from, token int, keywords ...string) int {
	for i := token - 1; i >= from; i-- {
		if first, end := s.block(i, keywords); first <= token && token < end {
			return end
		}
	}
	return len(s.tokens)
}

// block returns the body of the function, or of a keyword's block, that a token introduces.
func (s *source) block(i int, keywords []string) (first, end int) {
	text, open := s.at(i), -1
	keyword := slices.Contains(keywords, text) && s.at(i-1) != "."
	switch s.language {
	case change.Python:
		if start := i; text == "def" || keyword {
			if s.at(i-1) == "async" {
				start--
			}
			if lines := s.logicalLines(); slices.Contains(lines, start) {
				next := slices.IndexFunc(lines, func(l int) bool { return l > i && len(s.indent(l)) <= len(s.indent(i)) })
				if next < 0 {
					return i, len(s.tokens)
				}
				return i, lines[next]
			}
		}
	case change.Go:
		if text == "func" || keyword {
			open = s.goBody(i)
		}
	case change.Rust:
		if text == "fn" || keyword || text == "|" && s.at(i+1) == "-" && s.at(i+2) == ">" {
			open = s.seek(i, "{", ";")
		} else if text == "|" || text == "async" || text == "move" {
			open = i + 1
		}
	default:
		named := text == "function" || identifier.MatchString(text) && !slices.Contains(jsKeywords, text)
		switch {
		case (named || keyword) && s.at(i+1) == "(":
			open = s.closing(i+1) + 1
		case text == "function":
			open = s.seek(i, "{", ";")
		case text == "=" && s.at(i+1) == ">", keyword:
			open = s.seek(i, "{", ";")
			if open > i+2 {
				open = -1
			}
		}
	}
	if s.at(open) != "{" {
		return 0, 0
	}
	return open, s.closing(open)
}

// goBody returns the brace that opens the body of a func or a statement, past any literals in its head.
func (s *source) goBody(keyword int) int {
	for i := keyword + 1; i < len(s.tokens) && !closes(s.at(i)) && !s.breaksBefore(i); i++ {
		if !opens(s.at(i)) {
			continue
		}
		end := s.closing(i)
		last := s.at(keyword) == "func" || end+1 >= len(s.tokens) || s.startsLine(end+1) || closes(s.at(end+1))
		if s.at(i) == "{" && last && s.at(i-1) != "struct" && s.at(i-1) != "interface" {
			return i
		}
		i = end
	}
	return -1
}

// enclosing returns the bracket that is open at a token, or -1.
func (s *source) enclosing(token int) int {
	for i, depth := token-1, 0; i >= 0; i-- {
		if closes(s.at(i)) {
			depth++
		} else if opens(s.at(i)) {
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// opensSubtest reports whether a brace opens the body of a Go subtest.
func (s *source) opensSubtest(brace int) bool {
	if s.language != change.Go || s.at(brace) != "{" || !slices.Equal(s.words(brace-5, brace), []string{"*", "testing", ".", "T", ")"}) {
		return false
	}
	call := s.enclosing(brace)
	return s.at(call-1) == "Run" && s.at(call-2) == "." && (s.at(call-3) == "t" || s.at(call-3) == s.at(brace-6))
}
