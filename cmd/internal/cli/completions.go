package cli

import (
	"io"

	"github.com/spf13/cobra"
)

func (c *cli) completionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completions bash|zsh|fish|powershell",
		Short:     "Print a shell's completion script",
		Example:   "  source <(tenaz completions bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			return map[string]func(io.Writer) error{
				"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
				"zsh":        root.GenZshCompletion,
				"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
				"powershell": root.GenPowerShellCompletionWithDesc,
			}[args[0]](c.stdout)
		},
	}
}
