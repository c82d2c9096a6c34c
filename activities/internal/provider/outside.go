package provider

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/shell"
)

const maxOutside = 100

// systemFolders hold programs, libraries and devices. A path under one of them is not reported as work
// outside the tree. Folders that people install into are left out on purpose.
var systemFolders = []string{
	"/dev", "/proc", "/sys", "/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec",
	"/usr/local/go",
}

// noteOutside records the paths outside the tree that a tool call names.
func (s *stream) noteOutside(in toolInput) {
	s.notePath(in.FilePath)
	s.notePath(in.Notebook)
	s.notePath(in.Path)
	script := shell.Parse(in.Command)
	for _, c := range append(script.Calls, shell.Call{Args: script.Files}) {
		for _, word := range c.Args {
			if option, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(option, "-") {
				word = value
			}
			if !strings.HasPrefix(word, "/") || couldBeAFile(word) || c.Program == "cd" {
				s.notePath(word)
			}
		}
	}
}

// couldBeAFile guesses whether a word that starts with a slash is a path, like /etc/hosts, and not a
// route or a pattern, like /api/users. It checks that the first folder exists.
func couldBeAFile(word string) bool {
	top, rest, _ := strings.Cut(word[1:], "/")
	info, err := os.Stat("/" + top)
	return top != "" && rest != "" && err == nil && info.IsDir() && !strings.ContainsAny(word, "\n?")
}

func (s *stream) notePath(path string) {
	home, _ := os.UserHomeDir()
	switch first, rest, _ := strings.Cut(path, "/"); {
	case first == "~", first == "$HOME":
		path = filepath.Join(home, rest)
	case !filepath.IsAbs(path):
		// The agent's shell may be in any folder, so a relative path cannot be resolved.
		return
	}
	path = filepath.Clean(path)
	under := func(dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }
	if under(s.call.Dir) || slices.ContainsFunc(systemFolders, under) || slices.Contains(s.outcome.Outside, path) {
		return
	}
	if len(s.outcome.Outside) < maxOutside && len(path) < 1000 {
		s.outcome.Outside = append(s.outcome.Outside, strings.Clone(path))
	}
}
