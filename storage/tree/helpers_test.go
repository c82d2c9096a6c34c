package tree

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": "/dev/null",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
		"GIT_CONFIG_COUNT": "3", "GIT_CONFIG_KEY_0": "protocol.file.allow", "GIT_CONFIG_VALUE_0": "always",
		"GIT_CONFIG_KEY_1": "maintenance.auto", "GIT_CONFIG_VALUE_1": "false",
		"GIT_CONFIG_KEY_2": "init.defaultBranch", "GIT_CONFIG_VALUE_2": "main",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// project is a folder of code, in a path with a space, and its snapshots.
type project struct {
	*Repo
	t   testing.TB
	top string
}

// newProject runs a shell script in an empty folder, then opens it.
func newProject(t testing.TB, script string) *project {
	t.Helper()
	p := &project{t: t, top: filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "my project")}
	ok(t, os.Mkdir(p.top, 0o755))
	p.sh(script)
	return p.at(".")
}

// at opens the checkout at a path from this one, as a new process would.
func (p *project) at(path string) *project {
	top := filepath.Join(p.top, path)
	return &project{must(Open(p.t.Context(), must(storage.Find(p.t.Context(), top)))), p.t, top}
}

const shellHelpers = `
put() { mkdir -p "./$(dirname "./$1")"; printf "${2-x}" > "./$1"; }
save() { git add -A; git commit -q --allow-empty -m "${1-save}"; }
`

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", shellHelpers+script)
	cmd.Dir = p.top
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) snapIn(scope step.Scope) step.Tree {
	p.t.Helper()
	t, err := p.Snapshot(p.t.Context(), scope)
	ok(p.t, err)
	return t
}

func (p *project) snap() step.Tree { p.t.Helper(); return p.snapIn(step.Scope{}) }

func (p *project) head() step.Commit { return must(p.Head(p.t.Context())) }

func (p *project) scope(frozen ...string) step.Scope {
	return step.Scope{Rules: must(p.Rules(p.t.Context(), "")), Frozen: frozen}
}

func (p *project) paths(t step.Tree) []string {
	var paths []string
	for _, f := range must(p.Files(p.t.Context(), t)) {
		paths = append(paths, f.Path)
	}
	return paths
}

func (p *project) wantFiles(t step.Tree, want ...string) {
	p.t.Helper()
	same(p.t, p.paths(t), want...)
}

func (p *project) wantChanges(from, to step.Tree, want ...string) {
	p.t.Helper()
	var got []string
	for _, c := range must(p.Changes(p.t.Context(), from, to)) {
		got = append(got, string(c.Kind)+" "+c.Path)
	}
	same(p.t, got, want...)
}

func (p *project) wantText(t step.Tree, path, want string) {
	p.t.Helper()
	same(p.t, []string{string(must(p.ReadFile(p.t.Context(), t, path)))}, want)
}

// guardGit returns a check that no file in .git, outside the store, has been
// written, touched, added or removed.
func (p *project) guardGit() (check func()) {
	state := func() map[string]string {
		files := map[string]string{}
		ok(p.t, filepath.WalkDir(p.top+"/.git", func(path string, d fs.DirEntry, err error) error {
			switch {
			case path == p.checkout.Store:
				return fs.SkipDir
			case err == nil && !d.IsDir():
				files[path] = fmt.Sprint(sha256.Sum256(must(os.ReadFile(path))))
				// Any git that reads a split index touches its shared half.
				if !strings.HasPrefix(d.Name(), "sharedindex.") {
					files[path] += must(d.Info()).ModTime().String()
				}
			}
			return err
		}))
		return files
	}
	before := state()
	return func() {
		p.t.Helper()
		after := state()
		either := maps.Clone(before)
		maps.Copy(either, after)
		for path := range either {
			if before[path] != after[path] {
				p.t.Errorf("%s changed", path)
			}
		}
	}
}

func same(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
