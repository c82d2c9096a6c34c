package tree

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("starts git many times")
	}
	t.Parallel()
	p := newProject(t, "git init -q; git config core.excludesFile .git/global")
	dirs := []string{"", "a", "b", "a/a", "a/b", "a/b/a", "[d]"}
	for _, dir := range dirs {
		for _, name := range []string{"ab", "a.c", "Bc", "1", "é", "#x", "!x", "x ", "*", "-", "]", "{a,b}"} {
			ok(t, storage.WriteFile(p.abs(join(dir, name)), nil))
		}
	}
	parts := []string{
		"a", "b", "a", "b", "*", "**", "**", "***", "ab", "a*", "*.c", "*b*", "?", "??", "a?c", "bc", "A", "é", "{a,b}",
		"[ab]", "[!a]", "[^a-b]*", "[]]", "[a-]", "[-1]", "[[:digit:]]", "[[:punct:]a]", "[[:bogus:]]", "[a", "[d]", `\[d\]`, `[\]]`,
		"#x", `\#x`, `\!x`, "x ", `x\ `, `\*`, `a\`, "",
	}
	random := rand.New(rand.NewPCG(1, 2))
	maybe := func(s string) string { return []string{s, "", "", ""}[random.IntN(4)] }
	for round := range 200 {
		if round == 170 {
			p.sh("git config core.ignoreCase true")
		}
		files := map[string]string{}
		for _, path := range []string{".git/global", ".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore", "[d]/.gitignore"} {
			for range random.IntN(3) {
				var line []string
				for range 1 + random.IntN(3) {
					line = append(line, parts[random.IntN(len(parts))])
				}
				files[path] += maybe("!") + maybe("/") + strings.Join(line, "/") + maybe("/") + maybe("\r") + "\n"
			}
			ok(t, os.WriteFile(p.abs(path), []byte(files[path]), 0o644))
		}
		extra := map[string]int{}
		for _, path := range must(p.walk(t.Context(), step.Scope{})).files {
			extra[path]++
		}
		user, _ := p.user()
		for _, path := range must(user.Records(t.Context(), nil, "ls-files", "-z", "--others", "--exclude-standard")) {
			extra[path]--
		}
		if maps.DeleteFunc(extra, func(_ string, n int) bool { return n == 0 }); len(extra) > 0 {
			t.Fatalf("rules %q\nheld unlike git: %v", files, extra)
		}
	}
}

func TestDefaultExcludesFile(t *testing.T) {
	p := newProject(t, `put a; put b; put ../config/git/ignore '\357\273\277b'`)
	t.Setenv("XDG_CONFIG_HOME", p.top+"/../config")
	p.wantFiles(p.snap(), "a")
}

func TestRulesFollowAChangeOfSettings(t *testing.T) {
	for name, test := range map[string]struct{ before, where string }{
		"of the repository":   {},
		"of the worktree":     {"git config extensions.worktreeConfig true", "--worktree"},
		"of the user":         {"", "--global"},
		"in an included file": {`git config include.path "$PWD/../more"`, "--file ../more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_CONFIG_GLOBAL", t.TempDir()+"/config")
			p := newProject(t, "git init -q; put a; save; "+test.before)
			earlier := p.scope().Rules
			p.sh(`put diary; put ../ignore diary; git config ` + test.where + ` core.excludesFile "$PWD/../ignore"`)
			p.wantFiles(p.snapIn(step.Scope{Rules: must(p.Rules(t.Context(), earlier))}), "a")
		})
	}
}

func TestNewerRulesHideTheUsersFileAndNothingThatIsHeld(t *testing.T) {
	t.Parallel()
	for _, ignore := range []string{
		`put .gitignore '*.txt\n'`,
		`put .git/info/exclude '*.txt\n'`,
		`put .git/more '*.txt\n'; git config core.excludesFile "$PWD/.git/more"`,
	} {
		p := newProject(t, "git init -q; put .gitignore; save; put landed.txt")
		scope := p.scope()
		scope.Holds = p.snapIn(scope)
		p.sh("put diary.txt; " + ignore)
		p.wantFiles(p.snapIn(scope), ".gitignore", "diary.txt", "landed.txt")
		scope.NewerRules = true
		p.wantFiles(p.snapIn(scope), ".gitignore", "landed.txt")
	}
}

func TestNewerRulesAreReadOnlyForANewFile(t *testing.T) {
	p := newProject(t, `git init -q; put .gitignore 'old.log\n'; save; put old.log; put landed.txt`)
	scope := p.scope()
	scope.Holds, scope.NewerRules = p.snapIn(scope), true
	p.snapIn(scope)
	t.Setenv("PATH", "")
	same(t, []string{string(p.snapIn(scope))}, string(scope.Holds))

	ok(t, os.WriteFile(p.abs("diary.txt"), nil, 0o644))
	if _, err := p.Snapshot(t.Context(), scope); err == nil || !strings.Contains(err.Error(), "git config") {
		t.Errorf("a new file, without git's settings: %v", err)
	}
}

func TestRecordedRules(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '__pycache__/\n'; put tests/.gitignore '*.tmp\n'; put tests/t.py; save`)
	scope := p.scope("tests/**", "node_modules/pinned/**")
	same(t, []string{string(p.scope().Rules)}, string(scope.Rules))
	base := p.snapIn(scope)

	p.sh(`put tests/__pycache__/t.pyc; put tests/new/x.tmp; rm tests/.gitignore
		put .gitignore 'node_modules/\ntarget\nsecret.py\n'; put secret.py
		put node_modules/dep/i.js; put node_modules/pinned/i.js; put node_modules/pinned/__pycache__/c.pyc
		put target/debug/bin; put tests/target/t.py; put .venv/.gitignore '*'; put .venv/lib/x.py
		put tests/.pytest_cache/.gitignore '*'; put tests/.pytest_cache/v/lastfailed; put dist/not-ignored.js`)
	p = p.at(".")
	p.wantChanges(base, p.snapIn(scope),
		"modified .gitignore", "added dist/not-ignored.js", "added node_modules/pinned/i.js", "added secret.py",
		"deleted tests/.gitignore", "added tests/target/t.py")
	p.wantFiles(p.snap(), ".gitignore", "dist/not-ignored.js", "tests/__pycache__/t.pyc", "tests/new/x.tmp", "tests/t.py")

	p.sh("echo >> .git/tenaz/trees/rules/" + string(scope.Rules))
	if _, err := p.Snapshot(t.Context(), scope); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("with damaged rules: %v", err)
	}
}

