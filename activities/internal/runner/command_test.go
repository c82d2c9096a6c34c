package runner

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestFindsRunners(t *testing.T) {
	for command, want := range map[string][]*Runner{
		"go test ./...":                                               {goTest},
		"/usr/local/go/bin/go -C sub 'test'":                          {goTest},
		"cargo +nightly --locked test":                                {cargoTest},
		".venv/bin/pytest; python3.12 -u -m pytest":                   {pytest, pytest},
		"uv run --with x pytest && poetry run jest":                   {pytest, jest},
		"python -W error -munittest discover":                         {unittest},
		"node --test a.js || npx --yes vitest run":                    {nodeTest, vitest},
		"npm test; npm run unit; make -C sub test":                    {npmScript, npmScript, makeTarget},
		"A=1 env -u B C=2 timeout -k 1 5 go test":                     {goTest},
		"nice sh -c 'cd a && stdbuf -oL pytest'":                      {pytest},
		"pnpm -r test; yarn --cwd a test:unit; npm test:x":            {npmScript, npmScript},
		"bundle exec rspec; bin/rspec":                                {rspec, rspec},
		"command -v pytest":                                           nil,
		`test -n "$(go test)"`:                                        {goTest},
		"echo go test; grep 'cargo test' Makefile":                    nil,
		"go vet ./test # go test":                                     nil,
		"cargo nextest run; cargo nextest list":                       {nextest},
		"npx mocha; gotestsum -- ./...; ctest":                        {mocha, gotestsum, ctest},
		"vendor/bin/phpunit; php -d a=1 phpunit.phar; php a.php":      {phpunit, phpunit},
		"./mvnw -q verify; mvn package":                               {maven},
		"./gradlew :app:test; gradle build -x test; gradle cleanTest": {gradle},
		"cargo build --tests":                                         nil,
		"python script.py -m pytest; node server.js":                  nil,
		"python -c pass -m pytest; env; timeout":                      nil,
		"go test 'unclosed":                                           nil,
	} {
		var got []*Runner
		for _, inv := range Parse(command).Invocations {
			got = append(got, inv.Runner)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q", command, got)
		}
	}
}

func TestInvocationCanBeRewritten(t *testing.T) {
	const command = `cd x && A=1 timeout 9 go test -run 'A|B' "a b\"" c\ d >log`
	inv := Parse(command).Invocations[0]
	args := []string{"-run", "A|B", `a b"`, "c d"}
	if !slices.Equal(inv.Args, args) || !inv.Call.Is("go", append([]string{"test"}, args...)...) || !inv.Call.Literal || !inv.Call.Diverted() {
		t.Errorf("got %+v", inv)
	}
	if _, end, _ := inv.Call.Span(1); command[:end] != "cd x && A=1 timeout 9 go test" {
		t.Errorf("flags would go after %q", command[:end])
	}
	for _, command := range []string{"go test $FLAGS", `go test "$(go list)"`, "pytest test_*.py"} {
		if Parse(command).Invocations[0].Call.Literal {
			t.Errorf("%s is not literal", command)
		}
	}
}

func TestSilence(t *testing.T) {
	for want, commands := range map[plan.Reason][]string{
		plan.RunnerSilent: {
			"cargo test", "go test ./...", "pytest -qq", "python -m pytest", "python3 -m pytest x",
			"true && go test", "false || cargo test", "pytest; true", "(cd x && go test)", "ls | wc && go test",
			"A=1 go test", "env A=1 cargo test", "timeout 30 pytest", "go test -json=false", "sh -c pytest", "go test . -args -list",
		},
		"": {
			"go test | cat", "cargo test >/dev/null", "pytest 2>&1", "{ go test; } >log", "x=$(go test)",
			"cargo test --no-run", "cargo test -- --list", "go test -c", "go test -list .", "go test --list=.", "go test -json",
			"pytest --co", "pytest --collect-only", "pytest --version",
			"cargo nextest run", "npm test", "jest", "vitest run", "node --test", "python -m unittest", "make test",
			"if [ -f go.mod ]; then go test; fi", "echo go test", "sh -c pytest | cat",
		},
	} {
		for _, command := range commands {
			if got, _ := (run{command: command}).judge(0); got != want {
				t.Errorf("%s: %q", command, got)
			}
		}
	}
}

func TestFailureOnPurpose(t *testing.T) {
	r := recorded(t, "go/verbose")
	r.exit = 0
	for want, commands := range map[plan.Reason][]string{
		"": {
			"! go test", "cd x && ! go test", "! make test", "! ./run-tests.sh", "! (go test)", "go test && exit 1 || exit 0",
			"go test; test $? -ne 0", "go test; [ $? -eq 1 ]", "if go test; then exit 1; fi", "! go test || exit 1",
			"go test | grep -- '--- FAIL: TestFail'", "go test ./good && ! go test ./bad", "! sh -c 'go test'",
		},
		plan.FailureReported: {
			"go test || true", "go test; exit 0", "go test | tee log", "go test; echo $?", "./run-tests.sh", "sh -c 'go test || true'",
			"! grep TODO x && go test || true", "if ! go test; then echo oh; fi", "go test | grep -v FAIL",
			"go test | grep -E 'ok|FAIL'", "go test; ! grep TODO x", "go test; [ -f x ] && exit 1; true", "go test; ! ./lint",
		},
	} {
		for _, r.command = range commands {
			if got, _ := r.judge(0); got != want {
				t.Errorf("%s: %q", r.command, got)
			}
		}
	}
}

func TestFolder(t *testing.T) {
	for command, want := range map[string]string{
		"go test": ".", "(cd 'a b' && go test)": "a b", "sh -c 'cd a; pytest'": "a", "go test -run 'cd x'": ".",
		"cd a && cd b && go test": "", "cd $A && go test": "", "go -C a test": "", "npm test --prefix=a": "", "env -C a pytest": "",
		"pnpm -r test": "", "yarn --cwd a test": "",
	} {
		if got := Parse(command).Folder(); got != want {
			t.Errorf("%s runs in %q", command, got)
		}
	}
}

func TestEveryRunnerHasTheRequiredParts(t *testing.T) {
	for _, r := range All {
		readsTests := r.Language != nil && r.newParser != nil
		if r.Name == "" || Named(r.Name) != r || r.match == nil || readsTests == (r.Script != nil) {
			t.Errorf("%q needs a name of its own, match, and either Language and newParser or Script", r.Name)
		}
	}
}
