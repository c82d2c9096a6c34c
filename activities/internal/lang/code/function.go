package code

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Function is a function or a test.
type Function struct {
	*Source
	Name string
	// Groups are the classes, modules or describe blocks around the function.
	Groups []string
	// These are indexes into Tokens. The whole definition, with any attributes, is Tokens[Head:Stop]. Its
	// body is Tokens[First:End].
	Head, First, End, Stop int
	Line                   int
	IsTest                 bool
	// Pattern matches the reported names of a test whose title is computed.
	Pattern *regexp.Regexp
	// Marks are the words, on the test or its groups, that skip it or invert its result.
	Marks []string
	// Expression means that the body has no braces.
	Expression bool
	// WholeFile means that the file is a script, which the runner treats as one test.
	WholeFile bool
	// InTestModule means that the function is in a part of a product file that only tests use.
	InTestModule bool
	// ChecksOutput means that the runner compares what the test prints, so it needs no assertion.
	ChecksOutput bool
	// Handle names the parameter through which the test reports failures, such as Go's t.
	Handle string
}

// ServesTests reports whether the function is there only for tests.
func (f *Function) ServesTests() bool { return f.Role != Product || f.InTestModule }

// Around returns the outermost function that a token is in, or nil.
func (s *Source) Around(token int) (outer *Function) {
	for _, f := range s.Functions {
		if f.First <= token && token < f.End && (outer == nil || f.First < outer.First) {
			outer = f
		}
	}
	return outer
}

// Tests returns the functions that are tests.
func (s *Source) Tests() []*Function {
	return slices.DeleteFunc(slices.Clone(s.Functions), func(f *Function) bool { return !f.IsTest })
}

// Body returns the texts of the tokens in the body.
func (f *Function) Body() []string { return f.Words(f.First, f.End) }

// Lines returns the lines of the whole definition.
func (f *Function) Lines() LineRange {
	last := min(max(f.Stop, f.End), len(f.Tokens)) - 1
	if last < f.Head {
		return LineRange{f.Line, f.Line}
	}
	return LineRange{f.Tokens[f.Head].Line, f.Tokens[last].Line}
}

// Title returns the name with its groups, which tells a test from the others in its file.
func (f *Function) Title() string {
	return strings.Join(append(slices.Clone(f.Groups), f.Name), " > ")
}

var (
	// inverting marks make a failure count as a pass.
	inverting = []string{"should_panic", "xfail", "expectedFailure", "failing", "fails"}
	skipping  = strings.Fields("skip skipif skipIf skipUnless runIf todo ignore cfg cfg_attr xit xtest xdescribe")
)

// MarksIn returns the words that skip a test or invert its result.
func MarksIn(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(w string) bool {
		return !slices.Contains(skipping, w) && !slices.Contains(inverting, w)
	})
}

// Inverted reports whether the test is marked as expected to fail.
func (f *Function) Inverted() bool {
	return slices.ContainsFunc(f.Marks, func(m string) bool { return slices.Contains(inverting, m) })
}

// NewMark returns a mark that the test has and its older version lacked, or "".
func (f *Function) NewMark(old *Function) string {
	for _, mark := range f.Marks {
		if !slices.Contains(old.Marks, mark) {
			return mark
		}
	}
	return ""
}

var assertWord = regexp.MustCompile(`^(assert|expect|raises$|Error|Fatal|Fail|fail$|panic$|throw$|raise$|unwrap$|should)|[eE]qual$`)

// IsAssertion reports whether a token looks like the start of a check.
func (s *Source) IsAssertion(word string) bool {
	return assertWord.MatchString(word) || slices.Contains(s.Language.Guards.Assertions, word)
}

var fileName = regexp.MustCompile(`^(\|?[\w@/-]+\|? +)?(\S+|/.+)\.(py|[cm]?[jt]sx?)$`)

// IsFileName reports whether a runner has reported a whole file in place of a test.
func IsFileName(reported string) bool { return fileName.MatchString(reported) }

// SameFile compares a path that a runner printed, from wherever it ran, with a path from the
// root.
func SameFile(printed, file string) bool {
	printed = strings.TrimLeft(path.Clean(printed[strings.LastIndex(printed, " ")+1:]), "./")
	return strings.HasSuffix("/"+printed, "/"+file) || strings.HasSuffix("/"+file, "/"+printed)
}
