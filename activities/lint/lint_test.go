package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// A fixture is a repository with a prd.md. A line of it that ends in "// want"
// must draw the fixture's lint, with a message that matches any pattern after
// the mark. One that ends in "// ok" is a near miss. No other line may draw it.
var mark = regexp.MustCompile(` // (want|ok)(?: (.*))?$`)

func TestFixtures(t *testing.T) {
	for _, rule := range rules() {
		t.Run(string(rule.Name), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(filepath.Join("testdata", string(rule.Name)+".txtar"))
			must(t, err)
			root := t.TempDir()
			must(t, txtar.Write(archive, root))
			marked, err := os.ReadFile(filepath.Join(root, "prd.md"))
			must(t, err)

			lines := strings.Split(string(marked), "\n")
			wanted, misses := map[int]string{}, 0
			for i, line := range lines {
				if m := mark.FindStringSubmatch(line); m != nil {
					if lines[i] = strings.TrimSuffix(line, m[0]); m[1] == "want" {
						wanted[i+1] = m[2]
					} else {
						misses++
					}
				}
			}
			if len(wanted) == 0 || misses == 0 {
				t.Fatal("the fixture needs a line that fires and a near miss")
			}
			for _, f := range Check(input(t, root, strings.Join(lines, "\n"))) {
				if f.Family != rule.Name {
					continue
				}
				if want, ok := wanted[f.Line]; !ok || !regexp.MustCompile(want).MatchString(f.Message) || !strings.Contains(f.Message, "; ") {
					t.Errorf("%s\n\tdrew: %s", lines[f.Line-1], f.Message)
				}
				delete(wanted, f.Line)
			}
			for line := range wanted {
				t.Errorf("%s\n\tdrew nothing", lines[line-1])
			}
		})
	}
}

func input(t *testing.T, root, source string) Input {
	t.Helper()
	p, problems := plan.Parse([]byte(source))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	lessons, skipped := storage.Checkout{Root: root}.Lessons()
	if len(skipped) > 0 {
		t.Fatal(skipped)
	}
	settings := config.Default()
	settings.Verification.ProtectedPaths = plan.Globs{"protected/**"}
	must(t, os.MkdirAll(filepath.Join(root, "protected"), 0o755))
	must(t, os.WriteFile(filepath.Join(root, "protected", "kept"), nil, 0o644))
	return Input{
		Plan: p, Path: "prd.md", Content: []byte(source), Settings: settings,
		Tree: storage.Folder(root), SkillDirs: []string{filepath.Join(root, "skills")}, Lessons: lessons,
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRuleSet(t *testing.T) {
	page, err := os.ReadFile("../../docs/lints.md")
	must(t, err)
	names, strict := map[plan.Family]bool{}, 0
	for _, rule := range rules() {
		names[rule.Name] = true
		promoted := ""
		if Strict(rule.Name) {
			strict, promoted = strict+1, "yes "
		}
		row := "| `" + string(rule.Name) + "` | " + promoted + "| " + rule.Explanation + " |\n"
		if rule.Explanation == "" || !strings.Contains(string(page), row) {
			t.Errorf("docs/lints.md lacks the row %s", row)
		}
	}
	if len(rules()) != 24 || len(names) != 24 || strict != 9 || Strict(plan.Grammar) {
		t.Errorf("%d rules, %d names, %d strict", len(rules()), len(names), strict)
	}
}

func prd(hints ...string) string {
	return "## Task: task-a — A\n**Effort**: low\n### Acceptance Criteria\n- [ ] it holds [" + strings.Join(hints, "]\n- [ ] it holds [") + "]\n"
}

func linesOf(found []plan.Problem) (lines []int) {
	for _, f := range found {
		lines = append(lines, f.Line)
	}
	return lines
}

func TestOnlyTheProjectsOwnFilesAreRead(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "repo")
	must(t, os.MkdirAll(filepath.Join(root, ".git"), 0o755))
	for _, name := range []string{"secret", "repo/.git/secret", "repo/own"} {
		must(t, os.WriteFile(filepath.Join(outside, name), []byte("a needle\r\n"), 0o644))
	}
	must(t, syscall.Mkfifo(filepath.Join(root, "pipe"), 0o644))
	links := map[string]string{
		"inside": "own", "up": "../secret", "absolute": filepath.Join(outside, "secret"),
		"state": ".git/secret", "loop": "loop", "broken": "nowhere", "parent": "..",
	}
	for name, target := range links {
		must(t, os.Symlink(target, filepath.Join(root, name)))
	}
	var hints []string
	for _, name := range []string{"inside", "pipe", "up", "absolute", "state", "loop", "parent/secret"} {
		hints = append(hints, "grep: needle$ in "+name)
	}
	found := Check(input(t, root, prd(append(hints, "file-absent: broken")...)))
	if !slices.Equal(linesOf(found), []int{4}) {
		t.Errorf("only the link that stays inside should match: %v", found)
	}
}

type countingTree struct {
	lumen.Files
	reads int
}

func (c *countingTree) Read(name string, limit int64) ([]byte, error) {
	c.reads++
	return c.Files.Read(name, limit)
}

func TestAFileIsReadOnce(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "a.txt"), []byte("one two\n"), 0o644))
	in := input(t, root, prd("grep: one in a.txt", "grep: two in ./a.txt", "no-grep: three in a.txt"))
	tree := &countingTree{Files: in.Tree}
	in.Tree = tree
	if found := Check(in); len(found) != 3 || tree.reads != 1 {
		t.Errorf("%d reads for %v", tree.reads, found)
	}
}