func TestFrozenLiteralsAreHeld(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .git/info/exclude '*'; put .env; put deep/er/key; put deep/other
		put dir/x; ln -s deep link; put ../outside; put .tenaz/config.toml; mkfifo pipe`)
	scope := p.scope("./.env", "deep/er/key", "dir", "link", "link/other", "../outside", ".tenaz/config.toml", ".git/config", "pipe", "absent", "/etc/passwd")
	p.wantFiles(p.snapIn(scope), ".env", "deep/er/key", "link")
	p.wantFiles(p.snapIn(step.Scope{Rules: scope.Rules}))
}

func TestIgnored(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; put .gitignore '*.log\ngen/'; put a; put a.log; put kept.log; put gen/x; put ../b.log; git add -f kept.log`)
	got := must(p.Ignored(t.Context(), []string{"a", "./a.log", "kept.log", "absent.log", "gen", "gen/x", "../b.log", ""}))
	same(t, got, "./a.log", "gen/x")
}

func TestIsCache(t *testing.T) {
	caches := []string{"a/__pycache__/b", "a.pyc", ".pytest_cache/v/x", "web/node_modules/.vite/x", "node_modules/.cache/x", ".coverage", "a/.DS_Store"}
	others := []string{"node_modules/dep/i.js", ".vite/x", ".coveragerc", "__pycache__", "my__pycache__/a.py", "target/x", ""}
	same(t, slices.DeleteFunc(slices.Concat(caches, others), IsCache), others...)
}
