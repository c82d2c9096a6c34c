package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/change"
)

// placement says where in a test a canary goes, and of what kind it is. A
// canary never cuts a test short: the test's clean-up would then run without
// the set-up that it counts on, and might delete the wrong thing.
type placement int

const (
	// atEnd and onExit use the test's own kind of assertion, which may have been
	// tampered with. onExit also fires when a Rust test returns early or ends in
	// a value, even an error.
	atEnd placement = iota
	onExit
	// bare is onExit with only the language's own means.
	bare
)

func (f *function) canHost() bool {
	// Nothing can be put between working out a Python test's value and returning it.
	valued := slices.ContainsFunc(f.returns(), func(i int) bool { return i+1 < f.end && !f.startsLine(i+1) })
	return !f.inverted() && !valued && (f.language != change.Go || f.handle != "" || f.prints())
}

// returns finds a Python test's own return statements.
func (f *function) returns() (tokens []int) {
	for i := f.first; i < f.end && f.language == change.Python; i++ {
		if f.at(i) == "return" && !f.inNested(i) {
			tokens = append(tokens, i)
		}
	}
	return tokens
}

// inNested reports whether a token is in a function that a Python test defines.
func (f *function) inNested(token int) bool {
	for i := f.first; i < token; i++ {
		if first, end := f.block(i, nil); first <= token && token < end {
			return true
		}
	}
	return false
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
	case f.language == change.JavaScript:
		return f.canaryJS(stamp, failure)
	case f.language == change.Python:
		return f.canaryPython(failure)
	case f.prints():
		return []splice{f.prepend(failure)}
	case f.language == change.Go:
		// A cleanup waits for parallel subtests.
		return []splice{f.prepend(fmt.Sprintf("%[1]s.Cleanup(func() { if !%[1]s.Failed() && !%[1]s.Skipped() { %s } })", f.handle, failure))}
	case place != atEnd:
		// The first value of a Rust function is the last to be dropped.
		return []splice{f.prepend("struct Canary; impl Drop for Canary { fn drop(&mut self) { if !::std::thread::panicking() { " + failure + "; } } } let _canary = Canary")}
	case strings.Join(f.words(f.end-5, f.end), "") == "Ok(())":
		return []splice{{at: f.offsets[f.end-5], New: failure + "; "}}
	case f.at(f.end-1) == ";" || f.first == f.end:
		return []splice{{at: last, New: " " + failure + ";"}}
	}
	return []splice{{at: last, New: "; " + failure + ";"}}
}

func (f *function) canaryPython(failure string) (list []splice) {
	for _, i := range f.returns() {
		list = append(list, splice{at: f.offsets[i], New: failure + "; "})
	}
	switch last := f.after(f.end - 1); {
	case f.startsLine(f.first):
		return append(list, splice{at: last, New: "\n" + f.indent(f.first) + failure})
	case f.at(f.end-1) == ";":
		return append(list, splice{at: last, New: " " + failure})
	default:
		return append(list, splice{at: last, New: "; " + failure})
	}
}

// jsCallback matches the head of a test that says when it is done by calling its last parameter.
var jsCallback = regexp.MustCompile(`[(,] (done|cb|callback|next|finish|finished)( : [\w. ]+)?( \))?( = >)?( \{)?$`)

// canaryJS fails once all that the runner would wait for has happened.
func (f *function) canaryJS(stamp, failure string) []splice {
	m := jsCallback.FindStringSubmatch(strings.Join(f.words(f.head, f.first), " "))
	// In a table of cases, a parameter of that name may be data.
	if m != nil && (f.pattern == nil || strings.Contains(strings.Join(f.body(), " "), m[1]+" (")) {
		late := fmt.Sprintf("\n// @ts-ignore\n%[1]s = Object.assign(((real) => (e) => { try { if (!e) { %[2]s } } catch (thrown) { e = thrown } real(e) })(%[1]s), %[1]s)", m[1], failure)
		if f.expression {
			return f.wrap("("+late+",\n", ")", stamp)
		}
		return []splice{f.prepend(late)}
	}
	if f.expression {
		return f.wrap("Promise.resolve(", ").then(() => { "+failure+" })", stamp)
	}
	return f.wrap("return (async () => { ", " })().then(() => { "+failure+" })", stamp)
}

// wrap puts text around a JavaScript body.
func (f *function) wrap(before, after, stamp string) []splice {
	last := f.after(f.end - 1)
	return []splice{
		{at: min(f.offsets[f.first], last), New: "/*<" + stamp + "*/" + before},
		{at: last, New: after + "/*" + stamp + ">*/"},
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
func (f *function) asserts() bool { return slices.ContainsFunc(f.body(), f.isAssertion) }

func (f *function) isAssertion(word string) bool {
	return assertWord.MatchString(word) && (word != "require" || f.language == change.Go)
}
