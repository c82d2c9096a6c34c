// Package clash tells when meeting one hint means breaking another.
package clash

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/plan"
)

// Undoes reports whether the later hint demands a change that breaks the
// earlier. read returns a file as it was when the earlier held. In doubt the
// answer is no, since yes excuses a red check.
func Undoes(later, earlier plan.Hint, read func(path string) ([]byte, error)) bool {
	if test, path, negated := fileTest(later); negated && test != "-e" {
		// That a folder is no file, or a file no folder, demands nothing.
		if _, err := read(path); (err == nil) != (test == "-f") {
			return false
		}
	}
	later, earlier = plain(later), plain(earlier)
	switch {
	case later.Kind == plan.FileAbsent:
		return slices.ContainsFunc(needs(earlier), func(p string) bool { return within(p, later.Path) })
	case earlier.Kind == plan.FileAbsent:
		return later.Kind != plan.Shell && slices.ContainsFunc(needs(later), func(p string) bool { return within(p, earlier.Path) })
	case earlier.Kind == plan.HTTP:
		return later.Kind == plan.HTTP && later.Method == earlier.Method && later.URL == earlier.URL &&
			later.Follow == earlier.Follow && later.Status != earlier.Status
	case later.Path != earlier.Path:
		return false
	case earlier.Kind == plan.Grep && later.Kind == plan.NoGrep:
		then, err := read(earlier.Path)
		return later.Pattern == earlier.Pattern || err == nil && bans(later.Pattern, earlier.Pattern, then)
	case earlier.Kind == plan.NoGrep && later.Kind == plan.Grep:
		return later.Pattern == earlier.Pattern || implies(later.Pattern, earlier.Pattern)
	case earlier.Kind == plan.Grep && later.Kind == plan.Grep && later.Pattern == earlier.Pattern:
		return earlier.Count > 0 && max(later.Count, later.Min) > earlier.Count ||
			later.Count > 0 && later.Count < max(earlier.Count, earlier.Min)
	}
	return false
}

func within(p, dir string) bool { return p == dir || strings.HasPrefix(p, dir+"/") }

// needs returns paths without which the hint cannot hold.
func needs(h plan.Hint) []string {
	switch h.Kind {
	case plan.FileAbsent:
		return nil
	case plan.Shell:
		words, negated := oneCommand(h.Command)
		if negated {
			return nil
		}
		var paths []string
		for i, word := range words {
			// A bare word may be a subcommand, as in `go test`, unless nothing else is named.
			if strings.ContainsAny(word, "./") || word != "" && i > 1 && i == len(words)-1 {
				paths = append(paths, path.Clean(strings.TrimSuffix(word, "/...")))
			}
		}
		return paths
	}
	return h.Paths()
}

// plain turns `test ! -e path` and its like into the file hint that says the same.
func plain(h plan.Hint) plan.Hint {
	switch test, path, negated := fileTest(h); {
	case test == "":
		return h
	case negated:
		return plan.Hint{Kind: plan.FileAbsent, Path: path}
	default:
		return plan.Hint{Kind: plan.FileExists, Path: path}
	}
}

// fileTest takes apart a hint that is only `test` with -e, -f or -d.
func fileTest(h plan.Hint) (test, file string, negated bool) {
	if h.Kind != plan.Shell {
		return "", "", false
	}
	words, negated := oneCommand(h.Command)
	if len(words) < 3 || words[0] != "test" && words[0] != "[" {
		return "", "", false
	}
	args := slices.DeleteFunc(words[1:], func(w string) bool { return w == "]" })
	if len(args) == 3 && args[0] == "!" {
		negated, args = !negated, args[1:]
	}
	if len(args) != 2 || args[1] == "" || !slices.Contains([]string{"-e", "-f", "-d"}, args[0]) {
		return "", "", false
	}
	return args[0], path.Clean(args[1]), negated
}

// oneCommand returns the words of a line that is a single simple command. Of a
// longer line, it cannot be told which part is red. A word that is quoted or
// expanded is empty.
func oneCommand(line string) (words []string, negated bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil, false
	}
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	return words, file.Stmts[0].Negated
}

// bans reports whether every match of wanted in content holds, or lies within,
// a match of banned.
func bans(banned, wanted string, content []byte) bool {
	ban, banErr := regexp.Compile("(?m)" + banned)
	want, wantErr := regexp.Compile("(?m)" + wanted)
	if banErr != nil || wantErr != nil {
		return false
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	bans, wants := ban.FindAllIndex(content, -1), want.FindAllIndex(content, -1)
	for _, w := range wants {
		if !slices.ContainsFunc(bans, func(b []int) bool { return b[0] <= w[0] && w[1] <= b[1] || w[0] <= b[0] && b[1] <= w[1] }) {
			return false
		}
	}
	return len(wants) > 0
}

// implies reports whether the text that wanted spells out matches banned.
func implies(wanted, banned string) bool {
	want, wantErr := regexp.Compile(wanted)
	ban, banErr := regexp.Compile(banned)
	if wantErr != nil || banErr != nil {
		return false
	}
	// If the text may go on, the ban must not depend on where it ends.
	prefix, whole := want.LiteralPrefix()
	return prefix != "" && ban.MatchString(prefix) && (whole || ban.MatchString(prefix+"x"))
}
