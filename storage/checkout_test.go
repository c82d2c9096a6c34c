package storage

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/storage/git"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sandbox runs a script in a new folder, whose "home" is the home folder.
func sandbox(t *testing.T, script string) string {
	t.Helper()
	dir, err := realPath(t.TempDir())
	ok(t, err)
	t.Setenv("HOME", dir+"/home")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	sh(t, dir, script)
	return dir
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, git.Env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestFind(t *testing.T) {
	const linked = "git init -q p; cd p; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m m; git worktree add -q ../w"
	for name, c := range map[string]struct{ script, from, root, gitDir, store string }{
		"subfolder":       {"git init -q 'a b'; mkdir 'a b/c'", "a b/c", "a b", "a b/.git", "a b/.git/tenaz"},
		"newline":         {"git init -q 'a\nb'", "a\nb", "a\nb", "a\nb/.git", "a\nb/.git/tenaz"},
		"symlink":         {"git init -q p; ln -s p l", "l", "p", "p/.git", "p/.git/tenaz"},
		"linked worktree": {linked, "w", "w", "p/.git/worktrees/w", "p/.git/worktrees/w/tenaz"},
		"outside git":     {"mkdir -p p/c", "p/c", "p/c", "", "p/c/.tenaz/store"},
		"marked":          {"mkdir -p .tenaz p/.zurdo p/c", "p/c", "p", "", "p/.tenaz/store"},
		"under home":      {"mkdir -p home/.tenaz home/p", "home/p", "home/p", "", "home/p/.tenaz/store"},
		"home itself":     {"mkdir -p home/.tenaz", "home", "home", "", "home/.tenaz/store"},
		"git init since":  {"mkdir -p p/.tenaz/store p/c; git init -q p", "p/c", "p", "p/.git", "p/.tenaz/store"},
		"git init above":  {"mkdir -p p/c/.tenaz/store; git init -q p", "p/c", "p/c", "", "p/c/.tenaz/store"},
		"second store":    {"git init -q p; mkdir -p p/.tenaz/store p/.git/tenaz", "p", "p", "p/.git", "p/.git/tenaz"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := sandbox(t, c.script)
			t.Setenv("GIT_DIR", dir+"/elsewhere")
			t.Setenv("GIT_WORK_TREE", dir)
			before := sh(t, dir, "find .")
			want := Checkout{Root: filepath.Join(dir, c.root), Store: filepath.Join(dir, c.store)}
			if c.gitDir != "" {
				want.GitDir = filepath.Join(dir, c.gitDir)
			}
			if got, err := Find(t.Context(), filepath.Join(dir, c.from)); err != nil || got != want {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
			if sh(t, dir, "find .") != before {
				t.Error("Find created something")
			}
		})
	}
}

func TestFindExplainsFailure(t *testing.T) {
	for _, c := range []struct{ script, from, env, want string }{
		{"git init -q --bare p", "p", "", "bare repository"},
		{"git init -q p", "p/.git", "", "inside a git folder"},
		{"git init -q p", "p", "GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "belongs to another user"},
		{"mkdir p; echo 'gitdir: gone' > p/.git", "p", "", "cannot read the repository"},
		{"mkdir p", "p", "PATH=", "install git"},
		{"touch p", "p", "", "not a folder"},
		{"true", "p", "", "no such file"},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := sandbox(t, c.script)
			if name, value, ok := strings.Cut(c.env, "="); ok {
				t.Setenv(name, value)
			}
			if _, err := Find(t.Context(), filepath.Join(dir, c.from)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestCreateMakesAPrivateIgnoredStore(t *testing.T) {
	dir := sandbox(t, "mkdir -p .tenaz/store")
	c, err := Find(t.Context(), dir)
	ok(t, err)
	ok(t, c.Create())
	if info, err := os.Stat(c.Store); err != nil || info.Mode().Perm() != fs.FileMode(0o700) {
		t.Errorf("the store: %v, %v", info, err)
	}
	if status := sh(t, dir, "touch .tenaz/store/history; git init -q; git status --porcelain"); status != "" {
		t.Errorf("git sees %s", status)
	}
	if got := c.Views("x-1234"); got != dir+"/.tenaz/x-1234" {
		t.Errorf("views are in %s", got)
	}
}
