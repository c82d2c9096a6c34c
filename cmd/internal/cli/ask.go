package cli

import (
	"fmt"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"github.com/tenaz/tenaz/cmd/internal/term"
)

// mayAsk reports whether somebody is there to answer a question.
func (c *cli) mayAsk() bool {
	return !c.noPrompt && xterm.IsTerminal(int(os.Stdin.Fd())) && xterm.IsTerminal(int(os.Stdout.Fd()))
}

// confirm asks a question, and reports whether the answer was "y" or "yes".
func (c *cli) confirm(question string) bool {
	fmt.Fprint(c.stdout, term.Clean(question), " [y/N] ")
	answer, _ := c.stdin.ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
