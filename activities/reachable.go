package activities

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

var (
	// notFound matches the name in a shell's complaint about a program.
	notFound = regexp.MustCompile(`(?m)([^\s:']+)'?: (?:command not found|not found|No such file or directory|Permission denied)`)
	// outsideTree matches a path that no tree can hold.
	outsideTree = regexp.MustCompile(`^(/|\.\./|(\./)?\.git/)`)
)

// existsScript prints each of its arguments that is a program on PATH, or a path that can be read.
const existsScript = `for name; do
	case $name in */*) [ -r "$name" ] && [ ! -c "$name" ] ;; *) command -v "$name" >/dev/null ;; esac && printf '%s\n' "$name"
done; true`

// checkReachable returns an error if a pre-flight check failed in a workspace for lack of a file that
// the checkout has. No agent could mend that, so none should be paid to try.
func checkReachable(ctx context.Context, j job, checks []step.Check) error {
	if j.Workspace == 0 || j.usersRoot() == "" {
		return nil
	}
	for _, c := range step.Red(checks) {
		if c.Kind != plan.Shell {
			continue
		}
		if j.runner.Sandbox != nil && sandbox.RefusedWrite(c.Stdout.Text+c.Stderr.Text) {
			return fmt.Errorf("[%s] cannot pass, so no agent was called: %s", c.Hint, sandbox.RefusedWriteCure)
		}
		names := pathWord.FindAllString(c.Hint, -1)
		names = slices.DeleteFunc(names, func(name string) bool { return !outsideTree.MatchString(name) })
		for _, m := range notFound.FindAllStringSubmatch(c.Stderr.Text, -1) {
			if outsideTree.MatchString(m[1]) || !strings.Contains(m[1], "/") {
				names = append(names, m[1])
			}
		}
		inCheckout := existing(ctx, j, proc.Runner{}, j.usersRoot(), names)
		inWorkspace := existing(ctx, j, j.runner, j.checkout.Root, inCheckout)
		for _, name := range inCheckout {
			if !slices.Contains(inWorkspace, name) && ctx.Err() == nil {
				return fmt.Errorf("[%s] cannot start in a workspace, which has no %s, so no agent was called. "+
					"Take it out of sandbox.hide, have workspace.setup provide it, or run with --in-place", c.Hint, name)
			}
		}
	}
	return nil
}

func existing(ctx context.Context, j job, r proc.Runner, dir string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	var out strings.Builder
	argv := append([]string{"/bin/sh", "-c", existsScript, "sh"}, names...)
	_, _ = r.Run(ctx, proc.Spec{Argv: argv, Dir: dir, Env: j.checker().Env(), Stdout: &out, Timeout: time.Minute})
	return strings.Fields(out.String())
}
