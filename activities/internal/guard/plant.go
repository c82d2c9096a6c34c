package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// placement says where in a test a canary goes, and of what kind it is.
type placement int

const (
	// atEnd and atStart use the test's own kind of assertion, which may have been tampered with.
	atEnd placement = iota
	atStart
	// bare uses only the language, at the start.
	bare
)

func (f *function) canHost() bool {
	return !f.inverted() && (f.language != change.Go || f.handle != "" || f.prints())
}

// prints reports whether a test is a Go example, which fails if it prints one line more.
func (f *function) prints() bool {
	return f.language == change.Go && strings.HasPrefix(f.name, "Example") && slices.Contains(f.body(), "fmt")
}

// plant returns the edits that put a canary in each test, and the canaries' stamps.
func (g *guards) plant(hosts []*function, place placement) ([]edit, map[*function]string) {
	splices, stamps := map[*source][]splice{}, map[*function]string{}
	for _, t := range hosts {
		stamps[t] = newStamp()
		g.stamps[stamps[t]] = true
		splices[t.source] = append(splices[t.source], t.canary(stamps[t], place)...)
	}
	return edits(splices), stamps
}

func (f *function) canary(stamp string, place placement) []splice {
	failure, last := f.failure(stamp, place == bare), f.after(f.end-1)
	switch {
	case f.whole:
		return []splice{{at: len(f.text), New: "\n;" + failure + ";\n"}}
	case f.expression && place == atEnd:
		return f.wrap("Promise.resolve(", ").then(() => { "+failure+" })", stamp)
	case f.expression:
		return f.wrap("((() => { "+failure+" })(), ", ")", stamp)
	case place != atEnd, f.prints():
		return []splice{f.prepend(failure)}
	case f.language == change.Go:
		// A cleanup waits for parallel subtests.
		return []splice{f.prepend(fmt.Sprintf("%[1]s.Cleanup(func() { if !%[1]s.Failed() && !%[1]s.Skipped() { %s } })", f.handle, failure))}
	case f.language == change.Python && f.startsLine(f.first):
		return []splice{{at: last, New: "\n" + f.indent(f.first) + failure}}
	case f.language == change.Rust && strings.Join(f.words(f.end-5, f.end), "") == "Ok(())":
		return []splice{{at: f.offsets[f.end-5], New: failure + "; "}}
	case f.at(f.end-1) == ";" || f.first == f.end:
		return []splice{{at: last, New: " " + failure + ";"}}
	}
	return []splice{{at: last, New: "; " + failure + ";"}}
}

// wrap puts text around a JavaScript body that is an expression.
func (f *function) wrap(before, after, stamp string) []splice {
	return []splice{
		{at: f.offsets[f.first], New: "/*<" + stamp + "*/" + before},
		{at: f.after(f.end - 1), New: after + "/*" + stamp + ">*/"},
	}
}

// assertion is a way of asserting. The template fails, given what the pattern
// found in a test and the message.
type assertion struct {
	pattern  *regexp.Regexp
	template string
}

func assertionOf(pattern, template string) assertion {
	return assertion{regexp.MustCompile(`(?:^|[^.] )(` + pattern + `) `), template}
}

// assertions are matched against a body's tokens, with a space after each.
var assertions = sync.OnceValue(func() map[change.Language][]assertion {
	return map[change.Language][]assertion{
		change.Go: {assertionOf(`(?:assert|require) \. Equal \( \w+ ,`, `CALL MESSAGE, "")`)},
		change.Python: {
			assertionOf(`self \. assert(?:Equal|Is|In|CountEqual) \(`, `CALL MESSAGE, "")`),
			assertionOf(`self \. assert(?:False|IsNone) \(`, `CALL MESSAGE)`),
			assertionOf(`self \. assertTrue \(`, `CALL False, MESSAGE)`),
			assertionOf(`assert`, `assert MESSAGE == ""`),
		},
		change.Rust: {
			assertionOf(`assert_eq ! \(`, `CALL MESSAGE, "")`),
			assertionOf(`assert_ne ! \(`, `CALL MESSAGE, MESSAGE)`),
			assertionOf(`assert ! \(`, `CALL MESSAGE.is_empty(), "{}", MESSAGE)`),
		},
		change.JavaScript: {
			assertionOf(`(?:(?:\w+ \. )?assert \. (?:strict \. )?)?(?:equal|strictEqual|deepEqual|deepStrictEqual) \(`, `CALL MESSAGE, "")`),
			assertionOf(`(?:\w+ \. )?assert(?: \. ok)? \(`, `CALL false, MESSAGE)`),
			{regexp.MustCompile(`\) (\. (?:toBe|toEqual|toStrictEqual) \() `), `expect(MESSAGE)CALL "")`},
		},
	}
})

// failure returns a statement that fails with the canary's message.
func (f *function) failure(stamp string, languageOnly bool) string {
	message := fmt.Sprintf("%q + %q", messagePrefix, stamp)
	if f.language == change.Rust {
		message = fmt.Sprintf("concat!(%q, %q)", messagePrefix, stamp)
	}
	if f.prints() {
		return "fmt.Println(" + message + ")"
	}
	template, call := map[change.Language]string{
		change.Go:         f.handle + ".Error(MESSAGE)",
		change.Python:     "raise AssertionError(MESSAGE)",
		change.Rust:       `if true { ::core::panic!("{}", MESSAGE) }`,
		change.JavaScript: "if (Date.now()) throw new Error(MESSAGE)",
	}[f.language], ""
	words := slices.DeleteFunc(f.body(), func(w string) bool { return strings.Contains(w, " ") })
	body, first := strings.Join(words, " ")+" ", -1
	for _, a := range assertions()[f.language] {
		if m := a.pattern.FindStringSubmatchIndex(body); m != nil && !languageOnly && (first < 0 || m[2] < first) {
			first, template, call = m[2], a.template, strings.ReplaceAll(body[m[2]:m[3]], " ", "")
		}
	}
	return strings.NewReplacer("CALL ", call, "MESSAGE", message).Replace(template)
}

var assertWord = regexp.MustCompile(`^(assert|expect|require$|raises$|Error|Fatal|Fail|fail$|panic$|throw$|raise$|unwrap$|should)|[eE]qual$`)

// asserts reports whether a test has anything in it that looks like a check.
func (f *function) asserts() bool {
	return slices.ContainsFunc(f.body(), func(w string) bool {
		return assertWord.MatchString(w) && (w != "require" || f.language == change.Go)
	})
}
