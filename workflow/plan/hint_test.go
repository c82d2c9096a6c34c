package plan

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func withCriterion(text string) string {
	return "## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] " + text + "\n"
}

// soundHints maps the text of each hint to what it means.
var soundHints = map[string]Hint{
	`shell: [ -f x ] && echo "a  B" # it's <!-- kept -->`: {Command: `[ -f x ] && echo "a  B" # it's <!-- kept -->`},
	`shell: grep -F '[' a`:                                {Command: `grep -F '[' a`},
	`shell: grep -F ']' a`:                                {Command: `grep -F ']' a`},
	`shell: grep \[ a`:                                    {Command: `grep \[ a`},
	`shell: printf '\033[0m'`:                             {Command: `printf '\033[0m'`},
	`shell: grep "[manual]" a`:                            {Command: `grep "[manual]" a`},
	"shell: test `cat a` = b":                             {Command: "test `cat a` = b"},
	`shell: grep timeout: a.yml`:                          {Command: `grep timeout: a.yml`},
	`shell: grep -q 'timeout:5'`:                          {Command: `grep -q 'timeout:5'`},
	`shell: make timeout=5`:                               {Command: `make timeout=5`},
	`shell: echo count:3`:                                 {Command: `echo count:3`},
	`shell: make timeout:1h30m min-tests:2`:               {Command: "make", Timeout: 90 * time.Minute, MinTests: 2},
	"shell: make min-tests:2\u00a0timeout:5s":             {Command: "make", Timeout: 5 * time.Second, MinTests: 2},

	`http: head https://a.test->301`:                          {Method: "HEAD", URL: "https://a.test", Status: 301},
	`http: GET http://[::1]:80/?a[]=1 -> 200 follow`:          {Method: "GET", URL: "http://[::1]:80/?a[]=1", Status: 200, Follow: true},
	`http: POST http://a -> 201 contains "\"a\":  [1" follow`: {Method: "POST", URL: "http://a", Status: 201, Contains: `"a":  [1`, Follow: true},
	`http: GET http://a -> 200 contains "x -> y follow"`:      {Method: "GET", URL: "http://a", Status: 200, Contains: "x -> y follow"},

	`file-exists: ./bin/app non-empty`: {Path: "bin/app", NonEmpty: true},
	`file-exists: non-empty`:           {Path: "non-empty"},
	`file-exists: pages/[id].tsx`:      {Path: "pages/[id].tsx"},
	`file-absent: .github/a..b c.txt`:  {Path: ".github/a..b c.txt"},

	`grep: ^## in a.md count:6`:        {Pattern: "^##", Path: "a.md", Count: 6},
	`grep: ^##  in a.md min:2`:         {Pattern: "^## ", Path: "a.md", Min: 2},
	`grep: x in count:3`:               {Pattern: "x", Path: "count:3"},
	`grep: [x for x in y] in a.py`:     {Pattern: "[x for x in y]", Path: "a.py"},
	`grep: "it's" in pages/[id].tsx`:   {Pattern: `"it's"`, Path: "pages/[id].tsx"},
	`grep: \[[^]]+\] in a`:             {Pattern: `\[[^]]+\]`, Path: "a"},
	`grep: \[package] in a`:            {Pattern: `\[package]`, Path: "a"},
	`grep: \[ in a`:                    {Pattern: `\[`, Path: "a"},
	`grep: [[:alpha:]] in a`:           {Pattern: `[[:alpha:]]`, Path: "a"},
	`grep: ([unclosed in a`:            {Pattern: `([unclosed`, Path: "a"},
	`no-grep: <!-- toc --> in a b.md`:  {Pattern: "<!-- toc -->", Path: "a b.md"},
	"no-grep: a\u00a0b\u00a0in\u00a0c": {Pattern: "a\u00a0b", Path: "c"},

	`symbol: struct Cart in a.rs`: {Target: &Definition{"struct", "Cart", "a.rs"}},
	`callers: method Cart::add in a.rs within function main in b.rs`: {
		Target: &Definition{"method", "Cart::add", "a.rs"}, Within: &Definition{"function", "main", "b.rs"},
	},
	`references: constant Max in a.go within module b in b.go`: {
		Target: &Definition{"constant", "Max", "a.go"}, Within: &Definition{"module", "b", "b.go"},
	},
	`manual`: {},
}

func soundHint(text string) Hint {
	h := soundHints[text]
	kind, _, _ := strings.Cut(text, ":")
	h.Kind, h.Text = HintKind(kind), text
	return h
}

// Each hint is tried next to each other, since where one ends is the hard part.
func TestHints(t *testing.T) {
	for a := range soundHints {
		for b := range soundHints {
			c, errs := parseCriterion("holds [" + a + "] [" + b + "]")
			if want := []Hint{soundHint(a), soundHint(b)}; len(errs) > 0 || !reflect.DeepEqual(c.Hints, want) {
				t.Fatalf("[%s] [%s]: got %+v, %v", a, b, c.Hints, errs)
			}
		}
	}
}

func TestApostrophesDoNotJoinHints(t *testing.T) {
	c, errs := parseCriterion("holds [shell: echo don't] [shell: echo won't]")
	if len(c.Hints) != 2 || len(errs) > 0 {
		t.Errorf("got %+v, %v", c.Hints, errs)
	}
}

