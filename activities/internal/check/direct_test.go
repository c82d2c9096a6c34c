package check

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

func TestRunnersOnly(t *testing.T) {
	need.Program(t, "bash")
	c := newChecker(t, files{
		"tests/args.sh": `echo "$@"`, "tests/link.sh": "-> args.sh", "tests/mark.sh": "touch started",
		"tools/mark.sh": "touch started", "tests/out.sh": "-> ../tools/mark.sh", "tests/dir": "-> ../tools", "tests/folder.sh/a": "",
		"package.json": `{"scripts": {"preabsent": "touch started"}, "Scripts": {"absent": "touch started"}}`,
	})
	c.Settings.Verification.Policy = config.RunnersOnly
	if got := expect(t, c, "shell: bash tests/link.sh tests/*.sh", passes); got.Stdout.Text != "tests/*.sh\n" {
		t.Errorf("the script got %q", got.Stdout.Text)
	}
	for command, why := range map[string]string{
		"touch started":              "not a known test runner",
		"bash tests/mark.sh && true": "joins commands",
		"A=b bash tests/mark.sh":     "environment",
		"bash tools/mark.sh":         "under tests/",
		"bash tests/out.sh":          "symlink",
		"bash tests/dir/mark.sh":     "symlink",
		"bash tests/none.sh":         "does not exist",
		"bash tests/folder.sh":       "not a file",
		"npm run absent":             `no script "absent"`,
	} {
		got := expect(t, c, "shell: "+command, plan.NotRun, why)
		if _, err := os.Stat(filepath.Join(c.Dir, "started")); err == nil || got.ExitCode != nil {
			t.Fatalf("%s was started", command)
		}
	}
	expect(t, c, "shell: bash tests/mark.sh", passes)
	expect(t, c, "file-exists: started", passes)
}

func TestAFilterOnAGoPackageWithoutTestsIsEmpty(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	need.Program(t, "go")
	c := newChecker(t, files{
		"go.mod": "module toy\n", "bare/bare.go": "package bare\n",
		"toy_test.go": "package toy\nimport \"testing\"\nfunc TestX(*testing.T) {}\n",
	})
	expect(t, c, "shell: go test -run TestX ./bare", passes)
	c.Settings.Verification.Policy = config.RunnersOnly
	expect(t, c, "shell: go test -run TestX ./bare", plan.EmptyTestRun, "no test file")
	expect(t, c, "shell: go test -json -run=TestX ./bare", plan.EmptyTestRun)
	expect(t, c, "shell: go test -run TestX ./...", passes)
	expect(t, c, "shell: go test ./bare", passes)
}

func TestAPackageScriptIsJudgedWhenItRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	need.Program(t, "npm")
	c := newChecker(t, nil)
	c.Settings.Verification.Policy = config.RunnersOnly
	c.ExtraEnv = []string{"NPM_CONFIG_UPDATE_NOTIFIER=false", "HOME=" + t.TempDir()}
	expect(t, c, "shell: npm run types", plan.NotRun, "no package.json")
	lay(t, c.Dir, files{"package.json": `{"scripts": {"types": "exit 0"}}`})
	expect(t, c, "shell: npm run types", passes)
}