func TestAProtectedPathThatMatchesNothing(t *testing.T) {
	in := input(t, t.TempDir(), prd("file-absent: a", "shell: make"))
	in.Settings.Verification.ProtectedPaths = plan.Globs{"protected/**", "protectd/**"}
	found := slices.DeleteFunc(Check(in), func(f plan.Problem) bool { return f.Family != UnmatchedGlob })
	if len(found) != 1 || !strings.Contains(found[0].Message, "`protectd/**` in verification.protected_paths") {
		t.Error(found)
	}
}

func TestVoyageDocumentsDrawOnlyNeverRed(t *testing.T) {
	in := input(t, t.TempDir(), prd("shell: go test ./...", "shell: git status --porcelain"))
	in.Plan.Format = plan.VoyagePlan
	in.Plan.Verification = []plan.Criterion{{Line: 9, Hints: []plan.Hint{{Kind: plan.Shell, Command: "git log --oneline -2"}}}}
	if found := Check(in); !slices.Equal(linesOf(found), []int{5, 9}) {
		t.Error(found)
	}
}

func TestAMissingCoverageTool(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	root := t.TempDir()
	in := input(t, root, prd("shell: pytest", "shell: cargo test", "shell: go test -count=1 ./..."))
	if found := Check(in); !slices.Equal(linesOf(found), []int{4, 5}) || !strings.Contains(found[0].Message, "pip install coverage") {
		t.Error(found)
	}
	must(t, storage.WriteFile(filepath.Join(root, ".venv", "bin", "coverage"), nil))
	if found := Check(in); !slices.Equal(linesOf(found), []int{5}) {
		t.Error(found)
	}
	in.Settings.Coverage.Enabled = false
	if found := Check(in); len(found) > 0 {
		t.Error(found)
	}
}

func TestRunnersThatTheGatesCannotRead(t *testing.T) {
	for command, want := range map[string]string{"mvn test": "never_red", "dotnet test": "junit:GLOB"} {
		found := Check(input(t, t.TempDir(), prd("shell: "+command)))
		if len(found) != 2 || !strings.Contains(found[0].Message, "coverage.command") || !strings.Contains(found[1].Message, want) {
			t.Errorf("%s drew %v", command, found)
		}
	}
}
