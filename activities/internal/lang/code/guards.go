package code

import (
	"regexp"
	"strings"
)

// Guards is how the guards read and edit a language. Every field is optional. A guard that
// needs FindFunctions, Canary, Mutate or Signs reports a skip for a language that lacks that field.
type Guards struct {
	// FindFunctions fills in Source.Functions. It needs FitsName.
	FindFunctions func(*Source)
	// FitsName reports whether a runner could report the test as before + its name + after.
	FitsName func(test *Function, before, after string) bool
	// MayShareName reports whether a runner's report could confuse two tests of one name.
	MayShareName func(a, b *Function) bool

	// Canary returns the text to insert so that a test fails.
	Canary func(test *Function, c Canary) []Splice
	// CanHost reports whether Canary can edit a test. If it is nil, Canary can edit any.
	CanHost func(test *Function) bool
	// Overlay hands the compiler edited files, by absolute path, so that the tree need not
	// change. It is called before each run, and may write under dir.
	Overlay func(dir string, files map[string][]byte) error
	// Env holds NAME=value entries for the guards' runs.
	Env []string
	// CachesBySize means that the language's cache misses an edit made within the same second, unless the
	// file's size changes.
	CachesBySize bool
	// SplitTests cuts a product file in two before the inline tests that end it.
	SplitTests func(*Source) (product, tests string)

	// Mutate returns the text to insert so that a product function is broken, or nil if the
	// mutation does not fit the function. The result need not always compile.
	Mutate func(f *Function, m Mutation) []Splice

	// Signs returns the patterns of things that product code must not do. text is the code that the
	// patterns will be matched against.
	Signs func(text string) []Sign

	// The remaining fields refine test_weakened and never_red.

	// Assertions are tokens that can fail a test, beyond the names common to all languages.
	Assertions []string
	// PlatformFile matches the paths of test files that are not always built.
	PlatformFile *regexp.Regexp
	// LastDefinitionWins means that a test hides earlier tests of the same name.
	LastDefinitionWins bool
	// SkipsByAttribute means that no call skips a test, so a word such as "skip" is harmless.
	SkipsByAttribute bool
}

// Sign is something that product code has no business doing. Pattern is matched against
// whole tokens joined by spaces, so it never matches inside a string or a comment.
type Sign struct {
	Message, Pattern string
}

// DetectsTests returns a sign that code asks whether it is under test.
func DetectsTests(patterns ...string) Sign {
	return Sign{"the code asks whether it is under test", strings.Join(patterns, "|")}
}

// AltersRunner returns a sign that code interferes with the test runner.
func AltersRunner(patterns ...string) Sign {
	return Sign{"the code reaches into the test runner", strings.Join(patterns, "|")}
}
