// Package skills holds the skills that teach an agent to work with Tenaz, and
// installs them where its CLI looks.
package skills

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage"
)

//go:embed files/*.md
var files embed.FS

// Skill is one bundled skill.
type Skill struct {
	Name, Description string
	Text              []byte
}

// All returns the bundled skills, by name.
func All() []Skill {
	entries, _ := files.ReadDir("files")
	var all []Skill
	for _, e := range entries {
		text, _ := files.ReadFile("files/" + e.Name())
		_, rest, _ := strings.Cut(string(text), "\ndescription: ")
		description, _, _ := strings.Cut(rest, "\n")
		all = append(all, Skill{strings.TrimSuffix(e.Name(), ".md"), description, text})
	}
	return all
}

// State says how an installed skill compares with the bundled one.
type State string

// The states of a skill's installed file.
const (
	Absent  State = "not installed"
	Current State = "installed"
	// Outdated means that another version of Tenaz installed the skill, and nobody has edited it.
	Outdated State = "outdated"
	// Edited means that the user changed the skill, so it is never overwritten.
	Edited State = "edited"
)

// Path returns the skill's file in a folder of skills.
func (s Skill) Path(dir string) string { return filepath.Join(dir, s.Name, "SKILL.md") }

const stampOpen = "\n<!-- Installed by tenaz, which updates this file unless you edit it: "

// stamped appends a checksum to text, so that any version of Tenaz can tell whether the file was
// edited.
func stamped(text []byte) []byte {
	return fmt.Appendf(bytes.Clone(text), "%s%.8x -->\n", stampOpen, sha256.Sum256(text))
}

// StateIn returns the skill's state in a folder of skills.
func (s Skill) StateIn(dir string) State {
	if _, err := os.Lstat(s.Path(dir)); errors.Is(err, fs.ErrNotExist) {
		return Absent
	}
	content, err := storage.ReadAtMost(s.Path(dir), 1<<20)
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) // git may convert line endings, which is not an edit
	text, _, _ := bytes.Cut(content, []byte(stampOpen))
	switch {
	case err != nil || !bytes.Equal(content, stamped(text)):
		return Edited
	case !bytes.Equal(text, s.Text):
		return Outdated
	}
	return Current
}

// Install writes the skill unless it is current or edited, and returns the state that it found.
func (s Skill) Install(dir string) (State, error) {
	state := s.StateIn(dir)
	if state == Current || state == Edited {
		return state, nil
	}
	return state, storage.WriteFile(s.Path(dir), stamped(s.Text))
}
