package activities

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestWithoutASandboxWhatIsTiedToTheCheckoutRunsThere(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files            files
		link, hint, want string
	}{
		{files: files{"node_modules/a/index.js": ""}},
		{files: files{".venv/pyvenv.cfg": ""}, want: ".venv/pyvenv.cfg"},
		{files: files{"go.mod": "replace a => ../a\n"}, want: "go.mod"},
		{files: files{"go.mod": "replace a => ./a\n"}},
		{link: "../packages/a"},
		{link: "../../sibling", want: "node_modules/link"},
		{link: "ROOT/packages/a", want: "node_modules/link"},
		{hint: "shell: cd sub && ../run.sh"},
		{hint: "shell: sh ROOT/run.sh", want: "/run.sh"},
	} {
		j := newTestJob(t)
		root := j.checkout.Root
		all := files{".gitignore": "node_modules\n.venv\n", "node_modules/keep": ""}
		maps.Copy(all, c.files)
		setFiles(t, j, all)
		if c.link != "" {
			if err := os.Symlink(strings.Replace(c.link, "ROOT", root, 1), filepath.Join(root, "node_modules/link")); err != nil {
				t.Fatal(err)
			}
		}
		var p plan.Plan
		j.Settings.Sandbox.Enabled = false
		if c.hint != "" {
			p.Tasks = []plan.Task{taskWith(t, strings.Replace(c.hint, "ROOT", root, 1))}
		}
		if got := must(WhyInPlace(t.Context(), j.checkout, j.repo, p, j.Settings, 1)); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestSetUpCommands(t *testing.T) {
	t.Parallel()
	got := setUpCommands(config.Workspace{}, []string{"uv.lock", "it's web/yarn.lock"})
	if want := `uv sync --frozen;cd './it'\''s web' && yarn install --frozen-lockfile`; strings.Join(got, ";") != want {
		t.Errorf("got %q", got)
	}
	if got := setUpCommands(config.Workspace{Setup: "make deps"}, []string{"uv.lock"}); !slices.Equal(got, []string{"make deps"}) {
		t.Errorf("got %q", got)
	}
}
