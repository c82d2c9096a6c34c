// Package code defines what Tenaz knows about a programming language, and the rough
// model of a source file that the coverage gate and the guards work on.
package code

import (
	"path"
	"regexp"
	"strings"
)

// Language is all that is known of one language. Name, Suffixes and Lexer are required.
type Language struct {
	Name string
	// Suffixes are in lower case, with their dot.
	Suffixes []string
	// Lexer is made by NewLexer.
	Lexer func() *regexp.Regexp
	// TestFile, SupportFile and GeneratedFile match the paths that have those roles.
	TestFile, SupportFile, GeneratedFile *regexp.Regexp
	// TestsInFixtures means that a test file is run even from a folder named fixtures.
	TestsInFixtures bool
	// InlineTests returns the lines of a product file that only a test build compiles.
	// It is nil if tests always have files of their own.
	InlineTests func(*Source) map[int]bool

	// Coverage is nil if Tenaz cannot measure the language. The gate reports that as a gap.
	Coverage *Coverage
	Guards   Guards
}

func (l *Language) String() string { return l.Name }

// Role is what a file is for.
type Role string

// The roles.
const (
	Product Role = "product"
	// Test is a file that a runner would take tests from.
	Test Role = "test"
	// Support serves tests: data, fixtures, helpers, mocks and snapshots.
	Support Role = "support"
	// Generated is a file whose name shows that a program wrote it.
	Generated Role = "generated"
	Vendored  Role = "vendored"
)

var (
	vendoredPath = regexp.MustCompile(`(^|/)(vendor|node_modules|third_party|site-packages|\.?venv|\.yarn)/`)
	dataPath     = regexp.MustCompile(`(^|/)(testdata|__fixtures__|__mocks__|__snapshots__)/|\.(snap|golden)$`)
	testFolder   = regexp.MustCompile(`(^|/)(tests?|__tests__|spec|e2e|fixtures|benches)/`)
)

// RoleOf returns what a file of the language is for, going by its path from the root.
func (l *Language) RoleOf(name string) Role {
	switch {
	case vendoredPath.MatchString(name):
		return Vendored
	case dataPath.MatchString(name), Matches(l.SupportFile, name):
		return Support
	case Matches(l.TestFile, name) && (l.TestsInFixtures || !strings.Contains("/"+name, "/fixtures/")):
		return Test
	case testFolder.MatchString(name):
		return Support
	case Matches(l.GeneratedFile, name):
		return Generated
	}
	return Product
}

// Matches reports whether an optional pattern is set and matches text.
func Matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

// Files reads a file of the project by its path from the root. A missing file is empty.
type Files func(name string) []byte

// Nearest returns the closest folder above a file that holds the manifest, or else ".".
func (read Files) Nearest(name, manifest string) string {
	dir := path.Dir(name)
	for dir != "." && len(read(path.Join(dir, manifest))) == 0 {
		dir = path.Dir(dir)
	}
	return dir
}
