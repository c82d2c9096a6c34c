package prompt

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/shell"
)

// maxExplained is how many of a task's hints a prompt explains.
const maxExplained = 30

// checks shows how to try each of a task's hints by hand, and what makes it pass.
func (p *page) checks(t plan.Task, services []config.Service) {
	hints := lo.UniqBy(t.Hints(), func(h plan.Hint) string { return h.Text })
	hints = lo.Reject(hints, func(h plan.Hint, _ int) bool { return h.Kind == plan.Manual })
	if len(hints) == 0 {
		return
	}
	p.heading("Running The Checks")
	p.paragraph("The text in brackets is not a command. Use these, from the top of the repository.")
	for _, h := range hints[:min(len(hints), maxExplained)] {
		if command, passes := explain(h); command == "" {
			p.paragraph("[%s] %s", h.Text, passes)
		} else {
			p.fence(passes, command)
		}
	}
	for _, s := range services {
		ready, err := url.Parse(s.Ready)
		if err == nil && lo.ContainsBy(hints, func(h plan.Hint) bool { return strings.Contains(h.Text, cmp.Or(ready.Port(), ready.Host)) }) {
			p.fence(fmt.Sprintf("For the checks, the service %q is started from your code with this command, and is ready once %s answers. "+
				"To try them, start it in the background yourself, and stop it before you finish:", s.Name, s.Ready), s.Command)
		}
	}
}

// explain returns a command that tries a hint, if there is one, and a sentence that says when the hint passes.
func explain(h plan.Hint) (command, passes string) {
	path := shell.Quote(h.Path)
	switch h.Kind {
	case plan.Shell:
		return explainShell(h)
	case plan.HTTP:
		command, passes = "curl -si -X "+h.Method, fmt.Sprintf("Must answer with status %d", h.Status)
		if h.Follow {
			command, passes = command+" -L", passes+" after any redirects"
		}
		if h.Contains != "" {
			passes += fmt.Sprintf(", and a body that contains %q", h.Contains)
		}
		return strings.Replace(command, "-X HEAD", "-I", 1) + " " + shell.Quote(h.URL), passes + ":"
	case plan.FileExists:
		if h.NonEmpty {
			return "test -s " + path, "Must exist, and not be empty:"
		}
		return "test -e " + path, "Must exist:"
	case plan.FileAbsent:
		return "test ! -e " + path, "Must not exist:"
	case plan.Grep, plan.NoGrep:
		return explainGrep(h)
	case plan.Symbol:
		return "", "passes if that file defines the symbol, as that kind of thing."
	case plan.References, plan.Callers:
		return "", "passes if the code of the second definition really uses or calls the first. A comment or a namesake does not count."
	case plan.Manual:
	}
	return "", ""
}

func explainShell(h plan.Hint) (command, passes string) {
	passes = "Must exit 0"
	if h.Timeout > 0 {
		passes += fmt.Sprintf(" within %s", h.Timeout)
	}
	if h.MinTests > 0 {
		passes += fmt.Sprintf(", and report at least %d passing tests (min-tests)", h.MinTests)
	}
	if h.JUnit != "" {
		passes += ", and write JUnit reports with no failure to " + h.JUnit
	}
	if h.HeldOut {
		passes += ", also with further tests added that you cannot see (held-out)"
	}
	return h.Command, passes + ":"
}

func explainGrep(h plan.Hint) (command, passes string) {
	command = "grep -nP -- " + shell.Quote(h.Pattern)
	if strings.Contains(h.Pattern, `\n`) || strings.Contains(h.Pattern, "(?s") {
		command = "grep -zoP -- " + shell.Quote("(?m)"+h.Pattern) // it spans lines
	}
	switch {
	case h.Kind == plan.NoGrep:
		passes = "Must match nothing, in a file that exists"
	case h.Count > 0:
		passes = fmt.Sprintf("Must match exactly %d lines", h.Count)
	case h.Min > 0:
		passes = fmt.Sprintf("Must match at least %d lines", h.Min)
	default:
		passes = "Must match"
	}
	return command + " " + shell.Quote(h.Path), passes + " (the pattern is RE2):"
}
