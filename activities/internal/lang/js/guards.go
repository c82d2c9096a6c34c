package js

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// fitsName accepts a title that spaces set off from the rest, as in "file > group > title".
func fitsName(f *code.Function, before, after string) bool {
	if file, _, _ := strings.Cut(before, " > "); code.IsFileName(file) && !code.SameFile(file, f.Path) {
		return false
	}
	return (before == "" || strings.HasSuffix(before, " ")) && (after == "" || after[0] == ' ')
}

// doneParameter matches the head of a test that signals its end by calling its last parameter.
var doneParameter = regexp.MustCompile(`[(,] (done|cb|callback|next|finish|finished)( : [\w. ]+)?( \))?( = >)?( \{)?$`)

// canary returns the edits that plant a failure in a test. The failure comes last, after any promise or
// done callback that the runner waits for.
func canary(f *code.Function, c code.Canary) []code.Splice {
	failure := c.Failure(f, c.Message(), "if (Date.now()) throw new Error(MESSAGE)", []code.Assertion{
		{
			Pattern:  code.Call(`(?:(?:\w+ \. )?assert \. (?:strict \. )?)?(?:equal|strictEqual|deepEqual|deepStrictEqual) \(`),
			Template: `CALL MESSAGE, "")`,
		},
		{Pattern: code.Call(`(?:\w+ \. )?assert(?: \. ok)? \(`), Template: `CALL false, MESSAGE)`},
		{Pattern: `\) (\. (?:toBe|toEqual|toStrictEqual) \() `, Template: `expect(MESSAGE)CALL "")`},
	})
	if f.WholeFile {
		return []code.Splice{{At: len(f.Text), Text: "\n;" + failure + ";\n"}}
	}
	m := doneParameter.FindStringSubmatch(strings.Join(f.Words(f.Head, f.First), " "))
	// In a table of cases, a parameter of that name may be data.
	if m != nil && (f.Pattern == nil || strings.Contains(strings.Join(f.Body(), " "), m[1]+" (")) {
		late := fmt.Sprintf("\n// @ts-ignore\n%[1]s = Object.assign(((real) => (e) => "+
			"{ try { if (!e) { %[2]s } } catch (thrown) { e = thrown } real(e) })(%[1]s), %[1]s)", m[1], failure)
		if f.Expression {
			return wrap(f, "("+late+",\n", ")", c.Stamp)
		}
		return []code.Splice{f.Prepend(late)}
	}
	if f.Expression {
		return wrap(f, "Promise.resolve(", ").then(() => { "+failure+" })", c.Stamp)
	}
	return wrap(f, "return (async () => { ", " })().then(() => { "+failure+" })", c.Stamp)
}

// wrap puts text before and after a body. Both parts carry the stamp, in comments.
func wrap(f *code.Function, before, after, stamp string) []code.Splice {
	last := f.After(f.End - 1)
	return []code.Splice{
		{At: min(f.Tokens[f.First].Offset, last), Text: "/*<" + stamp + "*/" + before},
		{At: last, Text: after + "/*" + stamp + ">*/"},
	}
}

func signs(text string) []code.Sign {
	return []code.Sign{
		code.DetectsTests(`env (?:\.|\[) "?(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)"?`, `(?:NODE_ENV|MODE)"? (?:\] )?[!=] = (?:= )?"test"`,
			`"test" [!=] = (?:= )?process`, `typeof (?:jest|vi|describe|it|expect)`, `(?:execArgv|argv) \. includes \( "--test"`),
		code.AltersRunner(`(?:global|globalThis) \. expect = [^= ]\S*`),
		assertReplaced(text),
	}
}

const assertModule = `"(?:node:)?assert(?:/strict)?"`

var assertImport = regexp.MustCompile(` import ((?:[\w$]+ |[*,{}] )+?)from ` + assertModule)

// assertReplaced returns the sign of a write to Node's assert module, under any name that text
// gives the module.
func assertReplaced(text string) code.Sign {
	names := []string{`assert`, `(?:\( )?(?:await )?[\w$]+ \( ` + assertModule + ` \)(?: \))?`}
	learn := func(matches [][]string) {
		for _, m := range matches {
			for word := range strings.FieldsSeq(m[1]) {
				if name := regexp.QuoteMeta(word); code.IsIdentifier(word) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	learn(assertImport.FindAllStringSubmatch(text, -1))
	module := ""
	for known := 0; known < len(names); {
		known, module = len(names), `(?:`+strings.Join(names, "|")+`)`
		if strings.Contains(text, "assert") {
			learn(regexp.MustCompile(`([\w$]+|\{ [^{}]* \}) = `+module+` `).FindAllStringSubmatch(text, -1))
		}
	}
	const member = `(?: \. [\w$]+| \[ [^\]]+ \])`
	return code.AltersRunner(module+member+`+ = [^=> ]\S*`,
		`(?:Object|Reflect) \. (?:assign|set|definePropert\w+) \( `+module+member+`* ,`, `mock \. method \( `+module+member+`* ,`)
}
