// Package provider knows how to start each agent CLI and how to read what it prints: the agent's
// steps, its reply, its usage, and the provider's errors. Each CLI has one file, which adds an adapter
// to the adapters table.
//
// Errors are recognised only from a CLI's structured events. An agent that writes about rate limits
// has not hit one.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	// Dir is the root of the tree that the agent works in. Scratch is a folder for the call's own
	// files, which is kept as long as its output is.
	Dir, Scratch string
	// Sandboxed says that Tenaz confines the call, so the CLI needs no sandbox of its own.
	Sandboxed bool
}

// adapter is all that differs between providers when a call is made.
type adapter struct {
	// args returns the arguments after the program's name. They must include
	// c.extraArgs(), and must turn editing off unless c.edits().
	args func(c Call) ([]string, error)
	// wrap, if set, takes the CLI's command line and returns one that starts it through another program.
	wrap func(c Call, argv []string) ([]string, error)
	// newParser returns a parser for the output of one call.
	newParser func() parser
	// grants maps each CLI flag that widens the agent's permissions to whether that flag takes a value.
	grants map[string]bool
	// mcpArgs returns the arguments that give the agent an MCP server, which
	// configFile also describes. It is nil if the CLI has no such flag.
	mcpArgs func(server Tools, configFile string) []string
	billing billing
	// stateDirs returns the folders in which the CLI keeps its login and its sessions. homeFiles names
	// single files that it keeps for the same purpose, relative to the user's home folder.
	stateDirs func(c Call, home string) []string
	homeFiles []string
	// keyVariable names the API key that, if it is set, the CLI uses in place of its login.
	keyVariable string
	// noLoginExit is the exit code with which the CLI refuses to start without credentials, if it has one.
	noLoginExit int
}

// adapters is filled by the init function in each provider's file.
var adapters = map[config.Provider]adapter{}

// parser reads the standard output of one call, and reports what it finds to the stream.
type parser interface {
	// event reads one line.
	event(line []byte, s *stream)
	// end is called after the last line.
	end(s *stream)
}

// Command returns the command line and the environment for a call. environ is Tenaz's own.
func Command(c Call, environ []string) (argv, env []string, err error) {
	a, known := adapters[c.Model.Provider]
	if !known {
		return nil, nil, fmt.Errorf("this Tenaz has no provider %q", c.Model.Provider)
	}
	mcpArgs, mcpEnv, mcpErr := a.injectMCP(c)
	c.Program.ExtraArgs = slices.Concat(c.Program.ExtraArgs, mcpArgs)
	args, err := a.args(c)
	argv = append([]string{c.Program.CLI}, args...)
	if a.wrap != nil && err == nil {
		argv, err = a.wrap(c, argv)
	}
	if err := errors.Join(mcpErr, err); err != nil {
		return nil, nil, fmt.Errorf("prepare the call to %s: %w", c.Program.CLI, err)
	}
	return argv, append(slices.Concat(withoutMarkers(environ), mcpEnv),
		"TENAZ_TASK="+string(c.Task),
		"TENAZ_ATTEMPT="+strconv.Itoa(c.Attempt),
		"TENAZ_MODEL="+c.Model.Model,
		"TENAZ_ROLE="+string(c.Role),
	), nil
}

// StatePaths returns where a call's CLI keeps its own state, and creates those folders. A sandbox must
// let the CLI write there, or a refreshed login would be lost.
func StatePaths(c Call) []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	a := adapters[c.Model.Provider]
	var paths []string
	if a.stateDirs != nil {
		paths = a.stateDirs(c, home)
	}
	for _, dir := range paths {
		_ = os.MkdirAll(dir, 0o700) // if this fails, the CLI says so
	}
	for _, name := range a.homeFiles {
		paths = append(paths, filepath.Join(home, name))
	}
	return paths
}

// inHome returns a stateDirs function for a CLI with one state folder. That is the folder which the
// environment variable names, if it is set, and otherwise folder under the user's home.
func inHome(folder, variable string) func(Call, string) []string {
	return func(_ Call, home string) []string {
		return []string{cmp.Or(os.Getenv(variable), filepath.Join(home, folder))}
	}
}

func (c Call) edits() bool { return c.Role == step.Executing }

// onlyReads reports whether the call gets the tools that read files. One that neither edits nor reads gets no tool.
func (c Call) onlyReads() bool { return c.Role == step.Planning }

// sets reports whether the user's extra arguments include one of the flags.
func (c Call) sets(flags ...string) bool {
	return slices.ContainsFunc(c.Program.ExtraArgs, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// extraArgs returns the user's extra arguments. For a read-only call it leaves out the flags that
// grant permissions, along with their values.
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
		takesValue, isGrant := adapters[c.Model.Provider].grants[name]
		inValues = takesValue && !joined
		if !isGrant {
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
