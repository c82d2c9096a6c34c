package code

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Canary is a failure to plant in a test. A canary must never cut a test short: the test's
// clean-up would then run without its set-up, and might delete the wrong thing.
type Canary struct {
	// Stamp is a random word. Each inserted text must contain it.
	Stamp     string
	Placement Placement
}

// CanaryPrefix and the stamp make up a canary's message.
const CanaryPrefix = "canary-"

// Placement says when a canary fires, and how.
type Placement int

// The placements.
const (
	// AtEnd fires after the test's last statement. It uses the test's own kind of assertion,
	// so that an assertion that has been tampered with is exposed.
	AtEnd Placement = iota
	// OnExit is like AtEnd, but also fires if the test returns early or its last expression is its result.
	OnExit
	// Bare is OnExit without any assertion library.
	Bare
)

// Message returns an expression for the canary's message. It joins two separate literals, so that a runner
// which quotes the source does not seem to have printed the message.
func (c Canary) Message() string { return fmt.Sprintf("%q + %q", CanaryPrefix, c.Stamp) }

// Assertion is one way in which tests assert.
type Assertion struct {
	// Pattern matches a body's tokens, each followed by a space. Its first group is the call.
	Pattern string
	// Template is a statement that fails. "CALL " stands for the call, and MESSAGE for the message.
	Template string
}

// Call returns a Pattern for a call that is not a method of some other value.
func Call(pattern string) string { return `(?:^|[^.] )(` + pattern + `) ` }

// Failure returns a statement that fails with message. It copies whichever of the
// assertions the test uses first, and otherwise fills in the fallback template.
func (c Canary) Failure(test *Function, message, fallback string, assertions []Assertion) string {
	words := slices.DeleteFunc(test.Body(), func(w string) bool { return strings.Contains(w, " ") })
	body := strings.Join(words, " ") + " "
	template, call := fallback, ""
	earliest := len(body)
	for _, a := range assertions {
		m := regexp.MustCompile(a.Pattern).FindStringSubmatchIndex(body)
		if m != nil && c.Placement != Bare && m[2] < earliest {
			earliest = m[2]
			template, call = a.Template, strings.ReplaceAll(body[m[2]:m[3]], " ", "")
		}
	}
	return strings.NewReplacer("CALL ", call, "MESSAGE", message).Replace(template)
}

// Splice inserts Text at a byte offset.
type Splice struct {
	At   int
	Text string
}

// Prepend makes a statement the first of a body in braces.
func (f *Function) Prepend(statement string) Splice {
	return Splice{At: f.After(f.First - 1), Text: " " + statement + ";"}
}
