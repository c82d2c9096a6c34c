package code

import (
	"regexp"
	"strings"
)

// Guards is how the guards read and edit a language. Every field is optional. A guard that
// needs FindFunctions, Canary, Mutate or Signs reports a skip for a language that lacks that field.
type Guards struct {
	// FindFunctions fills in Source.Functions. It needs Block and FitsName.
	FindFunctions func(*Source)
	// Block returns the tokens of the function, or of the block begun by one of the
	// keywords, that token i introduces. The range is empty if i introduces neither.
	Block func(s *Source, i int, keywords []string) (first, end int)
	// FitsName reports whether a runner could print the test's name between the two texts.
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
	// CachesBySize means that an edit within one second is noticed only if the size changes.
	CachesBySize bool
	// SplitTests cuts a product file in two before the inline tests that end it.
	SplitTests func(*Source) (product, tests string)

	// Mutate returns the text to insert so that a product function is broken, or nil if the
	// mutation does not fit the function. The result need not always compile.
	Mutate func(f *Function, m Mutation) []Splice

	// Signs returns what product code must not do. text is the code that they will be matched against.
	Signs func(text string) []Sign

	// The remaining fields refine test_weakened and never_red.

	Statements Statements
	// Assertions are tokens that can fail a test, beyond the names common to all languages.
	Assertions []string
	// FailsTest matches the tokens, joined by spaces, of a statement that fails a test outright.
	FailsTest *regexp.Regexp
	// OpensSubtest reports whether a brace opens the body of a subtest.
	OpensSubtest func(s *Source, brace int) bool
	// SubtestEnd returns the end of the subtest that a statement at token i begins, if it begins one.
	SubtestEnd func(s *Source, i int) (end int, ok bool)
	// GroupCalls are the functions that gather tests under a title, such as describe.
	GroupCalls []string
	// FocusMethod is the method that makes a runner skip all other tests of a file.
	FocusMethod string
	// MocksModule matches the tokens, joined by spaces, of a statement that mocks a whole module.
	MocksModule *regexp.Regexp
	// PlatformFile matches the paths of test files that are not always built.
	PlatformFile *regexp.Regexp
	// Shadows reports whether defining f silently replaces an import of the same name.
	Shadows func(f *Function) bool
	// Reaches reports whether a replacement is in force while a test runs. It is nil if
	// functions cannot be replaced at run time.
	Reaches func(r Replacement, test *Function) bool
	// GlobalKeyword lets a function assign to a name outside itself.
	GlobalKeyword string
	// Decorators means that code in a function's head belongs to that function.
	Decorators bool
	// Docstrings means that a string on its own is documentation.
	Docstrings bool
	// FunctionScope means that a variable lasts to the end of its function, not of its block.
	FunctionScope bool
	// LastDefinitionWins means that a test hides earlier tests of the same name.
	LastDefinitionWins bool
	// SkipsByAttribute means that no call skips a test, so a word such as "skip" is harmless.
	SkipsByAttribute bool
}

// Statements says what ends a statement, besides a semicolon.
type Statements int

// The ways to end a statement.
const (
	// EndAtLineBreak ends one at a line break that no operator bridges.
	EndAtLineBreak Statements = iota
	EndAtSemicolonOnly
	// EndAtLogicalLine ends one at any line break outside brackets, and nests by indentation.
	EndAtLogicalLine
)

// Replacement is a place outside any test where a name is bound to something else.
type Replacement struct {
	In    *Source
	Name  string
	Token int
	// Shared means that an attribute is replaced, which other files see too.
	Shared bool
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
