package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

// fromZurdo rewrites the command lines of older Zurdo releases, which have `check-models` for `doctor`, and
// `--analyze` and `--heal` as modes of `run`.
func fromZurdo(root *cobra.Command, args []string) []string {
	if len(args) > 0 && args[0] == "check-models" {
		return append([]string{"doctor"}, args[1:]...)
	}
	for _, mode := range []string{"analyze", "heal"} {
		rest := without(args, "--"+mode)
		if len(rest) == len(args) {
			continue
		}
		switch found, _, _ := root.Find(rest); {
		case found == root:
			return append([]string{mode}, rest...)
		case found.Name() == "run":
			return append([]string{mode}, without(rest, "run")...)
		}
	}
	return args
}

// without returns args with the first occurrence of word removed.
func without(args []string, word string) []string {
	if i := slices.Index(args, word); i >= 0 {
		return slices.Concat(args[:i], args[i+1:])
	}
	return args
}
