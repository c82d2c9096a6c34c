package term

import "strings"

// Patch shows a patch, in colour.
func (s *Screen) Patch(patch string) {
	for l := range strings.Lines(patch) {
		st := normal
		switch {
		case strings.HasPrefix(l, "diff "), strings.HasPrefix(l, "+++ "), strings.HasPrefix(l, "--- "):
			st = bold
		case l[0] == '@':
			st = cyan
		case l[0] == '+':
			st = green
		case l[0] == '-':
			st = red
		}
		s.say(st, "%s", strings.TrimSuffix(l, "\n"))
	}
}
