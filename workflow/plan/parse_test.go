package plan

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

//go:embed testdata/invoices.md
var invoices string

func mustParse(t *testing.T, source string) Plan {
	t.Helper()
	p, problems := Parse([]byte(source))
	if len(problems) > 0 {
		t.Fatalf("problems: %+v", problems)
	}
	return p
}

// edit applies pairs of old and new text to the sample.
func edit(t *testing.T, pairs ...string) string {
	t.Helper()
	source := invoices
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(source, pair[0]) {
			t.Fatalf("the sample has no %q", pair[0])
		}
		source = strings.ReplaceAll(source, pair[0], pair[1])
	}
	return source
}

// unlined prints a plan without its line numbers.
func unlined(p Plan) string {
	text, _ := json.MarshalIndent(p, "", " ")
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(l string) bool { return strings.Contains(l, ` "line": `) })
	return strings.Join(lines, "\n")
}

func TestCleanForm(t *testing.T) {
	want := Plan{Title: "Invoices", Background: "Amounts are whole cents.", Tasks: []Task{{
		ID: "task-total", Title: "Sum an invoice", Line: 5, Effort: "medium",
		Frozen:       Globs{"billing/total_test.go", "docs/adr/**"},
		Requirements: []Requirement{{"req-sum", "The total is the sum of the lines.", 11}},
		Description:  "Add `Total` to the billing package.",
		Criteria: []Criterion{
			{Text: "totals add up", Line: 17, Hints: []Hint{{
				Kind: Shell, Text: "shell: go test -count=1 -v ./billing min-tests:3", Command: "go test -count=1 -v ./billing", MinTests: 3,
			}}, Proves: []string{"req-sum"}},
			{Text: "finance agrees with the rounding", Line: 18, Hints: []Hint{{Kind: Manual, Text: "manual"}}},
		},
	}, {
		ID: "task-page", Title: "Show the total", Line: 20, Effort: "low", DependsOn: []TaskID{"task-total"},
		MaxAttempts: 2, AgentTimeout: 10 * time.Minute, Skills: []string{"html", "money"}, Category: "web", RunsOn: []string{"linux"},
		Description: "Put it in the café's footer.",
		Criteria: []Criterion{
			{Text: "the page shows it", Line: 33, Hints: []Hint{{
				Kind: HTTP, Text: `http: GET http://localhost:8080/ -> 200 contains "Total"`,
				Method: "GET", URL: "http://localhost:8080/", Status: 200, Contains: "Total",
			}}},
			{Text: "the note is gone", Line: 34, Hints: []Hint{{Kind: NoGrep, Text: "no-grep: TODO in web/footer.html", Pattern: "TODO", Path: "web/footer.html"}}},
		},
	}}}
	if got := mustParse(t, invoices); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAsPeopleTypeIt(t *testing.T) {
	want := unlined(mustParse(t, invoices))
	for name, pairs := range map[string][]string{
		"hyphen":               {" — ", " - "},
		"two hyphens":          {" — ", " -- "},
		"en dash":              {" — ", " – "},
		"colon":                {" — ", ": "},
		"tight dash":           {" — ", "—"},
		"closed heading":       {"an invoice\n", "an invoice ##\n"},
		"blank lines":          {"\n**", "\n\n\n**"},
		"no blank lines":       {"\n\n", "\n"},
		"colon in bold":        {"**:", ":**"},
		"plain keys":           {"**:", ":", "\n**", "\n"},
		"bulleted keys":        {"\n**", "\n- **"},
		"spaced key":           {"Depends-on", "Depends on", "Max-Attempts", "max_attempts"},
		"letter case":          {"Effort", "EFFORT", "Task:", "TASK:", "Acceptance Criteria", "acceptance criteria", "[shell", "[Shell", "[manual", "[MANUAL", "PRD", "prd"},
		"bare dependency":      {"[task-total]", "task-total"},
		"quoted dependency":    {"[task-total]", "[`task-total`]"},
		"none":                 {"[]", "None"},
		"empty":                {" []", ""},
		"left out":             {"**Depends-on**: []\n", ""},
		"quoted globs":         {"billing/total_test.go, docs/adr/**", "`billing/total_test.go`, `docs/adr/**`"},
		"escaped globs":        {"total_test.go, docs/adr/**", `total\_test.go, docs/adr/\*\*`},
		"wrapped list":         {", docs/adr", ",\ndocs/adr"},
		"list as bullets":      {" billing/total_test.go, ", "\n\n- billing/total_test.go\n- "},
		"stars":                {"\n- ", "\n* "},
		"pluses":               {"\n- ", "\n+ "},
		"numbers":              {"\n- ", "\n12. "},
		"indented bullets":     {"\n- ", "\n  - "},
		"ticked":               {"[ ] t", "[x] t", "[ ] f", "[X] f"},
		"wrapped":              {"add up [", "add\n  up\n\t[", "-v ./", "-v\n      ./", "sum of", "sum\n  of"},
		"wrapped at margin":    {"add up", "add\nup"},
		"continued command":    {"-v ./", "-v \\\n  ./"},
		"full stop":            {"[manual]", "[manual].", "req-sum]", "req-sum]."},
		"tight hint":           {"[shell: ", "[shell:", "] [proves: ", "][proves:"},
		"CRLF":                 {"\n", "\r\n"},
		"CR":                   {"\n", "\r"},
		"BOM":                  {"# PRD", "\ufeff# PRD"},
		"no-break spaces":      {": ", ":\u00a0", "# ", "#\u00a0", " — ", "\u00a0—\u00a0", "- [ ] ", "-\u00a0[\u00a0]\u00a0", "] [", "]\u00a0[", "e Crit", "e\u00a0Crit"},
		"invisible marks":      {"## Task", "\ufeff## Task", "**Frozen", "\u200b**Frozen"},
		"trailing spaces":      {"\n", " \t\n"},
		"front matter":         {"# PRD", "---\n# draft\nowner: billing\n---\n# PRD"},
		"text above title":     {"# PRD", "Draft 3\n\n# Company\n# PRD"},
		"rules":                {"\n## Task", "\n---\n\n## Task"},
		"comment lines":        {"\n\n", "\n\n<!-- note -->\n\n"},
		"inline comments":      {"medium", "medium <!-- or high? -->", "an invoice", "an invoice <!-- v2 -->", "rounding [manual]", "<!-- [shell: x] --> rounding [manual] <!-- ask -->"},
		"commented-out task":   {"## Task: task-page", "<!--\n## Task: task-old — Old\n```\n- [ ] x [shell: x]\n-->\n## Task: task-page"},
		"grouped criteria":     {"- [ ] finance", "#### By hand\n- [ ] finance"},
		"section with a colon": {"### Description", "### Description:"},
		"no Description":       {"### Description\nPut", "Put"},
		"bold requirement":     {"- req-sum:", "- **req-sum**:"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := unlined(mustParse(t, edit(t, pairs...))); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		source, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(invoices)
		if got := unlined(mustParse(t, source)); got != want {
			t.Errorf("UTF-16: got %s", got)
		}
	}
}

func TestDescriptionIsKeptWordForWord(t *testing.T) {
	for name, text := range map[string]string{
		"headings":     "One.\n\n## Design\n\n### Steps\n\n#### Requirements\n\n# Task list\n\nTwo.",
		"fence":        "```md\n## Task: task-x — X\n\n\n### Acceptance Criteria  \n<!-- open\n```",
		"nested fence": "````\n```sh\n### Requirements\n```\n````",
		"tildes":       "- ~~~\n  ### Acceptance Criteria\n  ~~~",
		"code span":    "```a``` is `<!--` and <!-- this --> stays",
		"hints":        "Mark it [manual].\n- [ ] a step [shell: make]\n**Note**: see task-page: it follows.",
		"indented":     "    ## Task: task-x — X",
	} {
		t.Run(name, func(t *testing.T) {
			p := mustParse(t, edit(t, "Add `Total` to the billing package.", text))
			if got := p.Tasks[0].Description; got != text || len(p.Tasks) != 2 || len(p.Tasks[0].Criteria) != 2 {
				t.Errorf("got %q in %s", got, unlined(p))
			}
		})
	}
}

func TestOtherTextReachesTheAgent(t *testing.T) {
	const between = "## Tasks for the web\n\n**Effort** is low.\n- [ ] ask about [the logo]\n\n### Task-specific notes\n\nSee [manual] checks."
	p := mustParse(t, edit(t, "## Task: task-page", "Mind the cents.\n\n### Notes\n- Round half up.\n\n"+between+"\n\n## Task: task-page"))
	if want := "Amounts are whole cents.\n\n" + between; p.Background != want {
		t.Errorf("background: got %q", p.Background)
	}
	if got, want := p.Tasks[0].Description, "Add `Total` to the billing package.\n\nMind the cents.\n\n### Notes\n- Round half up."; got != want {
		t.Errorf("description: got %q", got)
	}
}

func TestProblems(t *testing.T) {
	const page = "## Task: task-page — Show the total"
	for _, c := range []struct {
		old, now string
		line     int
		want     string
	}{
		{page, "### Task: task-page — Show", 20, "not quite a task heading"},
		{page, "# Task: task-page — Show", 20, "not quite a task heading"},
		{page, "##Task: task-page — Show", 20, "not quite a task heading"},
		{page, "## Task task-page — Show", 20, "not quite a task heading"},
		{page, "## Taks: task-page — Show", 20, "not quite a task heading"},
		{page, "## Task: task-page Show", 20, "not quite a task heading"},
		{page, "## Task: task-page", 20, "not quite a task heading"},
		{page, "## Task 2: Show", 20, "not quite a task heading"},
		{page, "## task-page — Show", 20, "not quite a task heading"},
		{page, "## 2. Task: task-page — Show", 20, "not quite a task heading"},
		{page, "**Task: task-page — Show**", 20, "not quite a task heading"},
		{"task-page", "task-Page", 20, "not a task id"},
		{"task-page", "page", 20, "not a task id"},
		{"**Effort**: low\n", "", 20, "no Effort"},
		{"**Effort**: low", "**Effort**:", 21, "no label"},
		{"**Effort**: low", "**Efort**: low", 21, `did you mean "Effort"?`},
		{"**Effort**: low", "**Effort**: low | **Frozen**: a", 21, "a line of its own"},
		{"**Frozen**:", "Frozn:", 8, `did you mean "Frozen"?`},
		{"**Category**", "**Owner**", 26, "use one of Effort, "},
		{"**Category**", "**Skills**", 26, "already given on line 25"},
		{"Attempts**: 2", "Attempts**: 0", 23, "1 or more"},
		{"10m", "600", 24, "with a unit"},
		{"docs/adr/**", "!docs/**", 8, "cannot be negated"},
		{"- req-sum: The", "- req-sum: Again.\n- req-sum: The", 12, "already given on line 11"},
		{"lines.", "lines.\n- It is fast.", 12, "needs an id"},
		{"[proves: req-sum]", "[proves: req-sun]", 17, `did you mean "req-sum"?`},
		{"footer.html]", "footer.html] [proves: req-sum]", 34, "no requirement of this task"},
		{"- [ ] finance", "- finance", 18, "plain bullet"},
		{"[manual]\n", "[manual]\n  - and quickly\n", 19, "plain bullet"},
		{"[manual]\n", "[manual]\n\nAlso [shell: make]\n", 20, "belongs to no criterion"},
		{"[manual]\n", "[manual]\n\nAlso [shel: make]\n", 20, "belongs to no criterion"},
		{"[manual]\n", "[manual]\n  and quickly\n", 18, `followed by "and quickly"`},
		{"[manual]\n", "[manual]\n**Frozen**: a.go\n", 19, "has no effect here"},
		{"[manual]\n", "[manual]\n### Edge cases\n- [ ] zero\n  [shell: make]\n", 20, "never be checked"},
		{"[manual]\n", "[manual]\n## Also\n- [ ] zero [shell: make]\n", 20, "never be checked"},
		{"[manual]\n", "[manual]\n### Acceptance Criteria\n", 19, "already has criteria on line 16"},
		{"Criteria\n- [ ] the", "Criterion\n- [ ] the", 32, `did you mean "### Acceptance Criteria"?`},
		{"### Acceptance Criteria\n- [ ] the", "## Acceptance Criteria\n- [ ] the", 20, "no criteria"},
		{"[manual]\n", "[manual]\n```\n", 19, "fence is never closed"},
		{"[manual]\n", "[manual]\n```go\n" + page + "\n```sh\n```\n", 19, "fence is never closed"},
		{"[manual]\n", "[manual]\n<!-- old\n", 19, "comment is never closed"},
		{"[manual]\n", "[manual]\n<!-- old\n" + page + "\n<!-- new -->\n", 19, "comment is never closed"},
		{"café", "caf\xe9", 30, "save the file as UTF-8"},
		{"cents", "c\x00e\x00", 3, "save the file as UTF-8"},
		{"**Frozen", "\x1b[1m**Frozen", 8, "colour code"},
		{invoices, "", 1, "has no task"},
	} {
		t.Run(c.now, func(t *testing.T) {
			_, got := Parse([]byte(edit(t, c.old, c.now)))
			if len(got) != 1 || got[0].Line != c.line || got[0].Family != Grammar || !strings.Contains(got[0].Message, c.want) {
				t.Errorf("got %+v, want %q on line %d", got, c.want, c.line)
			}
		})
	}
}

func TestAllProblemsComeAtOnceInOrder(t *testing.T) {
	_, got := Parse([]byte(edit(t, "[]", "task-x", "**Effort**: low\n", "", "[manual]", "[\x1b[2Jmanual]", "10m", "\x1b[2J")))
	for i := range got {
		if strings.Contains(got[i].Message, "\x1b") {
			t.Errorf("an escape reached %q", got[i].Message)
		}
		got[i].Message = ""
	}
	want := []Problem{{badGraph, 7, "task-total", ""}, {Grammar, 18, "task-total", ""}, {Grammar, 20, "task-page", ""}, {Grammar, 23, "task-page", ""}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	p := mustParse(t, chain(maxTasks))
	if order := p.Order(); len(order) != maxTasks || order[0] != "task-50000" {
		t.Errorf("the order has %d tasks, from %s", len(order), order[0])
	}
	for limit, source := range map[string]string{"50,000": chain(maxTasks + 1), "16 MiB": strings.Repeat(" ", MaxBytes+1)} {
		if _, got := Parse([]byte(source)); len(got) != 1 || got[0].Family != overLimit || !strings.Contains(got[0].Message, limit) {
			t.Errorf("%s: got %+v", limit, got)
		}
	}
}

func TestNearest(t *testing.T) {
	known := []string{"grep", "no-grep", "Effort", "max_attempts"}
	for word, want := range map[string]string{
		"gerp": "grep", "nogrep": "no-grep", "EFFORT": "Effort", "max-atempt": "max_attempts", "": "", "go": "", "owner": "",
	} {
		if got, ok := Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", word, got, ok)
		}
	}
}
