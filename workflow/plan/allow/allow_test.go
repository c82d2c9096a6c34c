package allow

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var allowed = []string{
	"npm test", "npm test -- spec/tide.test.js", "npm run lint:types --silent",
	"node --test spec/*.test.mjs", "node --test --test-reporter=tap --test-name-pattern tide spec/a.mjs",
	"vitest", "vitest run --reporter dot src/tide.test.ts", "jest --ci -i -t ebb",
	"pytest -xq -k ebb spec/test_tide.py::test_low[1]", "python -m pytest --tb=short", "python3 -m pytest -rA", "uv run pytest -vv",
	"cargo test -p tides --lib ebb -- --exact --test-threads=1", "go test -count=1 --run ^TestEbb ./... -v", "make test",
	"bash tests/tide.sh", "/bin/bash ./tests/e2e/tide.sh low",
	"git status -sb", "git log -3 --oneline main..HEAD", "git log -n3", "git diff --exit-code @~1 -- docs", "git show --stat HEAD~2", "git ls-files --error-unmatch go.mod",
	"go\ttest  ./... # all of them; slow",
}

func TestAllowed(t *testing.T) {
	for _, command := range allowed {
		words, err := Words(command)
		if before, _, _ := strings.Cut(command, "#"); err != nil || !slices.Equal(words, strings.Fields(before)) {
			t.Errorf("%s: got %q, %v", command, words, err)
		}
	}
	if words, _ := Words(allowed[3]); Line(words) != "node --test 'spec/*.test.mjs'" {
		t.Errorf("a shell would expand %s", Line(words))
	}
}

func TestRefused(t *testing.T) {
	for why, commands := range map[string][]string{
		"no command":      {"", " # soon"},
		"line break":      {"npm test\nnpm run x"},
		"its comment":     {"npm test # it's quick", "npm test # $5"},
		"joins commands":  {"go test ./a && go test ./b", "pytest; pytest", "make test || true", "npm test &"},
		"pipe or redirec": {"pytest | tail", "pytest >log", "pytest <in", "pytest 2>&1"},
		"only to a shell": {`pytest -k "a b"`, "pytest 'a'", `pytest a\ b`, "pytest $DIR", "pytest $(ls)", "pytest `ls`", "pytest {a,b}"},
		"environment":     {"TZ=UTC go test ./..."},
		"starts with @":   {"pytest @args", "pytest @~1", "git log @x", "pytest --ignore=@x"},
		"out of the repo": {"pytest ~/t", "pytest /t", "pytest a/../../t", "pytest --ignore=../t", "bash tests/../x.sh", "go test .."},
		"not a known":     {"./tides list", "npx eslint .", "curl localhost:9/up", "sh tests/a.sh", "env pytest", "/usr/bin/pytest"},
		"runs only as":    {"node cli.mjs", "node -e 0", "node --require x --test", "git grep tide", "git -c a=b status", "go run .", "cargo --config a=b test", "npm install", "uv run tides", "python -m pip", "make all"},
		"nothing may":     {"make test docs", "make test -n", "make test CC=x"},
		"no script":       {"npm run", "npm run --if-present x"},
		"under tests/":    {"bash", "bash -c x", "bash tools/a.sh", "bash tests/a.py", "bash tests2/a.sh"},
		"vitest run":      {"vitest init browser", "vitest --silent watch"},
		"could load":      {"node --test --test-reporter=./r.mjs", "vitest --reporter ./r.js"},
		"needs a value":   {"go test -run", "go test -run -exec=x", "pytest -k -px", "cargo test -p=--config"},
		"takes none":      {"npm test -- -u", "git diff -- --output=x", "bash tests/a.sh -x"},
		"read-only options": {
			"go test -exec x", "go test --exec=x", "go test ./... -toolexec=x", "go test -o x", "go test -c", "go test --coverprofile c", "go test -test.coverprofile=c",
			"go test -args x", "go test -- -test.cpuprofile=c", "go test -ldflags=x", "go test -vv",
			"git diff --output=x", "git diff --out x", "git log --output x", "git show --ext-diff", "git diff --no-index a b", "git diff -pOx",
			"node --test --require x", "node --test -r x", "node --test --import=x", "node --test --test-reporter-destination=x",
			"pytest -p x", "pytest -px", "pytest -qp x", "pytest -q=px", "pytest -c x", "pytest --junitxml=x", "pytest --basetemp x", "pytest -",
			"jest -u", "jest -iu", "jest -tu", "jest --config=x", "vitest --update",
			"cargo test --config a=b", "cargo test -Zx", "cargo test -- --logfile x", "cargo test -- -- x",
			"npm test --script-shell=x", "npm run x --prefix y", "npm run x --if-present",
		},
	} {
		for _, command := range commands {
			if words, err := Words(command); err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "; ") {
				t.Errorf("%q: got %q, %v; want %q and a cure", command, words, err, why)
			}
		}
	}
}

func FuzzLineMeansTheWords(f *testing.F) {
	for _, command := range allowed {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		words, err := Words(command)
		if err != nil || !utf8.ValidString(command) {
			return
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(Line(words)), "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...); err != nil || !slices.Equal(got, words) {
			t.Errorf("%s means %q, not %q (%v)", Line(words), got, words, err)
		}
	})
}
