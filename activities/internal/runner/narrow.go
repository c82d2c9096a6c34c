package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/shell"
)

// Narrow rewrites the command to run only the files that hold the given tests. It ignores tests that the command does
// not plainly select, and changes nothing else. With byName, a runner that can take only whole packages is also given
// the tests' names. Narrow returns "" unless the command starts just one runner, directly or through an npm script.
func (c Command) Narrow(tests []*code.Function, read code.Files, byName bool) string {
	dir := c.Folder()
	if c.Compound() || dir == "" {
		return ""
	}
	call, inv, separator := c.Invocations[0].Call, c.Invocations[0], ""
	if inv.Runner == npmScript && call.Is("npm") {
		scripts := npmCommands(string(read(path.Join(dir, "package.json"))), inv)
		script := Parse(strings.Join(scripts, "\n"))
		if script.Compound() || script.Folder() != "." || len(script.Calls) != 1 {
			return ""
		}
		if inv = script.Invocations[0]; !slices.Contains(call.Args, "--") {
			separator = " --"
		}
	}
	s := inv.Runner.Selection
	_, end, ok := call.Span(len(call.Args))
	if !ok || s == nil || s.operandFor == nil {
		return ""
	}

	var targets, names []string
	var replaced []int
	for _, test := range tests {
		file, inside := strings.CutPrefix(test.Path, dir+"/")
		operands, selected := s.selecting(inv.Args, test, file)
		if selected && test.Language == inv.Runner.Language && (inside || dir == ".") {
			targets, names = append(targets, shell.Quote(s.operandFor(file))), append(names, test.Name)
			replaced = append(replaced, operands...)
		}
	}
	namesATest := slices.ContainsFunc(replaced, func(i int) bool { return strings.Contains(inv.Args[i], "::") })
	inScript := inv.Runner != c.Invocations[0].Runner
	if len(targets) == 0 || namesATest || (inScript && len(replaced) > 0) {
		return ""
	}
	words, rest := strings.Join(slices.Compact(slices.Sorted(slices.Values(targets))), " "), c.Text[end:]
	if byName && inv.Runner.JoinTargets != nil {
		rest = " " + shell.Quote(inv.Runner.JoinTargets(names)[0]) + rest
	}
	if len(replaced) == 0 {
		return c.Text[:end] + separator + " " + words + rest
	}
	text := c.Text[:end] + rest
	for _, i := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(replaced)))) {
		before := len(call.Args) - len(inv.Args) + i
		_, from, _ := call.Span(before)
		_, to, _ := call.Span(before + 1)
		text, words = text[:from]+" "+words+text[to:], ""
	}
	return text
}
