package cover

import (
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/testrun"
)

// start is how a criterion started a runner, as a hook saw it.
type start struct {
	runner testrun.Runner
	dir    string
	// env is what the criterion added to the environment.
	argv, env []string
}

// parseStart reads fields that each end in 0x1f: the runner, the folder and the
// arguments, then after 0x1e the variables.
func parseStart(record string) (start, bool) {
	head, env, ok := strings.Cut(record, "\x1f\x1e")
	fields := strings.Split(head, "\x1f")
	if !ok || len(fields) < 3 {
		return start{}, false
	}
	return start{testrun.Runner(fields[0]), fields[1], fields[2:], strings.FieldsFunc(env, func(r rune) bool { return r == 0x1f })}, true
}

func (s start) language() change.Language {
	if s.runner == testrun.Other {
		return change.JavaScript
	}
	return s.runner.Language()
}

// options returns those of the start's options that are named. A name that ends
// in "=" takes a value.
func (s start) options(names ...string) (kept []string) {
	for i, arg := range s.argv {
		name, _, joined := strings.Cut(arg, "=")
		switch valued := slices.Contains(names, name+"="); {
		case slices.Contains(names, arg), valued && joined:
			kept = append(kept, arg)
		case valued && i+1 < len(s.argv):
			kept = append(kept, arg, s.argv[i+1])
		}
	}
	return kept
}
