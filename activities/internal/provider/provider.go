// Package provider knows how to start each agent CLI and how to read what it
// prints: the agent's steps, its reply, what it used, and the provider's errors.
//
// Errors are told from a CLI's structured events alone. An agent that talks
// about rate limits is only talking.
package provider

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// Call is one call to a model. The prompt always goes on standard input.
type Call struct {
	Step    step.ID
	Task    plan.TaskID
	Attempt int
	Role    step.Purpose
	// Session, if it has an id, is the conversation to continue.
	Session step.Session
	Model   config.Role
	Program config.Program
	Pricing map[string]config.Price
	Tools   Tools
	// Dir is the tree's root, and Scratch a folder that lasts as long as the call's record.
	Dir, Scratch string
}

// cli is what differs between providers.
type cli interface {
	// args come after the program's name.
	args(c Call) ([]string, error)
	// event takes in one line of standard output.
	event(line []byte, s *stream)
	// end is told that there are no more.
	end(s *stream)
}

func cliFor(p config.Provider) cli {
	switch p {
	case config.Anthropic:
		return &claude{}
	case config.Codex:
		return codex{}
	case config.Copilot:
		return &copilot{}
	case config.Gemini:
		return &gemini{}
	}
	return &command{}
}

// Command returns how to start the call, given Tenaz's own environment.
func Command(c Call, environ []string) (argv, env []string, err error) {
	toolArgs, toolEnv, toolErr := handOver(c)
	c.Program.ExtraArgs = slices.Concat(c.Program.ExtraArgs, toolArgs)
	args, err := cliFor(c.Model.Provider).args(c)
	if err := errors.Join(toolErr, err); err != nil {
		return nil, nil, fmt.Errorf("prepare the call to %s: %w", c.Program.CLI, err)
	}
	return append([]string{c.Program.CLI}, args...), append(slices.Concat(environ, toolEnv),
		"TENAZ_TASK="+string(c.Task),
		"TENAZ_ATTEMPT="+strconv.Itoa(c.Attempt),
		"TENAZ_MODEL="+c.Model.Model,
		"TENAZ_ROLE="+string(c.Role),
	), nil
}

func (c Call) edits() bool { return c.Role == step.Executing }

// sets reports whether the user's own arguments hold one of the flags, in which
// case ours would contradict them.
func (c Call) sets(flags ...string) bool {
	return slices.ContainsFunc(c.Program.ExtraArgs, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// grants are the flags that people add to let an agent do more, each with
// whether a value follows it.
var grants = map[config.Provider]map[string]bool{
	config.Anthropic: {"--tools": true, "--permission-mode": true, "--dangerously-skip-permissions": false},
	config.Codex: {
		"--sandbox": true, "-s": true,
		"--approve-for-me": false, "--dangerously-bypass-approvals-and-sandbox": false, "--yolo": false,
	},
	config.Copilot: {"--available-tools": true, "--yolo": false},
	config.Gemini:  {"--approval-mode": true, "--yolo": false, "-y": false},
}

// extraArgs leaves the grants out of a call that may not edit.
func (c Call) extraArgs() []string {
	if c.edits() {
		return c.Program.ExtraArgs
	}
	var kept []string
	inValues := false
	for _, arg := range c.Program.ExtraArgs {
		// Some flags take several values, up to the next flag.
		if inValues && !strings.HasPrefix(arg, "-") {
			continue
		}
		name, _, joined := strings.Cut(arg, "=")
		valued, grant := grants[c.Model.Provider][name]
		if inValues = valued && !joined; !grant {
			kept = append(kept, arg)
		}
	}
	return kept
}

// option returns the flag with its value, or nothing for an empty value.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag + "=" + value}
}
