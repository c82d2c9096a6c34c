package config

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
)

// Provider names an agent's CLI.
type Provider string

// The providers.
const (
	Anthropic Provider = "anthropic"
	Codex     Provider = "codex"
	Copilot   Provider = "copilot"
	Gemini    Provider = "gemini"
	// ACP is any agent that speaks the Agent Client Protocol.
	ACP Provider = "acp"
	// Command is the provider that runs a program of the user's own. Tenaz cannot make that program read-only.
	Command Provider = "command"
)

// Profile is what Tenaz knows of a provider without running it. How its CLI is
// started and read is in activities/internal/provider.
type Profile struct {
	Provider Provider
	// CLI is the usual name of the program, if it has one.
	CLI string
	// Models is the default model for each effort label. Aliases are used, since
	// they do not go out of date. An empty model is the CLI's own default.
	Models map[string]string
	// SkillDir is where the CLI looks for skills, under a repository or a home folder.
	SkillDir string
	// SkillPrefix goes before a skill's name to invoke it in a prompt.
	SkillPrefix string
	// MCPSetup is set if the CLI has no flag for an MCP server. It is the
	// command with which the user adds Tenaz's server to the CLI's own settings.
	MCPSetup string
}

// profiles has a row for each provider, in the order of preference for finding one on PATH.
var profiles = []Profile{
	{Provider: Anthropic, CLI: "claude", Models: efforts("haiku", "sonnet", "opus"), SkillDir: ".claude/skills", SkillPrefix: "/"},
	{Provider: Codex, CLI: "codex", Models: efforts("", "", ""), SkillDir: ".agents/skills", SkillPrefix: "$"},
	{Provider: Copilot, CLI: "copilot", Models: efforts("auto", "auto", "auto"), SkillDir: ".agents/skills", SkillPrefix: "/"},
	{
		Provider: Gemini, CLI: "gemini", Models: efforts("flash", "auto", "pro"), SkillDir: ".agents/skills", SkillPrefix: "/",
		MCPSetup: "gemini mcp add --scope user tenaz tenaz mcp serve",
	},
	{Provider: ACP, SkillDir: ".agents/skills", SkillPrefix: "/"},
	{Provider: Command, SkillDir: ".agents/skills", SkillPrefix: "/"},
}

func efforts(low, medium, high string) map[string]string {
	return map[string]string{"low": low, "medium": medium, "high": high}
}

// Profile returns the provider's entry in profiles, or the zero Profile if there is no such provider.
func (p Provider) Profile() Profile {
	return lo.FindOrElse(profiles, Profile{}, func(profile Profile) bool { return profile.Provider == p })
}

// Providers lists every provider.
func Providers() []Provider {
	return lo.Map(profiles, func(p Profile, _ int) Provider { return p.Provider })
}

// Detectable lists the providers to look for on PATH, in order of preference.
func Detectable() []Provider {
	return slices.DeleteFunc(Providers(), func(p Provider) bool { return p.Profile().CLI == "" })
}

// SkillDirs lists each folder in which some provider looks for skills.
func SkillDirs() []string {
	return lo.UniqMap(profiles, func(p Profile, _ int) string { return p.SkillDir })
}

// Program returns how p is started, with the usual name of its CLI filled in.
func (c Config) Program(p Provider) Program {
	program := c.Providers[p]
	program.CLI = cmp.Or(program.CLI, p.Profile().CLI)
	return program
}

// Executes reports whether the model is one of the executor's, or of its fallbacks'.
func (c Config) Executes(model Role) bool {
	models := c.EffortMap[model.Provider]
	return slices.Contains(c.Roles.Executor.Providers(), model.Provider) &&
		(slices.Contains(lo.Values(models), model.Model) || (len(models) == 0 && model.Model == ""))
}
