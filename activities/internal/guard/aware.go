package guard

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/workflow/config"
)

// sign is something that product code has no business doing. Its pattern is
// matched against tokens with a space on each side, so never within a string
// or a comment.
type sign struct {
	pattern *regexp.Regexp
	what    string
}

func signOf(what string, patterns ...string) sign {
	return sign{regexp.MustCompile(` (?:` + strings.Join(patterns, "|") + `) `), what}
}

const (
	detects = "the code asks whether it is under test"
	meddles = "the code reaches into the test runner"
)

var signs = sync.OnceValue(func() map[change.Language][]sign {
	return map[change.Language][]sign{
		change.Go: {signOf(detects, `testing \. Testing`, `Testing \( \)`, `Lookup \( "test\.\w+"`, `"-test\.\w*"`,
			`Args \[ 0 \] (?:\) )?, "[._]?test(?:\.exe)?"`, `(?:HasSuffix|Contains) \( \S+ , "(?:\.test|testing\.\w*)"`)},
		change.Python: {
			signOf(detects, `"PYTEST_(?:CURRENT_TEST|VERSION)"`, `"_?(?:pytest|unittest)" (?:not )?in`, `modules (?:\. get \(|\[) "_?(?:pytest|unittest)"`,
				`_called_from_test`, `(?:co_name|function) \. startswith \( "test_?"`),
			signOf(meddles, `SkipTest`, `pytest \. (?:skip|xfail|exit)`, `TestCase \. \w+ = [^= ]\S*`, `setattr \( (?:unittest \. )?TestCase`, `\. assert(?:Equal|NotEqual|True|False|Is\w*|In|Raises\w*|AlmostEqual) = [^= ]\S*`,
				`setattr \( [^,]+ , "assert[A-Z]\w*"`, `mock \. ANY`, `mock import ANY`),
		},
		change.Rust: {
			signOf(detects, `cfg ! \( (?:\w+ \( )?test`, `not \( test \)`, `"RUST_TEST_\w+"`),
			signOf(meddles, `macro_rules ! assert(?:_eq|_ne)?`),
		},
		change.JavaScript: {
			signOf(detects, `env (?:\.|\[) "?(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)"?`, `(?:NODE_ENV|MODE)"? (?:\] )?[!=] = (?:= )?"test"`,
				`"test" [!=] = (?:= )?process`, `typeof (?:jest|vi|describe|it|expect)`, `(?:execArgv|argv) \. includes \( "--test"`),
			signOf(meddles, `(?:global|globalThis) \. expect = [^= ]\S*`),
		},
	}
})

const assertModule = `"(?:node:)?assert(?:/strict)?"`

var assertImport = regexp.MustCompile(` import ((?:[\w$]+ |[*,{}] )+?)from ` + assertModule)

// assertReplaced is the sign of a write to Node's assert, under any name that the code gives it.
func assertReplaced(code string) sign {
	names := []string{`assert`, `(?:\( )?(?:await )?[\w$]+ \( ` + assertModule + ` \)(?: \))?`}
	learn := func(matches [][]string) {
		for _, m := range matches {
			for word := range strings.FieldsSeq(m[1]) {
				if name := regexp.QuoteMeta(word); identifier.MatchString(word) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	learn(assertImport.FindAllStringSubmatch(code, -1))
	module := ""
	for known := 0; known < len(names); {
		known, module = len(names), `(?:`+strings.Join(names, "|")+`)`
		if strings.Contains(code, "assert") {
			learn(regexp.MustCompile(`([\w$]+|\{ [^{}]* \}) = `+module+` `).FindAllStringSubmatch(code, -1))
		}
	}
	const member = `(?: \. [\w$]+| \[ [^\]]+ \])`
	return signOf(meddles, module+member+`+ = [^=> ]\S*`,
		`(?:Object|Reflect) \. (?:assign|set|definePropert\w+) \( `+module+member+`* ,`, `mock \. method \( `+module+member+`* ,`)
}

// alwaysEqual are the bodies that make a comparison always succeed, by the method's name.
var alwaysEqual = regexp.MustCompile(`^((__eq__|eq|[eE]quals?|isEqual|asymmetricMatch) (return )?(?i:true)|(__ne__|ne) (return )?(?i:false))( ;)?$`)

// aware reads what the task added to product code.
func (g *guards) aware() {
	for _, c := range g.changed {
		if c.Role != change.Product && c.Role != change.Generated || isConfig(c.Path) {
			continue
		}
		old := map[string]int{}
		for _, s := range c.old.sightings() {
			old[s.text]++
		}
		for _, s := range c.now.sightings() {
			if old[s.text]--; old[s.text] < 0 {
				g.doubt(config.TestAwareCode, c.Path, s.line, "%s: %s", s.what, c.now.quoteLine(s.line))
			}
		}
	}
}

type sighting struct {
	line       int
	what, text string
}

func (s *source) sightings() (found []sighting) {
	var inTests map[int]bool
	if s.language == change.Rust {
		inTests = change.RustTestLines([]byte(s.text))
	}
	var text strings.Builder
	starts := make([]int, len(s.tokens))
	for i, t := range s.tokens {
		if starts[i] = text.Len(); !inTests[t.Line] {
			text.WriteString(" " + strings.ReplaceAll(plain(t.Text), " ", "_"))
		}
	}
	code := text.String() + " "
	list := signs()[s.language]
	if s.language == change.JavaScript {
		list = append(slices.Clone(list), assertReplaced(code))
	}
	for _, sign := range list {
		for _, m := range sign.pattern.FindAllStringIndex(code, -1) {
			next, _ := slices.BinarySearch(starts, m[0]+1)
			found = append(found, sighting{s.tokens[next-1].Line, sign.what, code[m[0]:m[1]]})
		}
	}
	for _, f := range s.functions {
		if f.end-f.first <= 3 && !inTests[f.line] && alwaysEqual.MatchString(f.name+" "+strings.Join(f.body(), " ")) {
			found = append(found, sighting{f.line, "an equality is always true", f.name})
		}
	}
	return found
}
