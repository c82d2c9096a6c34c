package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cache is a folder in which a tool keeps what it downloads or builds.
type cache struct {
	program string
	// folder is the cache's default path, relative to the home folder. variable names an environment
	// variable that overrides it.
	variable, folder string
	// parts, if any, are the only writable parts, because the folder holds settings or programs too.
	parts []string
}

var caches = []cache{
	{program: "sh", variable: "XDG_CACHE_HOME", folder: ".cache"},
	// Checks do not inherit XDG_CACHE_HOME.
	{program: "sh", folder: ".cache"},
	{program: "go", variable: "GOCACHE", folder: ".cache"},
	{program: "go", variable: "GOMODCACHE", folder: ".cache"},
	{program: "go", variable: "GOPATH", folder: "go", parts: []string{"pkg"}},
	{program: "cargo", variable: "CARGO_HOME", folder: ".cargo", parts: []string{"registry", "git"}},
	{program: "npm", variable: "npm_config_cache", folder: ".npm"},
	{program: "pnpm", folder: ".local/share/pnpm/store"},
	{program: "yarn", folder: ".yarn/berry"},
	{program: "bun", folder: ".bun/install/cache"},
	{program: "uv", variable: "UV_CACHE_DIR", folder: ".cache"},
	{program: "mvn", folder: ".m2/repository"},
	{program: "java", variable: "GRADLE_USER_HOME", folder: ".gradle", parts: []string{"caches", "wrapper", "daemon", "native", ".tmp"}},
	{program: "bundle", folder: ".bundle/cache"},
	{program: "dotnet", variable: "NUGET_PACKAGES", folder: ".nuget/packages"},
}

// Usual returns the sandbox that every command starts from. It can write to the temporary folders and
// to the caches of installed tools. A missing cache is created now, since the command could not do it.
func Usual() *Spec {
	s := (&Spec{}).With(Write, "/tmp", "/var/tmp", "/dev/shm", os.TempDir())
	home, err := os.UserHomeDir()
	if err != nil {
		return s
	}
	s = s.With(Read, home) // it may be inside a temporary folder
	seen := map[string]bool{}
	for _, c := range caches {
		if _, err := exec.LookPath(c.program); err != nil {
			continue
		}
		set, _, _ := strings.Cut(os.Getenv(c.variable), ":")
		parts := c.parts
		if parts == nil {
			parts = []string{"."}
		}
		for _, part := range parts {
			path := filepath.Join(cmp.Or(set, filepath.Join(home, c.folder)), part)
			if filepath.IsAbs(path) && !seen[path] && os.MkdirAll(path, 0o755) == nil {
				seen[path] = true
				s = s.With(Write, path)
			}
		}
	}
	return s
}
