package term

import "strings"

// Patch shows a patch, in colour.
func (s *Screen) Patch(patch string) {
	for l := range strings.Lines(patch) {
		st := Normal
		switch {
		case strings.HasPrefix(l, "diff "), strings.HasPrefix(l, "+++ "), strings.HasPrefix(l, "--- "):
			st = Bold
		case l[0] == '@':
			st = Cyan
		case l[0] == '+':
			st = Green
		case l[0] == '-':
			st = Red
		}
		s.say(st, "%s", strings.TrimSuffix(l, "\n"))
	}
}
