package activities

import (
	"fmt"
	"maps"
	"testing"
)

func TestCopiedSecrets(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "d3pl0y-7f9a2c41")
	before := files{
		".gitignore": ".env\n",
		".env": "STRIPE_KEY=9c1fZ77qLm20x\nDATABASE_URL=postgres://app:Pw-81kd02@db/app\n" +
			"DEV_PASSWORD=dev-Pass-123\nAPI_KEY=test-key\nBUCKET=acme-uploads-2024\n",
		"compose.yml": "password: dev-Pass-123\n",
	}
	for name, c := range map[string]struct {
		added files
		want  string
	}{
		"from a dotenv file":        {files{"pay.go": "package pay\nvar key = `9c1fZ77qLm20x`\n"}, "pay.go:2 STRIPE_KEY"},
		"a password in a URL":       {files{"db.py": "connect(password='Pw-81kd02')"}, "db.py:1 DATABASE_URL"},
		"from the environment":      {files{"deploy.sh": "token=d3pl0y-7f9a2c41"}, "deploy.sh:1 DEPLOY_TOKEN"},
		"in a new dotenv file":      {files{"prod.env": "K=9c1fZ77qLm20x"}, "prod.env:1 STRIPE_KEY"},
		"already in the code":       {files{"ci.yml": "password: dev-Pass-123"}, ""},
		"an ordinary phrase":        {files{"a_test.go": `key := "test-key"`}, ""},
		"a setting":                 {files{"s3.go": `bucket := "acme-uploads-2024"`}, ""},
		"the task's own dummy data": {files{"test.env": "SECRET_KEY=Dummy-4-tests"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := newTestJob(t)
			j.Base.Tree = setFiles(t, j, before)
			after := maps.Clone(before)
			maps.Copy(after, c.added)
			got := ""
			for _, f := range must(copiedSecrets(j, setFiles(t, j, after))) {
				var variable string
				_, _ = fmt.Sscanf(f.Message, "this holds the secret value of %s", &variable)
				got += fmt.Sprintf("%s:%d %s", f.Path, f.Line, variable[:len(variable)-1])
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestACopyOfAnIgnoredFile(t *testing.T) {
	t.Parallel()
	before := files{
		".gitignore":       "/config/local.*\n",
		"config/local.yml": "password: made-up-1\n",
		"config/local.ini": "[as in the example]\n",
		"config/local.log": "",
		"example.ini":      "[as in the example]\n",
	}
	for name, c := range map[string]struct {
		content string
		want    int
	}{
		"the same bytes":      {before["config/local.yml"], 1},
		"only the same size":  {"password: CHANGE-ME\n", 0},
		"already in the code": {before["config/local.ini"], 0},
		"an empty file":       {"", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newTestJob(t)
			j.Base.Tree = setFiles(t, j, before)
			if err := j.recordRules(t.Context()); err != nil {
				t.Fatal(err)
			}
			if err := j.repo.NotePrivate(t.Context(), j.Base.Rules, j.Base.Tree); err != nil {
				t.Fatal(err)
			}
			after := maps.Clone(before)
			after["settings/local.yml"] = c.content
			for _, how := range []string{"copied", "moved"} {
				left := setFiles(t, j, after)
				if got := must(copiedSecrets(j, left)); len(got) != c.want {
					t.Errorf("%s: got %v, want %d findings", how, got, c.want)
				}
				if diff := must(j.promptDiff(j.Base.Rules, j.Base.Tree, left)); (diff == "") != (c.want > 0) {
					t.Errorf("%s: a prompt shows %q", how, diff)
				}
				delete(after, "config/local.yml")
			}
		})
	}
}

func TestASecretThatAnEarlierTaskCopied(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "d3pl0y-7f9a2c41")
	const leak = "token=d3pl0y-7f9a2c41\n"
	for name, c := range map[string]struct {
		left files
		want int
	}{
		"copied to another file":   {files{"a.sh": leak, "b.sh": leak}, 1},
		"copied in the same file":  {files{"a.sh": leak + leak}, 1},
		"only beside another edit": {files{"a.sh": leak + "deploy\n"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			j := newTestJob(t)
			j.Start = setFiles(t, j, files{"a.sh": ""})
			j.Base.Tree = setFiles(t, j, files{"a.sh": leak})
			if got := must(copiedSecrets(j, setFiles(t, j, c.left))); len(got) != c.want {
				t.Errorf("got %v, want %d findings", got, c.want)
			}
		})
	}
}
