package mirror

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker for a release archive.
var release string

// version formats the build's version as `tenaz --version` does. The code is repeated because the
// mirror imports nothing from Tenaz.
func version(info *debug.BuildInfo, ok bool) string {
	if release != "" {
		return release
	}
	const unknown = "0.0.0-dev"
	if !ok {
		return unknown
	}
	v := info.Main.Version
	if v == "" || v == "(devel)" {
		v = unknown
	}
	for _, s := range info.Settings {
		if commit := s.Value[:min(len(s.Value), 12)]; s.Key == "vcs.revision" && !strings.Contains(v, commit) {
			return v + " (" + commit + ")"
		}
	}
	return v
}