func TestBracketsInProse(t *testing.T) {
	for _, text := range []string{
		"`[manual]` and ``[shell: …]`` are described", "read the [manual](docs/m.md)", "see [http://a.test]", "it returns []",
		"it copies a[i:j]", "it is in (0, 1]", "as [RFC 3339]", "[note: one] holds", "a lone ` mark", `\[manual\] is escaped`, "`<!-- a -->` stays",
	} {
		c := mustParse(t, withCriterion(text+" [shell: make]")).Tasks[0].Criteria[0]
		if c.Text != text || len(c.Hints) != 1 || c.Hints[0].Command != "make" {
			t.Errorf("%s: got %+v", text, c)
		}
	}
}

func TestHintProblems(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "has no hint",
		"`[shell: make]`":                   "outside any backticks",
		"[proves:] [manual]":                "names no requirement",
		"[shel: make]":                      `did you mean "shell"?`,
		"[gerp: a in b] and [manual]":       `did you mean "grep"?`,
		"[file exists: a] [manual]":         `did you mean "file-exists"?`,
		"[manual] [file_exists: a]":         `did you mean "file-exists"?`,
		"[cmd: make] [manual]":              "use one of shell, ",
		"[cmd: make] [1] [manual]":          "use one of shell, ",
		"it works[shel: make] [manual]":     `did you mean "shell"?`,
		"[manul] [shell: make]":             `did you mean "[manual]"?`,
		"[shell make] [manual]":             "with a colon",
		"[shell: make] [timeout:5m]":        "is a modifier",
		"[shell: a] and [shell: b]":         `followed by "and [shell: b]"`,
		"[grep: a in b] or [grep: c in d]":  "followed by",
		"[shell: make] [1]":                 "followed by",
		"[shell: make":                      "never closed",
		"[manual] <!-- open":                "not closed",
		"a ` b [shell: echo `c`] [manual]":  "lone backtick",
		"[manual: ask]":                     "takes no text",
		"[shell: # make test]":              "no command",
		"[shell:]":                          "no command",
		"[shell: timeout:5m]":               "no command",
		"[shell: make timeout:5]":           "with a unit",
		"[shell: make timeout:0s]":          "above zero",
		"[shell: make timeout: 5m]":         `write "timeout:5m"`,
		"[shell: a timeout:1s timeout:2s]":  "given twice",
		"[shell: make min-tests:0]":         "1 or more",
		"[shell: make min-tests:-1]":        "1 or more",
		"[shell: make min-tests:2.5]":       "1 or more",
		"[shell: make min_tests:2]":         `did you mean "min-tests:2"?`,
		"[shell: make min-tests=2]":         `did you mean "min-tests:2"?`,
		"[grep: a]":                         "PATTERN in FILE",
		"[grep: in a]":                      "PATTERN in FILE",
		"[no-grep: a] [grep: b in c]":       "PATTERN in FILE",
		"[grep: a in b count:0]":            "no-grep",
		"[grep: a in b min:0]":              "1 or more",
		"[grep: a in b count:x]":            "1 or more",
		"[grep: a in b count:1 min:1]":      "cannot both",
		"[grep: a in b timeout:1s]":         "only for a shell hint",
		"[no-grep: a in b min:1]":           "only for a grep hint",
		"[file-absent: a non-empty]":        "only for a file-exists hint",
		"[file-exists: a nonempty]":         `did you mean "non-empty"?`,
		"[file-exists:]":                    "no path",
		"[file-exists: /a]":                 "absolute",
		"[file-absent: ~/a]":                "absolute",
		`[file-absent: C:\a]`:               "absolute",
		"[file-exists: a/../b]":             `".."`,
		"[grep: a in ./.GIT/config]":        "reaches into .git/",
		"[file-exists: .Tenaz]":             "reaches into .tenaz/",
		"[no-grep: a in .//.zurdo/a]":       "reaches into .zurdo/",
		`[file-absent: src\a.go]`:           "backslash",
		"[file-absent: *.tmp]":              "is a glob",
		"[file-absent: `a.go`]":             "in quotes",
		"[http: http://a -> 200]":           "needs a method",
		"[http: GET http://a]":              "needs a method",
		"[http: GTE http://a -> 200]":       `did you mean "GET"?`,
		"[http: GET localhost:80 -> 200]":   "not a URL",
		"[http: GET http://a -> 2xx]":       "not a status",
		"[http: GET http://a -> 200 OK]":    "cannot follow the status",
		"[symbol: Cart in a.rs]":            "KIND NAME in FILE",
		"[symbol: Struct Cart in a.rs]":     `did you mean "struct"?`,
		"[symbol: method Cart.Add in a.go]": `"::"`,
		"[symbol: type A in ../a.go]":       `".."`,
		"[callers: function a in a.go]":     "within KIND",

		"[symbol: type A in a within type B in b]":            "only for references",
		"[references: type A in a within type B in .git/b]":   "reaches into",
		"[http: GET http://a -> 200 timeout:5s]":              "criterion_seconds",
		`[http: HEAD http://a -> 200 contains "a"]`:           "no body",
		`[http: GET http://a -> 200 contains a]`:              "double quotes",
		`[http: GET http://a -> 200 contains ""]`:             "double quotes",
		`[http: GET http://a -> 200 "a"]`:                     "cannot follow the status",
		`[http: GET http://a -> 200 contains "" contains ""]`: "given twice",
	} {
		_, got := Parse([]byte(withCriterion("holds " + text)))
		if len(got) != 1 || got[0].Line != 4 || got[0].Task != "task-a" || !strings.Contains(got[0].Message, want) {
			t.Errorf("%s: got %+v, want %q", text, got, want)
		}
	}
}
