package check

import (
	"maps"
	"slices"
	"strings"
)

var allowed = []string{
	"PATH", "HOME", "USER", "SHELL", "TERM", "LANG", "TMPDIR",
	"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOMODCACHE", "GOCACHE", "GOFLAGS",
}

// Env returns the sorted environment for checks: the variables of Environ that are allowed by default or by
// the settings, overridden by ExtraEnv.
func (c Checker) Env() []string {
	entries := map[string]string{}
	for _, entry := range c.Environ {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") || slices.Contains(c.Settings.Verification.EnvPassthrough, name) {
			entries[name] = entry
		}
	}
	for _, entry := range c.ExtraEnv {
		name, _, _ := strings.Cut(entry, "=")
		entries[name] = entry
	}
	// The result must not be nil, which os/exec takes to mean all of Tenaz's own environment.
	env := slices.AppendSeq([]string{}, maps.Values(entries))
	slices.Sort(env)
	return env
}
