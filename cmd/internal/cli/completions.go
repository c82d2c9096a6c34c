package cli

import "github.com/spf13/cobra"

func (c *cli) completionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completions bash|zsh|fish|powershell",
		Short:     "Print a shell's completion script",
		Example:   "  source <(tenaz completions bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(c.stdout, true)
			case "zsh":
				return root.GenZshCompletion(c.stdout)
			case "fish":
				return root.GenFishCompletion(c.stdout, true)
			default:
				return root.GenPowerShellCompletionWithDesc(c.stdout)
			}
		},
	}
}
