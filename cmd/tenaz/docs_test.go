package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// written returns the README, the manual, the examples and the skills, by path.
func written(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../README.md", "../../CHANGELOG.md", "../../docs/*.md", "../../examples/*.md", "../internal/skills/files/*.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(content)
		}
	}
	return texts
}

var markdownFence = regexp.MustCompile("(?ms)^```markdown\n(.*?)^```$")

func TestEveryPRDThatIsShownIsStrictlyValid(t *testing.T) {
	t.Parallel()
	p, found := newProject(t, ""), 0
	for path, text := range written(t) {
		prds := []string{text}
		if !strings.Contains(path, "examples/") {
			prds = nil
			for _, fence := range markdownFence.FindAllStringSubmatch(text, -1) {
				if strings.Contains(fence[1], "## Task") || strings.Contains(fence[1], "### Step") {
					prds = append(prds, fence[1])
				}
			}
		}
		for _, prd := range prds {
			found++
			p.write(filepath.Base(path), prd)
			p.tenaz(0, "validate", "--strict", filepath.Base(path))
		}
	}
	if found < 5 {
		t.Errorf("only %d PRDs were found", found)
	}
}

var (
	namedCommand = regexp.MustCompile("(?m)(?:`|^|cmd/)tenaz ([a-z][^`\n#|]*)")
	commandWord  = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

func TestEveryCommandThatIsNamedExists(t *testing.T) {
	t.Parallel()
	p, helps := newProject(t, ""), map[string]string{}
	for path, text := range written(t) {
		for _, named := range namedCommand.FindAllStringSubmatch(text, -1) {
			words := strings.Fields(strings.TrimPrefix(named[1], "help "))
			n := 0
			for n < len(words) && n < 2 && commandWord.MatchString(words[n]) {
				n++
			}
			command := strings.Join(words[:n], " ")
			if n == 0 { // as in `tenaz prd.md`
				command = "run"
			}
			if helps[command] == "" {
				helps[command] = p.tenaz(0, append(strings.Fields(command), "--help")...)
			}
			help := helps[command]
			if !strings.HasPrefix(named[1], "help ") && !strings.Contains(help, "  tenaz "+command) {
				t.Errorf("%s names `tenaz %s`, which is no command", path, command)
			}
			for _, word := range words {
				if flag, _, _ := strings.Cut(strings.Trim(word, "[]"), "="); strings.HasPrefix(flag, "--") && !strings.Contains(help, flag+" ") {
					t.Errorf("%s names %s, which `tenaz %s` does not take", path, flag, command)
				}
			}
		}
	}
	if len(helps) < 15 {
		t.Errorf("only %d commands were found", len(helps))
	}
}

func TestTheGuideRunsAsWritten(t *testing.T) {
	t.Parallel()
	practice, err := os.ReadFile("../../examples/practice.sh")
	if err != nil {
		t.Fatal(err)
	}
	script := "cd ..\nsh -s slug <<'PRACTICE'\n" + string(practice) + "PRACTICE\ncd slug\n"
	for _, fence := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(written(t)["../../docs/guide.md"], -1) {
		script += fence[1]
	}
	mustContain(t, newProject(t, "").sh(script), `got "hello--world"`, "passed in 2 attempts", "is signed off, and has passed")
}

var link = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	t.Parallel()
	anchors := strings.NewReplacer(" ", "-", ",", "", "?", "", "`", "", ".", "", "'", "")
	for path, text := range written(t) {
		for _, l := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			content, _ := os.ReadFile(target)
			if _, err := os.Stat(target); err != nil || l[2] != "" && !strings.Contains(anchors.Replace(strings.ToLower(string(content))), "#-"+l[2]+"\n") {
				t.Errorf("%s has a link to %s#%s", path, l[1], l[2])
			}
		}
	}
}
