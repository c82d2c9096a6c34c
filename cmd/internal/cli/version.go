package cli

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by the linker for a release archive.
var release string

// version returns the release, or else the module's version with the commit if the build recorded one.
func version() string {
	if release != "" {
		return release
	}
	version, commit := "0.0.0-dev", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "" && info.Main.Version != "(devel)" {
			version = info.Main.Version
		}
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				commit = s.Value[:min(len(s.Value), 12)]
			}
		}
	}
	if strings.Contains(version, commit) {
		return version
	}
	return version + " (" + commit + ")"
}

// setVersion makes --version work on every command. In cobra, subcommands do not inherit it.
func setVersion(cmd *cobra.Command, version string) {
	cmd.Version = version
	for _, sub := range cmd.Commands() {
		setVersion(sub, version)
	}
}
