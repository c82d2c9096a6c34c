// Package cli is the command line. Each command has one file, with its flags and its printing.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/cmd/internal/help"
	"github.com/tenaz/tenaz/cmd/internal/term"
)

// cli is what every command shares.
type cli struct {
	stdin  *bufio.Reader
	stdout io.Writer
	screen *term.Screen
	// ran is set once the flags and arguments have been accepted. An error before that is a usage
	// error.
	ran bool

	repoRoot                                  string
	noPrompt, noProgress, quietAgent, noColor bool
	logging
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	c := &cli{stdin: bufio.NewReader(os.Stdin), stdout: os.Stdout, screen: term.NewScreen(os.Stdout, os.Stderr, true)}
	root := c.root()
	root.SetArgs(withImpliedRun(root, fromZurdo(root, args)))
	cmd, err := root.ExecuteContextC(context.Background())
	c.screen.Idle()

	_, listed := errors.AsType[app.ProblemsError](err)
	switch {
	case err == nil || err.Error() == "":
	case !c.ran:
		c.screen.Errorf("tenaz: %v\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return int(exit.Usage)
	case listed:
		c.screen.Errorf("%v", err)
	case errors.Is(err, context.Canceled):
		c.screen.Errorf("tenaz: interrupted")
	default:
		c.screen.Errorf("tenaz: %v", err)
	}
	return int(exit.Of(err))
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "tenaz",
		Short: "Have a coding agent work through a PRD, and check every task itself",
		Long: `Tenaz has a coding agent work through a markdown PRD, task by task, and checks
every acceptance criterion itself. A run that is stopped in any way carries on
where it was when you give the same command again.`,
		Example:       "  tenaz demo\n  tenaz run prd.md\n  tenaz status prd.md",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			c.ran, c.screen = true, term.NewScreen(os.Stdout, os.Stderr, c.noColor)
			return c.startLogging()
		},
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetVersionTemplate("tenaz {{.Version}}\n")
	flags := root.PersistentFlags()
	flags.StringVar(&c.repoRoot, "repo-root", "", "work in the repository around `DIR`")
	flags.Bool("version", false, "print the version")
	flags.BoolVar(&c.noPrompt, "no-prompt", false, "never ask a question")
	flags.BoolVar(&c.noProgress, "no-progress", false, "show only the summary")
	flags.BoolVar(&c.quietAgent, "quiet-agent", false, "leave the agent's steps out of the progress")
	flags.BoolVar(&c.noColor, "no-color", false, "use no colour (as does NO_COLOR)")
	c.addFlags(flags)

	root.AddCommand(
		c.runCommand(), c.initCommand(), c.validateCommand(), c.checkCommand(), c.verifyCommand(), c.statusCommand(),
		c.reportCommand(), c.diffCommand(), c.auditCommand(), c.stateCommand(), c.doctorCommand(), c.demoCommand(),
		c.serveCommand(), c.workersCommand(),
		c.analyzeCommand(), c.skillsCommand(), c.healCommand(), c.reasonCommand(), c.completionsCommand(),
		c.workerCommand(), c.lumenCommand(), c.mcpCommand(), c.eventsCommand(), c.reviewCommand(),
		c.uiCommand(), c.planCommand(), c.steerCommand(), c.exportCommand(),
	)
	for _, topic := range help.Topics() {
		// Cobra lists a command that has no run function as a help topic.
		root.AddCommand(&cobra.Command{Use: topic.Name, Short: topic.Short, Long: topic.Text()})
	}
	root.InitDefaultHelpCmd()
	if helpCommand, _, err := root.Find([]string{"help"}); err == nil {
		helpCommand.Args = func(_ *cobra.Command, args []string) error {
			if _, _, err := root.Find(args); err != nil {
				return noSuchTopic(root, args[0])
			}
			return nil
		}
	}
	setVersion(root, version())
	return root
}

func noSuchTopic(root *cobra.Command, name string) error {
	topics := lo.Map(help.Topics(), func(t help.Topic, _ int) string { return t.Name })
	message := fmt.Sprintf("there is no command or topic %q; the topics are %s", name, strings.Join(topics, ", "))
	if near := root.SuggestionsFor(name); len(near) > 0 {
		message += "\nDid you mean " + strings.Join(near, " or ") + "?"
	}
	return errors.New(message)
}

// withImpliedRun lets `tenaz prd.md` stand for `tenaz run prd.md`.
func withImpliedRun(root *cobra.Command, args []string) []string {
	if found, _, _ := root.Find(args); found != root {
		return args
	}
	if !slices.ContainsFunc(args, mayBePRD) {
		return args
	}
	// Telling an argument from a flag's value needs the flags of `run`. Parse them on a throwaway
	// command; the real one reports any mistake.
	run, _, _ := new(cli).root().Find([]string{"run"})
	_ = run.ParseFlags(args)
	if words := run.Flags().Args(); len(words) > 0 && !mayBePRD(words[0]) {
		return args // a mistyped command, or the shell asking for completions
	}
	return append([]string{"run"}, args...)
}

func mayBePRD(arg string) bool {
	info, err := os.Stat(arg)
	return (err == nil && !info.IsDir()) || strings.HasSuffix(strings.ToLower(arg), ".md")
}
