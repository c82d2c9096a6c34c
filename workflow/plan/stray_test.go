package plan

import (
	"strings"
	"testing"
)

// outcome says what Parse makes of a source.
func outcome(source string) string {
	switch p, problems := Parse([]byte(source)); {
	case len(problems) > 0:
		return "refused"
	case len(p.Warnings) > 0:
		return "warned"
	}
	return "silent"
}

func TestTextAmongTheCriteria(t *testing.T) {
	for want, texts := range map[string][]string{
		"refused": {
			"- [ ] two `[shell: false]` [manual]", "- [ ] `[grep: a in b]` holds [manual]", "- [ ] two [`shell: false`] [manual]",
			"- [ ] two [**file-exists**: a] [manual]", `- [ ] two \[shell: false\] [manual]`, "- [ ] two &#91;shell: false&#93; [manual]",
			"- [ ] two <code>[shell: false]</code> [manual]", "- [ ] two ［shell：false］ [manual]", "- [ ] `[symbol: type A in a.go]` [manual]",
			"  ```\n  [shell: false]\n  ```", "~~~\n- [ ] two [manual]\n~~~", "\n| two | `[shell: false]` |", "\n| two | `[manual]` |",
			"\n> `[shell: false]`", "> - [ ] two [shell: false]", "\n    `[shell: false]`", "<li>`[http: GET http://a -> 200]`</li>", "#### two [shell: false]",
			"### More\n- two [shell: false]", "### Requirements\n- req-a: it holds [shell: false]",
			"- [ ] two [file-absent: a.go, b.go]", "- [ ] two [file-absent: a.go and b.go]", "- [ ] two [file-absent: a.go (old)]", "- [ ] two [file-absent: a.go.]",
			"### Description\n**Frozen**: a.sh", "### Notes\n- Frozen: `a.sh` (why)", "## Later\n**Depends on**: task-b", "#### Frozen\n\n`a.sh`", "\n> **Frozen**: a.sh",
		},
		"warned": {
			"- [ ] two `[manual]` [shell: a]", "### More\n- [ ] two `[shell: false]`", "### Description\n- [ ] two [shell: false]",
			"### Description\n**Max-Attempts**: 1", "### Description\n**Frozen**: vendor",
		},
		"silent": {
			"- [ ] `[shell: …]`, `[grep:]` and `[manual]` are described [manual]", "- [ ] `{[symbol: string]: T}` compiles [manual]", "- [ ] `[http://a.test]` is linked [manual]",
			"- [ ] two [file-absent: app/(old)]", "```json\n{\"a\": [1]}\n```", "<!-- - [ ] two [shell: false] -->",
			"### Description\nWrite `[shell: make]`.\n```\n**Frozen**: a.sh\n- [ ] a [shell: b]\n```", "### Description\nFrozen: accounts stay so.\nDepends on task-b for the schema.",
		},
	} {
		for _, text := range texts {
			if got := outcome(strings.TrimSpace(taskText("a", "", "[shell: a]")) + "\n" + text + "\n"); got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestTextAmongTheKeys(t *testing.T) {
	for want, texts := range map[string][]string{
		"refused": {
			"> **Frozen**: a.sh", "`Frozen`: a.sh", "| Frozen | a.sh |", "***Frozen***: a.sh", "<b>Frozen</b>: a.sh", "Frozen = a.sh", "Frozen files: a.sh",
			"- [ ] **Frozen**: a.sh", "### Frozen\n- a.sh", "**Frozen**: a.sh\n### Description\n**Frozen**: b.sh", "- it holds [shell: false]", "**Runs-on**: gpu\nlinux",
		},
		"warned": {"> **Runs-on**: gpu", "Check it with [shell: false]"},
		"silent": {"**Frozen**: a.sh\nEdit b.sh instead.", "**Frozen**: a.sh\n### Description\n**Frozen**: a.sh", "**Frozen**: a.sh\n### Description\nb.sh"},
	} {
		for _, text := range texts {
			if got := outcome(taskText("a", text, "[shell: a]")); got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestStrayTextInAVoyagePlan(t *testing.T) {
	for text, want := range map[string]string{
		"**Frozen**: a.sh":                        "refused",
		"Regression: `npm test` [file-exists: a]": "refused",
		"Also [file-exists: a]":                   "warned",
		"- also `[file-exists: a]`":               "warned",
		"Regression: `npm test` and `make a | b`": "warned",
		"| Regression | `npm test` |":             "warned",
		"```\nnpm test\n```":                      "warned",
		"**Depends on**: Step 0":                  "silent",
	} {
		if got := outcome("### Step 1: a\nVerify: `make test`\n" + text + "\n"); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

func TestAHintInTheBackgroundDrawsAWarning(t *testing.T) {
	for _, line := range []string{"- b [shell: false]", "| b | [shell: false] |"} {
		p := mustParse(t, taskText("a", "", "[manual]")+"\n## More criteria\n\n"+line+"\n")
		if len(p.Warnings) != 1 || p.Warnings[0].Family != uncheckedCommand {
			t.Errorf("%q: got %+v", line, p.Warnings)
		}
	}
}

func TestAHintWithoutItsColonIsRefusedBeforeAnd(t *testing.T) {
	_, got := Parse([]byte(taskText("a", "", "[shell false] and [manual]")))
	if len(got) != 1 || !strings.Contains(got[0].Message, "with a colon") {
		t.Errorf("got %+v", got)
	}
}

func TestATitleIsTheBriefOfATaskWithoutADescription(t *testing.T) {
	if SameBrief(Task{Title: "In English"}, Task{Title: "In French"}) {
		t.Error("a new title is no change to a task that has nothing else")
	}
	if !SameBrief(Task{Title: "Greet", Description: "Say hello."}, Task{Title: "Greeting", Description: "Say hello."}) {
		t.Error("a new title is a change to a task with a description")
	}
}
